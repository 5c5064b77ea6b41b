"""The command advise."""

from typing import Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import say


def advise(
    game: options.Game,
    position: Annotated[
        list[str], typer.Argument(help="What you know, in quotes.", show_default=False)
    ],
    players: options.Players = None,
    rules: options.Rules = None,
) -> None:
    """The best moves in a position that you type, with their costs and reasons.

    Example: kaartspel advise eenendertigen "hand AH KH 7C; pot QH 8S 9D"
    """
    from kaartspel.play.analysis import asking, judging
    from kaartspel.play.terminal import hint_lines

    text = " ".join(position) + ("" if players is None else f"; players={players}")
    asked, origin = asking.asked(game, text, options.pairs(rules))
    names = ["you" if it == asked.to_move else f"seat {it}" for it in range(asked.players)]
    say(*(line.removeprefix("  ") for line in hint_lines(judging.hint(asked), names)))
    if origin.assumed:
        say(f"Assumed: {'; '.join(origin.assumed)}")
