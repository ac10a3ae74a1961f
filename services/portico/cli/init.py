"""`portico init`."""

import os
from pathlib import Path

from portico.cli import output
from portico.errors import ConflictError
from portico.settings.file import FILE_NAME
from portico.settings.template import commented_settings


def init() -> None:
    """Write portico.toml, or the file that --config names, with every setting explained and commented out."""
    file = Path(os.environ.get("PORTICO_CONFIG") or FILE_NAME)
    try:
        descriptor = os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)  # it will hold passwords
    except FileExistsError:
        raise ConflictError(f"{file} is already there, and was left as it is") from None
    with os.fdopen(descriptor, "w", encoding="utf-8") as stream:
        stream.write(commented_settings())
    output.emit({"file": file}, f"Wrote {file}. Add a camera to it, then try `portico doctor`.")
