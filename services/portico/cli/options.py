"""The options that every command takes, before or after its name.

Each one sets its variable. So it beats that variable and the file, and workers started later inherit it.
"""

import os
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from portico.cli.output import JSON_VARIABLE


def _option(flag: str, variable: str, help: str, metavar: str | None = None) -> Any:
    def export(value: Any) -> None:
        if value:
            os.environ[variable] = str(value)

    return typer.Option(
        flag, callback=export, expose_value=False, case_sensitive=False, help=help, metavar=metavar
    )


def _declarations(
    config: Annotated[
        Path | None, _option("--config", "PORTICO_CONFIG", "The settings file.", "FILE")
    ] = None,
    engine: Annotated[
        Literal["neural", "sift"] | None, _option("--engine", "PORTICO_ENGINE", "How faces are recognised.")
    ] = None,
    models: Annotated[
        Path | None, _option("--models", "PORTICO_MODELS", "A folder with models.toml.", "FOLDER")
    ] = None,
    redis: Annotated[str | None, _option("--redis", "PORTICO_REDIS", "The Redis to use.", "URL")] = None,
    json: Annotated[bool, _option("--json", JSON_VARIABLE, "Print JSON lines, even on a terminal.")] = False,
) -> None: ...


def add_to(command: Any) -> None:
    """Give the options to a command and to its subcommands."""
    holder = typer.Typer(add_completion=False)
    holder.command()(_declarations)
    command.params.extend(typer.main.get_command(holder).params)
    for subcommand in getattr(command, "commands", {}).values():
        add_to(subcommand)
