"""The command check."""

from typing import Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import say


def check(
    game: options.Game,
    matches: Annotated[int, typer.Option(help="How many to play in all.")] = 2000,
    rule: options.Rules = None,
    seed: Annotated[int, typer.Option(help="Decides the deals and the moves.")] = 0,
) -> None:
    """Play random matches of a game, and test all that we assume of it. Yours needs --import.

    Example: kaartspel check eenendertigen --rule players=4
    """
    from kaartspel.common.errors import validated
    from kaartspel.envs import check_game, game_spec

    spec, settings = game_spec(game), options.pairs(rule)
    validated(spec.settings, settings)  # A rule named `seed` must not pass for our keyword.
    check_game(spec.name, matches, seed, **settings)
    say(f"{spec.name} passed every check in {matches:,} matches.")
