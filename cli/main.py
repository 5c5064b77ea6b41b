"""The `kaartspel` command. Commands import what they need, which keeps `--help` quick."""

import io
import os
import sys
from importlib import metadata
from typing import Annotated

import typer

from kaartspel.cli import advise, arena, check, exploit, imitate, play, score, sweep, training
from kaartspel.common.commands import IMPORTED, listed_in

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _command in (
    play.play,
    advise.advise,
    play.matches,
    training.train,
    training.config,
    arena.tournament,
    score.score,
    arena.replay,
    imitate.imitate,
    exploit.exploit,
    sweep.sweep,
    check.check,
):
    app.command()(_command)


def _show_version(wanted: bool) -> None:
    if wanted:
        print("kaartspel", metadata.version("kaartspel"))
        raise typer.Exit


@app.callback()
def options(
    modules: Annotated[
        list[str] | None,
        typer.Option(
            "--import",
            metavar="MODULE",
            help=f"A module that registers a game of yours; repeatable. Or set {IMPORTED}.",
        ),
    ] = None,
    trust: Annotated[
        list[str] | None,
        typer.Option(metavar="MODULE:FACTORY", help="Let checkpoints run this code of yours."),
    ] = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Play Duizenden and Eenendertigen, train agents for them, and measure those.

    Example: kaartspel play duizenden
    """
    modules = [*listed_in(IMPORTED), *(modules or [])]
    os.environ.pop(IMPORTED, None)  # Each is listed again once it is imported, by its module name.
    if modules or trust:
        from kaartspel import agents

        agents.trust(*trust or [])
        agents.import_games(*modules)


def main() -> None:
    """Run the command, and turn errors about its input into a message without a traceback."""
    for stream in sys.stdin, sys.stdout:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # Not every pipe or terminal can carry ♠.
    try:
        app()
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    except ValueError as error:
        from kaartspel.common.errors import KaartspelError

        if not isinstance(error, KaartspelError):
            raise
        sys.exit(f"error: {error}")
