"""The command play."""

from pathlib import Path
from typing import Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import say


def play(
    game: Annotated[
        str | None, typer.Argument(help="duizenden or eenendertigen; or choose on the page.")
    ] = None,
    opponents: Annotated[
        list[str] | None,
        typer.Option("--opponent", metavar="AGENT", help="Repeatable; champion if left out."),
    ] = None,
    players: options.Players = None,
    rules: options.Rules = None,
    terminal: Annotated[
        bool, typer.Option("--terminal", help="Play here, not in a browser.")
    ] = False,
    review: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Step through the matches of a record file.")
    ] = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Another is used if it is busy.")
    ] = 8031,
    browser: Annotated[bool, typer.Option(help="Open the table in the default browser.")] = True,
) -> None:
    """Sit down at the table against the agents.

    Example: kaartspel play eenendertigen --players 4 --rule swap_all=true
    """
    settings = options.pairs(rules)
    if terminal and (game is None or review):
        raise typer.BadParameter(
            "--terminal needs a game; read records there with kaartspel replay"
        )
    from kaartspel.play.club import Club

    club = Club(game, opponents or [], players, settings, review)
    club.warm_up()
    if terminal:
        from kaartspel.play.terminal import sit_down

        sit_down(club)
    else:
        from kaartspel.play.server import serve

        serve(
            club, port, browser, lambda url: say(f"The table is open at {url}  (Ctrl-C closes it)")
        )
