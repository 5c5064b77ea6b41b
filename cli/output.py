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
    """Print lines without wrapping them, so that a command among them can be copied."""
    for line in lines:
        console.print(line, soft_wrap=True)


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print a table, with its first column to the left and the others to the right."""
    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for number, column in enumerate(columns):
        grid.add_column(column, justify="right" if number else "left", overflow="fold")
    for row in rows:
        grid.add_row(*row)
    # Only a terminal has a width that the table must fit.
    wide = console if console.is_terminal else Console(markup=False, emoji=False, width=500)
    wide.print("", grid, "")


@contextlib.contextmanager
def progress_bar(title: str) -> Iterator[Bar]:
    """Show a bar, and give the function that moves it: `bar(share_done, note)`.

    If the output is no terminal, a line is printed for each tenth instead.
    """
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
