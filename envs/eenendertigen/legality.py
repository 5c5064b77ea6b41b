"""Which Eenendertigen moves are legal, and the rule against each one that is not."""

import numpy as np

from kaartspel.envs.eenendertigen.state import (
    ACTIONS,
    BLIND,
    FIRST_SWAP,
    KEEP,
    LAST_LAP,
    SWAP_ALL,
    SWAPPING,
    SWITCH,
    THIRTY_ONE,
    VERBIED,
    halves,
)
from kaartspel.envs.jit import Struct, as_int, inlined
from kaartspel.envs.loops import ALLOWED

CHOOSE_FIRST, DEALER_ONLY, MUST_CALL, NO_CALL_NOW, NEEDS_31, NO_SWAP_ALL = range(1, 7)
REFUSALS = {
    CHOOSE_FIRST: ("choose_first", "the dealer first plays keep or switch"),
    DEALER_ONLY: ("dealer_only", "keep and switch are the dealer's, before the pot is turned up"),
    MUST_CALL: ("must_call", "with 31 or 32 the only move is verbied"),
    NO_CALL_NOW: ("no_call_now", "there is no verbied in the last lap"),
    NEEDS_31: ("needs_31", "verbied needs a hand of 31 or 32"),
    NO_SWAP_ALL: ("no_swap_all", "swapping all three cards needs the house rule swap_all"),
}


@inlined
def must_call(s: Struct) -> bool:
    return s.phase == SWAPPING and halves(s.hand[s.to_move]) >= THIRTY_ONE


@inlined
def refusal(s: Struct, action: int) -> int:
    """`ALLOWED`, or the rule that forbids `action`."""
    if action in (KEEP, SWITCH):
        return ALLOWED if s.phase == BLIND else DEALER_ONLY
    if s.phase == BLIND:
        return CHOOSE_FIRST
    if must_call(s):
        return ALLOWED if action == VERBIED else MUST_CALL
    if action == VERBIED:
        return NO_CALL_NOW if s.phase == LAST_LAP else NEEDS_31
    return NO_SWAP_ALL if action == SWAP_ALL and not s.swap_all else ALLOWED


@inlined
def list_actions(s: Struct, actions: np.ndarray) -> int:
    """Fill `actions` with the legal ones, lowest first, and give how many there are."""
    legal = 0
    for action in range(FIRST_SWAP):
        legal |= (refusal(s, action) == ALLOWED) << action
    if refusal(s, as_int(FIRST_SWAP)) == ALLOWED:  # Swaps are all legal or all not.
        legal |= (1 << ACTIONS) - (1 << FIRST_SWAP)
    size = 0
    for action in range(ACTIONS):
        actions[np.uint64(size)], size = action, size + (legal >> action & 1)
    return size
