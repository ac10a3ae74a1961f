"""Turns a failed validation into one line that names each key, and never its value, which may be a secret."""

from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

_MOST_SHOWN = 3


def explain(error: ValidationError, model: type[BaseModel]) -> str:
    # A misspelt key also leaves the right one missing, so it comes first.
    mistakes = sorted(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
    lines = [_describe(mistake, model) for mistake in mistakes[:_MOST_SHOWN]]
    if len(mistakes) > _MOST_SHOWN:
        lines.append(f"and {len(mistakes) - _MOST_SHOWN} more")
    return "; ".join(lines)


def section_of(annotation: Any) -> type[BaseModel] | None:
    """The table behind `X`, `X | None` or `dict[str, X]`."""
    kinds = (annotation, *get_args(annotation))
    return next((kind for kind in kinds if isinstance(kind, type) and issubclass(kind, BaseModel)), None)


def _describe(mistake: ErrorDetails, model: type[BaseModel]) -> str:
    path = [str(part) for part in mistake["loc"]]
    key = ".".join(path)
    if mistake["type"] == "extra_forbidden":
        return f"unknown setting {key} ({_suggest(path, model)})"
    if mistake["type"] == "missing":
        return f"setting {key} is missing"
    reason = mistake["msg"].removeprefix("Value error, ").replace("Input should", "should")
    if mistake["type"] in ("model_type", "dict_type"):
        reason = f"should be a table, as in [{key}{'.NAME' if mistake['type'] == 'dict_type' else ''}]"
    return f"setting {key}: {reason}" if key else reason


def _suggest(path: list[str], model: type[BaseModel]) -> str:
    table = model
    for part in path[:-1]:
        if part in table.model_fields:
            table = section_of(table.model_fields[part].annotation) or table
    if path[-1] in model.model_fields:
        return "it belongs at the top of the file, above the first [table]"
    if nearest := get_close_matches(path[-1].lower(), table.model_fields, n=1):
        return f"did you mean {nearest[0]}?"
    return f"known here: {', '.join(table.model_fields)}"
