"""Positions that someone asks about, in the terminal or on the page."""

import random
from collections.abc import Mapping
from typing import Any

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.common.errors import validated
from kaartspel.envs import Game, KaartspelError, game_spec
from kaartspel.envs.clauses import BadPosition
from kaartspel.envs.engine.positions import Origin
from kaartspel.play.analysis.judging import can_judge

DEALS = 100  # Practice picks one of so many.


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


def for_practice(name: str, text: str) -> Game:
    """A game in which the others hold what they well might: who has passed has a fair hand."""
    game = Game.from_position(name, text, None)
    origin, plausibility = game.origin, knowledge_of(game.name).search.plausibility
    if not origin or not plausibility or game.to_move != origin.seat:
        return game
    games = [Game.from_position(name, origin.text, None) for _ in range(DEALS)]
    seen = game.spec.layout.named(game.observation(origin.seat)[None])
    weights = plausibility(seen, np.concatenate([it._states for it in games]))
    return random.SystemRandom().choices(games, weights.tolist())[0]
