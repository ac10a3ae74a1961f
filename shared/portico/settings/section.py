from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ConfigDict, model_validator


class AnyCase(BaseModel):
    """A setting that is one of a few words, or a list of them, takes them in any case."""

    @model_validator(mode="before")
    @classmethod
    def _spell_as_declared(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        known = {name: _words(field.annotation) for name, field in cls.model_fields.items()}
        return {
            name: _respelt(value, known[name]) if known.get(name) else value for name, value in values.items()
        }


class Section(AnyCase):
    """A table of `portico.toml`. Each field's description becomes its comment in `portico init`."""

    model_config = ConfigDict(extra="forbid", frozen=True, hide_input_in_errors=True)


def _words(annotation: Any) -> dict[str, str]:
    """Those of each Literal in it, by their lower case."""
    if get_origin(annotation) is Literal:
        return {word.lower(): word for word in get_args(annotation) if isinstance(word, str)}
    return {lower: word for part in get_args(annotation) for lower, word in _words(part).items()}


def _respelt(value: Any, words: dict[str, str]) -> Any:
    if isinstance(value, list | tuple):
        return [_respelt(item, words) for item in value]
    return words.get(value.strip().lower(), value) if isinstance(value, str) else value
