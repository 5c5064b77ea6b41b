"""Arguments that several commands share."""

import tempfile
import tomllib
from pathlib import Path
from typing import Annotated, Any

import typer

Game = Annotated[str, typer.Argument(help="duizenden or eenendertigen.", show_default=False)]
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
    values = {}
    for assignment in assignments or []:
        key, is_assignment, text = assignment.partition("=")
        if not is_assignment or not key.strip():
            raise typer.BadParameter(f"write {assignment!r} as key=value")
        key = key.strip()
        values[key if key.startswith("opponents.agents.") else key.lower()] = value_of(text)
    return values


def value_of(text: str) -> Any:
    """A TOML value. Quotes around text may be left out, as shells remove them."""
    text = text.strip()
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        if text.startswith("[") and text.endswith("]"):
            return [value_of(item.strip("[] ")) for item in text[1:-1].split(",")]
        return {"true": True, "false": False}.get(text.lower(), text)


def check_writable(*paths: Path | None) -> None:
    """Refuse before the work what would fail after it."""
    given = [path.resolve() for path in paths if path is not None]
    if len(set(given)) < len(given):
        raise typer.BadParameter("each output needs a file of its own")
    for path in given:
        if path.is_dir():
            raise IsADirectoryError(f"{path} is a folder; name a file")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=path.parent):
            pass
