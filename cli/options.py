"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer

Game = Annotated[
    str,
    typer.Argument(help="duizenden, eenendertigen, or a game from --import.", show_default=False),
]
GameOfAgent = Annotated[str | None, typer.Option(help="Needed for agents such as champion.")]
Sample = Annotated[
    bool | None,
    typer.Option(help="Trained agents draw their moves, or not; as stored if left out."),
]
Players = Annotated[int | None, typer.Option(help="The table size; 2 if left out.")]
Rules = Annotated[
    list[str] | None,
    typer.Option("--rule", metavar="KEY=VALUE", help="A game setting; repeatable."),
]
Overrides = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="A config key; repeatable.")
]
Out = Annotated[
    Path | None, typer.Option(metavar="DIR", help="The folder; under runs/ if left out.")
]
Seed = Annotated[int | None, typer.Option(help="In place of the config's seed.")]
Resume = Annotated[bool, typer.Option("--resume", help="Go on with the run in the folder.")]
Workers = Annotated[int, typer.Option(help="Local processes.")]
Cluster = Annotated[str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]


def pairs(assignments: list[str] | None) -> dict[str, Any]:
    """`key=value` arguments as a dict."""
    return dict(_read(it, is_list=False) for it in assignments or [])


def lists(assignments: list[str] | None) -> dict[str, list[Any]]:
    """`key=a,b` or `key=[a,b]` arguments as a dict. A key that is repeated gets all its values."""
    found: dict[str, list[Any]] = {}
    for key, values in (_read(it, is_list=True) for it in assignments or []):
        is_bracketed = len(values) == 1 and isinstance(values[0], list)
        is_repeated = sum(_key(it) == key for it in assignments or []) > 1
        found.setdefault(key, []).extend(values[0] if is_bracketed and not is_repeated else values)
    return found


def _key(assignment: str) -> str:
    key, is_assignment, _ = map(str.strip, assignment.partition("="))
    if not is_assignment or not key:
        raise typer.BadParameter(f"write {assignment[:100]!r} as key=value")
    return key if key.startswith("opponents.agents.") else key.lower()


def _read(assignment: str, is_list: bool) -> tuple[str, Any]:
    from kaartspel.cli.values import items_of, value_of
    from kaartspel.common.errors import KaartspelError, quoted

    key, text = _key(assignment), assignment.partition("=")[2]
    try:
        return key, items_of(text) if is_list else value_of(text)
    except KaartspelError as error:
        raise KaartspelError(f"{quoted(assignment)}: {error}") from None
