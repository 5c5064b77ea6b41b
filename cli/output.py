"""Printing. Markup is off, so that users' names and paths stay text."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
from rich.table import Table

console = Console(markup=False, emoji=False, highlight=False)
errors = Console(markup=False, emoji=False, highlight=False, stderr=True)
Bar = Callable[[float, str], None]


def say(*lines: str) -> None:
    for line in lines:
        console.print(line, soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for number, column in enumerate(columns):
        grid.add_column(column, justify="right" if number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    # A file or a pipe has no edge to wrap at.
    wide = console if console.is_terminal else Console(markup=False, emoji=False, width=500)
    wide.print("", grid, "")


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Bar]:
    """Gives a function of the share done and a note. Off a terminal it prints a line each tenth."""
    columns = (
        title,
        BarColumn(20),
        TaskProgressColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as bar:
        task, printed = bar.add_task("", total=1), 0

        def update(done: float, note: str) -> None:
            nonlocal printed
            bar.update(task, completed=done, description=note)
            if not errors.is_terminal and printed < int(10 * done) < 10:
                printed = int(10 * done)
                errors.print(f"{title} {done:.0%}: {note}", soft_wrap=True)

        yield update
