"""Which column of a staff list holds what."""

import re
from collections.abc import Mapping

from portico.errors import InputError

# Matched against a heading's letters in lower case. Where several columns fit, the earlier pattern wins.
_HEADINGS = {
    "id": ("externalid", "(employee|staff|personnel|person|student|member|badge)(id|number|no)", "id"),
    "full name": ("(full|display|employee|staff|person|student|member)name",),
    "name": ("name",),
    "first name": ("firstname|givenname|forename",),
    "last name": ("lastname|familyname|surname",),
    "photo": ("(photo|picture|image)(file|filename|path)?", "file(name)?"),
    "consent": ("consent(note)?",),
    "active": ("active",),
    "end date": ("enddate|activeuntil|lastday",),
}
FIELDS = [field for field in _HEADINGS if field != "full name"]  # as a user names them
NAME_PARTS = {"first name", "last name"}


def letters(heading: str) -> str:
    """Employee ID, employee_id and EMPLOYEE-ID are one heading."""
    return re.sub(r"[\W_]", "", heading).casefold()


def find_columns(header: list[str], chosen: Mapping[str, str]) -> dict[str, int] | None:
    """Each field's place, or None if this is no header. `chosen` gives a field's heading, or "" for none."""
    fits = _fits(header, chosen)
    has_name = {"full name", "name"} & fits.keys() or fits.keys() >= NAME_PARTS
    if "id" not in fits or not has_name:
        return None
    for field, heading in chosen.items():
        if heading and field not in fits:
            raise InputError(f'has no column "{heading}"; its columns are {listed(header)}')
    for field, places in fits.items():
        if len(places) > 1:
            raise _ambiguous("name" if field == "full name" else field, [header[place] for place in places])
    return {field: places[0] for field, places in fits.items()}


def listed(headings: list[str]) -> str:
    return ", ".join(f'"{heading.strip()}"' for heading in headings if heading.strip())


def _fits(header: list[str], chosen: Mapping[str, str]) -> dict[str, list[int]]:
    words = dict(enumerate(map(letters, header)))
    fits = {
        field: [place for place, word in words.items() if heading and word == letters(heading)]
        for field, heading in chosen.items()
    }
    free = {place: word for place, word in words.items() if not any(place in each for each in fits.values())}
    decided = set(chosen)
    if chosen.get("name") or all(chosen.get(part) for part in NAME_PARTS):  # the whole name is chosen
        decided |= {"full name", "name", *NAME_PARTS}
    for field in _HEADINGS.keys() - decided:
        matches = ([at for at, word in free.items() if re.fullmatch(one, word)] for one in _HEADINGS[field])
        fits[field] = next(filter(None, matches), [])
    return {field: fits[field] for field in _HEADINGS if fits.get(field)}


def _ambiguous(field: str, headings: list[str]) -> InputError:
    choice = f'choose one, as in --column "{field}={headings[0].strip()}"'
    advice = choice if len(set(map(letters, headings))) > 1 else "rename all but one"
    return InputError(f"has {len(headings)} columns that could be the {field}: {listed(headings)}; {advice}")
