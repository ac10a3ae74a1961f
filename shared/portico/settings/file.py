"""Finding and reading `portico.toml`."""

import tomllib
from pathlib import Path
from typing import Any

from platformdirs import user_data_path
from pydantic_settings import InitSettingsSource

from portico.errors import InputError, SettingsError
from portico.text import read_text

FILE_NAME = "portico.toml"
_MAX_BYTES = 1_000_000  # a thousand cameras take a fifth of this
_BACKSLASHES = "; write text with backslashes in single quotes, as in 'C:\\portico'"


def read_toml(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(file, _MAX_BYTES))
    except InputError as error:
        raise SettingsError(f"{file} {error}") from error
    except RecursionError:
        raise SettingsError(f"{file} is nested too deeply") from None
    except ValueError as error:
        escaping = "hex value" in str(error) or "Unescaped" in str(error)
        raise SettingsError(f"{file} is not valid TOML: {error}{_BACKSLASHES if escaping else ''}") from error


class SettingsFile(InitSettingsSource):
    """The file that `config` names, or else the one in the current folder, or else in the home folder."""

    def __init__(self, settings_cls: Any) -> None:
        super().__init__(settings_cls, {})

    def __call__(self) -> dict[str, Any]:
        file = self._find()
        if file is None:
            return {}
        values = read_toml(file)
        # The same file means the same folders, wherever it is used from.
        for key in ("home", "cache", "models"):
            if isinstance(values.get(key), str):
                if min(values[key], default=" ") < " ":
                    raise SettingsError(f"{file}: {key} holds a control character{_BACKSLASHES}")
                values[key] = file.parent / Path(values[key]).expanduser()
        return values | {"config": file}

    def _find(self) -> Path | None:
        if named := self.current_state.get("config"):
            return Path(named).expanduser()
        home = Path(self.current_state.get("home") or user_data_path("portico")).expanduser()
        return next((file for file in (Path(FILE_NAME), home / FILE_NAME) if file.exists()), None)
