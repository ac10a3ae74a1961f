"""`portico models`."""

import typer

from portico.cli import output
from portico.settings import load_settings

models = typer.Typer()


@models.command()
def pull() -> None:
    """Download YuNet and SFace now, and check them. With --models, check that folder instead."""
    from portico.engines import model_files

    files = model_files(load_settings())
    for role, file in (("detector", files.detector), ("embedder", files.embedder)):
        output.emit({"model": role, "file": file}, f"The {role} is ready: {file}")
