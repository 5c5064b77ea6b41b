"""The fixed Eenendertigen baseline: raise the hand as much as possible, and pass on 20."""

import numpy as np

from kaartspel.agents.eenendertigen.hands import after, read_slots, worth
from kaartspel.envs.eenendertigen.state import FIRST_SWAP, LAST_LAP, PASS
from kaartspel.envs.jit import Struct, entry, kernel


@entry
def score(
    observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, scores: np.ndarray
) -> None:
    for i in range(len(observations)):
        for move in range(starts[i], starts[i + 1]):
            scores[move] = _score(observations[i], actions[move])


@kernel
def _score(o: Struct, action: int) -> float:
    if action >= FIRST_SWAP:
        hand, _ = after(read_slots(o.hand_slots), read_slots(o.pot_slots), action)
        return worth(hand) - o.worth
    is_content = o.worth >= 2 * 20 or o.phase == LAST_LAP
    # Passing beats every swap that gains nothing. As dealer, the tie goes to `keep`.
    return 0.5 if action == PASS and is_content else -100
