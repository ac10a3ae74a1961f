"""What commands print: tables and progress for a person at a terminal, JSON lines for anything else."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from portico.text import printable

T = TypeVar("T")
Record = Mapping[str, Any]

JSON_VARIABLE = "PORTICO_JSON"


def for_terminal() -> bool:
    return sys.stdout.isatty() and not os.environ.get(JSON_VARIABLE)


def as_line(record: Record, sentence: str | None = None) -> str:
    """`sentence` on a terminal, if given, and otherwise JSON."""
    return printable(sentence) if sentence is not None and for_terminal() else json.dumps(record, default=str)


def emit(record: Record, sentence: str | None = None) -> None:
    """Print one result at once."""
    print(as_line(record, sentence), flush=True)


def say(sentence: str) -> None:
    """Tell the user something that is not a result, on standard error."""
    sys.stderr.write(f"{printable(sentence)}\n")  # in one piece, since other processes write there too
    sys.stderr.flush()


def show(
    records: Iterable[Record],
    columns: Sequence[str] | Mapping[str, Callable[[Record], object]],
    *,
    title: str = "",
    empty: str = "",
) -> None:
    """Print a table, or each whole record as a JSON line.

    `columns` names the keys to show, or maps each heading to what picks its cell from a record.
    """
    if not for_terminal():
        for record in records:
            emit(record)
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    headings = [Column(Text(name.replace("_", " ")), overflow="fold") for name in columns]
    table = Table(*headings, title=_cell(title) or None, title_justify="left", box=box.SIMPLE_HEAD)
    for record in records:
        cells = (
            columns[name](record) if isinstance(columns, Mapping) else record.get(name) for name in columns
        )
        table.add_row(*map(_cell, cells))
    if table.row_count:
        Console().print(table)
    elif empty:
        say(empty)


def _cell(value: object) -> Any:
    from rich.text import Text

    match value:
        case None:
            return Text()
        case bool():
            return Text("yes" if value else "no")
        case float():
            return Text(f"{value:.3g}" if abs(value) < 100 else f"{value:.0f}")
        case list() | tuple():
            return Text(", ").join(map(_cell, value))
    return Text(printable(str(value)))


@contextmanager
def progress_bar(description: str, total: float | None = None) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. Only a terminal sees it."""
    if not (for_terminal() and sys.stderr.isatty()):
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(description), total=total)
        yield lambda amount: bar.advance(task, amount)


def progress(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Pass `items` on, under a progress bar."""
    with progress_bar(description, len(items) if isinstance(items, Sequence) else total) as advance:
        for item in items:
            yield item
            advance(1)
