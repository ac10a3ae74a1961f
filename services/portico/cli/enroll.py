"""`portico enroll`."""

import codecs
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, replace
from itertools import zip_longest
from pathlib import Path
from typing import Annotated

import typer

from portico.cli import output
from portico.engines import load_engine
from portico.enrolment.applicants import Applicant, Enrolment, Offer
from portico.enrolment.columns import FIELDS, letters
from portico.enrolment.enroller import NO_USABLE_PHOTO, Enroller
from portico.enrolment.folders import people_in, photos_in
from portico.enrolment.gallery import LiveGallery
from portico.enrolment.matching import RosterMatcher, by_external_id, by_name
from portico.enrolment.passages import passage_photo
from portico.enrolment.roster import Row, read_roster
from portico.errors import InputError, SettingsError
from portico.settings import load_settings
from portico.store import Store, open_store
from portico.store.audit import local_user
from portico.store.people import Details

_COLUMNS = {
    "name": lambda record: record["name"],
    "external id": lambda record: record["external_id"],
    "result": lambda record: record["result"],
    "photos added": lambda record: sum(photo["outcome"] == "added" for photo in record["photos"]),
}


def _code_page(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise typer.BadParameter("give a code page such as cp1250, cp1251 or cp1252") from None


def _headings(choices: list[str]) -> dict[str, str]:
    fields, headings = {letters(field): field for field in FIELDS}, {}
    for choice in choices:
        field, equals, heading = choice.partition("=")
        if not equals or letters(field) not in fields:
            raise SettingsError(f"--column takes FIELD=HEADING, where FIELD is one of: {', '.join(FIELDS)}")
        headings[fields[letters(field)]] = heading.strip()
    return headings


def enroll(
    paths: Annotated[list[Path] | None, typer.Argument(metavar="FOLDER_OR_PHOTO...")] = None,
    name: Annotated[str | None, typer.Option(help="All the photos are of this one person.")] = None,
    external_id: Annotated[str | None, typer.Option(help="With --name: their id in your records.")] = None,
    passage: Annotated[str | None, typer.Option(help="With --name: use the face of this passage.")] = None,
    roster: Annotated[
        Path | None, typer.Option(help="A staff list with ids and names: CSV or .xlsx.")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=HEADING", help='Which column of the roster to use, as in "id=Badge Number".'
        ),
    ] = None,
    sheet: Annotated[str | None, typer.Option(help="The roster's sheet, in a workbook with several.")] = None,
    encoding: Annotated[
        str | None,
        typer.Option(parser=_code_page, metavar="CODE_PAGE", help="Of a roster that is not UTF-8."),
    ] = None,
    consent: Annotated[str | None, typer.Option(help="A note of how consent was given.")] = None,
    revive: Annotated[bool, typer.Option("--revive", help="Enrol erased people again.")] = False,
    confirm: Annotated[
        list[str] | None,
        typer.Option(
            metavar="PHOTO_OR_PASSAGE",
            help="Enrol this one although it is like somebody else, or unlike their other photos.",
        ),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Give the results, but store nothing.")] = False,
) -> None:
    """Enrol people from a folder with a subfolder for each, or with one photo each, named after them."""
    if not (paths or roster or passage):
        raise SettingsError("give a folder of photos, or --name NAME and photos")
    if name is None and (external_id or passage):
        raise SettingsError("--external-id and --passage need --name")
    if name is not None and roster:
        raise SettingsError("give --name or --roster, not both")
    if (column or sheet) and not roster:
        raise SettingsError("--column and --sheet need --roster")
    settings, paths = load_settings(), paths or []
    if missing := [path for path in paths if not path.exists()]:  # perhaps the rest of an unquoted name
        raise InputError(f"{missing[0]} does not exist; put quotes around a name or path with spaces")
    details = Details(consent=consent) if consent else Details()
    with open_store(settings) as store:
        rows: list[Row] = []
        if name is not None:
            applicants = [_one_person(store, name, external_id, paths, passage, details, revive)]
        elif roster:
            rows = read_roster(roster, encoding, _headings(column or []), sheet)
            applicants = _from_roster(store, rows, paths, details, revive)
        else:
            applicants = [
                replace(by_name(store, who, list(map(Offer.of, photos)), details, revive), from_folder=True)
                for who, photos in people_in(*paths).items()
            ]
        if not applicants:
            raise InputError(f"{roster} lists nobody" if roster else f"{paths[0]} holds no photos")
        applicants = _confirmed(applicants, confirm or [])
        live = LiveGallery(store, load_engine(settings), settings, everybody=True)
        enroller = Enroller(live, local_user(), dry_run=dry_run)
        enrolments = list(output.progress(enroller.enrol_all(applicants), "Enrolling", len(applicants)))
    for applicant, enrolment in zip(applicants, enrolments, strict=True):
        if (person := enrolment.person) and not applicant.person_id and enrolment.outcome != "created":
            output.say(
                f"The photos of {applicant.name} are enrolled as {person.name}, who is left as they are"
            )
    _report([_record(*each, dry_run) for each in zip_longest(rows, applicants, enrolments)], dry_run)


def _one_person(
    store: Store,
    name: str,
    external_id: str | None,
    paths: list[Path],
    passage: str | None,
    details: Details,
    revive: bool,
) -> Applicant:
    photos = [Offer.of(photo) for photo in photos_in(paths)]
    if passage:
        photos.append(passage_photo(store, passage))
    if external_id:
        return by_external_id(store, name, photos, details | Details(external_id=external_id), revive)
    return by_name(store, name, photos, details, revive)


def _from_roster(
    store: Store, rows: list[Row], paths: list[Path], details: Details, revive: bool
) -> list[Applicant]:
    folders = people_in(*paths)
    matcher = RosterMatcher(store, rows, folders, revive)
    applicants = [matcher.applicant(replace(row, details=details | row.details)) for row in rows]
    used = {offer.source for applicant in applicants for offer in applicant.photos}
    for owner, photos in folders.items():
        if used.isdisjoint(photos):
            output.say(f"Left out: the photos of {owner}, which no accepted row claims")
    return applicants


def _confirmed(applicants: list[Applicant], named: list[str]) -> list[Applicant]:
    """A file is known by where it lies, however its path is spelt."""
    if not named:
        return applicants

    def key(offer: Offer) -> object:
        return offer.origin.passage_id if offer.origin else Path(offer.label).resolve()

    offered = {key(offer) for applicant in applicants for offer in applicant.photos}
    keys = {name if name in offered else Path(name).resolve(): name for name in named}
    if unknown := [name for found, name in keys.items() if found not in offered]:
        raise SettingsError(f"--confirm {unknown[0]} is none of the photos or passages being enrolled")
    return [
        replace(one, photos=[replace(offer, confirmed=key(offer) in keys) for offer in one.photos])
        for one in applicants
    ]


def _record(row: Row | None, applicant: Applicant, enrolment: Enrolment, dry_run: bool) -> output.Record:
    person = enrolment.person
    return {
        **({"row": row.number} if row else {}),
        "id": person.id
        if person and not (dry_run and enrolment.outcome == "created")
        else applicant.person_id,
        "external_id": person.external_id if person else applicant.details.get("external_id"),
        "name": person.name if person else applicant.name,
        "result": enrolment.outcome,
        "reason": enrolment.reason,
        "photo_count": person.photo_count if person else None,
        "strays": list(enrolment.strays),
        "photos": [
            {key: value for key, value in asdict(photo).items() if key != "photo_id"}
            for photo in enrolment.photos
        ],
    }


def _report(records: list[output.Record], dry_run: bool) -> None:
    output.show(records, _COLUMNS)
    counts = Counter(record["result"] for record in records)
    summary = ", ".join(f"{count} {result}" for result, count in counts.items())
    output.say(f"Dry run, so nothing was stored: {summary}" if dry_run else f"People: {summary}")
    refusals = [line for record in records for line in _refusals(record)]
    for line in [*(line for record in records for line in _warnings(record)), *refusals]:
        output.say(line)
    if any(photo["confirmable"] for record in records for photo in record["photos"]):
        output.say("For twins or a changed look, add --confirm with that photo's path or that passage's id.")
    if refusals:
        raise typer.Exit(1)


def _who(record: output.Record) -> str:
    return f"row {record['row']}, {record['name']}".rstrip(", ") if "row" in record else record["name"]


def _warnings(record: output.Record) -> Iterator[str]:
    if record["photo_count"] == 0:
        yield f"Warning: {_who(record)} has no usable photo, and will not be recognised"


def _refusals(record: output.Record) -> list[str]:
    lines = [f"Refused: {photo['file']} {photo['reason']}" for photo in record["photos"] if photo["reason"]]
    if record["reason"] and not (lines and record["reason"] == NO_USABLE_PHOTO):
        lines.append(f"Refused: {_who(record)}: {record['reason']}")
    return lines
