"""The commented `portico.toml`, made from the settings' own descriptions so that it cannot go stale."""

import json
import textwrap
from collections.abc import Iterator
from typing import Any, get_origin

from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from portico.settings import Settings
from portico.settings.mistakes import section_of

_HEAD = """\
## Portico's settings. To use a line, remove its single #, and that of the [table] above it.
## A variable such as PORTICO_ENGINE or PORTICO_GATEWAY__LISTEN beats this file, and a flag beats both.
"""
_EXAMPLE_NAMES = {"cameras": "door", "webhooks": "office"}


def commented_settings() -> str:
    return "\n".join([_HEAD, *_keys(Settings), *_tables()])


def _tables() -> Iterator[str]:
    for name, field in Settings.model_fields.items():
        if section := section_of(field.annotation):
            title = f"{name}.{_EXAMPLE_NAMES[name]}" if get_origin(field.annotation) is dict else name
            yield f"\n{_comment(section.__doc__ or '')}\n# [{title}]\n"
            yield from _keys(section)


def _keys(section: type[BaseModel]) -> Iterator[str]:
    for name, field in section.model_fields.items():
        if field.description:
            has_default = (
                not field.is_required() and field.default_factory is None and field.default is not None
            )
            value = field.default if has_default else (field.examples or [""])[0]
            note = "" if has_default else " For example:"
            yield f"{_comment(field.description + note)}\n# {name} = {_toml(to_jsonable_python(value))}\n"


def _comment(text: str) -> str:
    return textwrap.fill(" ".join(text.split()), 100, initial_indent="## ", subsequent_indent="## ")


def _toml(value: Any) -> str:
    return json.dumps(value, separators=(", ", " = "))
