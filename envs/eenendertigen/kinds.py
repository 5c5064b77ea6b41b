"""The kind of each Eenendertigen move, and the cards that it involves."""

import numpy as np

from kaartspel.envs.eenendertigen.state import FIRST_SWAP
from kaartspel.envs.jit import Struct, kernel

KINDS = ("keep", "switch", "pass", "verbied", "swap all", "swap")  # In the order of the actions.
SLOTS = 2


@kernel
def involved(o: Struct, action: int, cards: np.ndarray) -> int:
    """Give the kind of `action`. A swap writes the card that it gives, then the one it takes."""
    if action >= FIRST_SWAP:
        mine, theirs = divmod(action - FIRST_SWAP, 3)
        cards[0], cards[1] = o.hand_slots[mine] - 1, o.pot_slots[theirs] - 1
    return min(action, FIRST_SWAP)
