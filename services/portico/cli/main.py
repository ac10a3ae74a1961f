"""The entry point: finds a command by name, loads only its module, and turns errors into one line."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperCommand, TyperGroup

from portico.cli import options, output
from portico.errors import PorticoError
from portico.logs import log_to_stderr

# Each is the function, or the `typer.Typer` of subcommands, of that name in the module of that name.
COMMANDS = {
    "demo": "Watch sample people walk through the whole pipeline.",
    "init": "Write a commented settings file.",
    "doctor": "Check Redis, the database, the models and each camera.",
    "models": "Download the neural engine's models.",
    "enroll": "Enrol people from their photos.",
    "people": "List the enrolled people.",
    "edit": "Rename or deactivate a person, or change their details.",
    "identify": "Recognise the main face of each photo.",
    "run": "Run the whole pipeline on cameras or recordings.",
    "status": "Say whether every camera is watched.",
    "passages": "List the stored passages.",
    "capture": "Run a capture worker.",
    "align": "Run an alignment worker.",
    "recognize": "Run a recognition worker.",
    "serve": "Run the dashboard and the API.",
    "tokens": "Create, list and revoke access tokens.",
    "forget": "Erase a person.",
    "export": "Export all that is held on a person.",
    "holds": "Keep passages for an incident review.",
    "audit": "List who did what.",
    "backup": "Copy the database to a file.",
    "restore": "Fill an empty database from a backup.",
    "calibrate": "Sharpen the threshold from the enrolled people.",
    "evaluate": "Measure accuracy on your own photos or clips.",
    "inspect": "Draw how each track of a clip was aligned.",
    "train": "Learn the face models that ship with Portico.",
}

# The work is many small arrays in several processes, where thread pools only add CPU time.
_THREAD_COUNTS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")


class _LazyGroup(TyperGroup):
    """Holds a summary of each command, and loads the real one only when it is chosen."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        options.add_to(self)
        for name, summary in COMMANDS.items():
            self.add_command(TyperCommand(name, help=summary))

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str | None, Any, list[str]]:
        name, _, rest = super().resolve_command(ctx, args)
        return name, name and _load(name), rest


def _import(module: str) -> ModuleType:
    """What imports make lives for ever, and searching it for garbage is a quarter of `portico people`."""
    if module in sys.modules:
        return sys.modules[module]
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def _load(name: str) -> Any:
    target = getattr(_import(f"portico.cli.{name}"), name)
    holder = typer.Typer(rich_markup_mode=None)
    if isinstance(target, typer.Typer):
        holder.add_typer(target, name=name, no_args_is_help=True)
    else:
        holder.command(name)(target)
    command = typer.main.get_group(holder).commands[name]
    command.help = command.help or COMMANDS[name]
    options.add_to(command)
    return command


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("portico", version("portico"))
        raise typer.Exit


app = typer.Typer(cls=_LazyGroup, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)


@app.callback(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
def _portico(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Recognises enrolled people at a doorway camera, even where the frame cuts the face."""


def _fail(message: str, status: int) -> NoReturn:
    output.say(f"portico: {message}")
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> None:
    for variable in _THREAD_COUNTS:
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may hold letters that the terminal lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    log_to_stderr()
    try:
        app(arguments, prog_name="portico")
    except PorticoError as error:
        _fail(str(error), error.exit_status)
    except OSError as error:  # a full disk, a folder that may not be written
        named = error.filename and "://" not in str(error.filename)  # FFmpeg puts whole URLs there
        _fail(f"{error.filename}: {error.strerror}" if named else str(error.strerror or error), 1)
