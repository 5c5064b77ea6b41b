"""What looking ahead needs of Eenendertigen."""

from typing import Any

import numpy as np

from kaartspel.agents.eenendertigen import belief, stakes
from kaartspel.agents.game_knowledge import Playouts, Search
from kaartspel.envs.eenendertigen.state import VERBIED
from kaartspel.envs.engine.game import Game
from kaartspel.envs.jit import as_int, entry
from kaartspel.envs.vectors import read_set


def facts(playouts: Playouts) -> dict[str, np.ndarray]:
    return {
        "makes_31": playouts.is_own_call,
        "other_makes_31": (playouts.call_turn >= 0) & ~playouts.is_own_call,
        "next_makes_31": playouts.call_turn == 1,
        "loses_life": playouts.own_points < 0,
    }


def worth_after(game: Game, move: str) -> float:
    """What the mover's hand is worth after `move`; zero for a dealer, who has not seen it yet."""
    seat, trial = game.to_move or 0, game.copy()
    if move in ("keep", "switch"):
        return 0
    after: Any = trial.play(move) or trial.view(seat)
    return after["worths"][seat] if "worths" in after else after["worth"]


def likeness(states: np.ndarray) -> np.ndarray:
    """Worlds with the same hands play out alike, as the deck hardly takes part in a round."""
    return states["hand"]


@entry
def plausibility(observations: np.ndarray, states: np.ndarray) -> np.ndarray:
    """How well each world's hands explain the last move of each opponent, by `expert`'s formula."""
    o, weights = observations[0], np.ones(len(states))
    for place in range(1, o.players):
        left = read_set(o.passed_on[place]) & read_set(o.pot)
        for i in range(len(states) if o.lives[place] else 0):
            cards = states[i].hand[(states[i].to_move + place) % o.players]
            hand = as_int(cards[0]), as_int(cards[1]), as_int(cards[2])
            weights[i] *= belief.likelihood(o, place, hand, left)
    return weights


SEARCH = Search(
    facts=facts,
    call=VERBIED,
    win_chances=stakes.win_chances,
    plausibility=plausibility,
    worth_after=worth_after,
    likeness=likeness,
    speed=lambda players: 230_000 / players,
    pool=2000,
    is_exhaustive=True,
    stages=((40, 3), (160, 1)),
)
