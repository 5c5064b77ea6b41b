"""What looking ahead needs of Eenendertigen."""

import numpy as np

from kaartspel.agents.search.rollouts import Playouts, Search
from kaartspel.envs.eenendertigen.state import VERBIED


def facts(playouts: Playouts) -> dict[str, np.ndarray]:
    is_verbied = playouts.last_action == VERBIED
    return {
        "makes_31": is_verbied & playouts.moved_last,
        "other_makes_31": is_verbied & ~playouts.moved_last,
        "next_makes_31": is_verbied & (playouts.turns == 1),
        "loses_life": playouts.own_points < 0,
    }


def likeness(states: np.ndarray) -> np.ndarray:
    """Worlds with the same hands play out alike, as the deck hardly takes part in a round."""
    return states["hand"]


SEARCH = Search(
    facts=facts,
    likeness=likeness,
    speed=lambda players: 230_000 / players,
    pool=2000,
    is_exhaustive=True,
    stages=((40, 3), (160, 0)),
)
