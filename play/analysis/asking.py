"""Positions that someone asks about, in the terminal or on the page."""

from collections.abc import Mapping
from typing import Any

from kaartspel.common.errors import validated
from kaartspel.envs import Game, KaartspelError, game_spec
from kaartspel.envs.clauses import BadPosition
from kaartspel.envs.engine.positions import Origin
from kaartspel.play.analysis.judging import can_judge


def asked(name: str, text: str, rules: Mapping[str, Any] | None = None) -> tuple[Game, Origin]:
    """The game to give advice on. Raises `KaartspelError` if there is none to give."""
    rules = dict(rules or {})
    validated(game_spec(name).settings, rules, "rule")
    game = Game.from_position(name, text, 0, **rules)
    assert game.origin
    if not can_judge(game.name):
        raise KaartspelError(f"{game.name} has no champion to work out advice with")
    if game.to_move != game.origin.seat:  # The advice would rest on made-up cards.
        raise BadPosition("advice is for the player to move, so it must be your turn", "turn")
    return game, game.origin
