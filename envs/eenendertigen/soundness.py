"""Whether an array can be an Eenendertigen observation, as far as agents' kernels rely on that."""

import numpy as np

from kaartspel.envs.bits import count
from kaartspel.envs.eenendertigen.state import BLIND, CARDS, FIRST_SWAP, SHOWN, as_set
from kaartspel.envs.jit import Struct, entry, kernel
from kaartspel.envs.vectors import read_set


@entry
def first_unsound(observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> int:
    """The first row that cannot be a position of the game, or -1."""
    for i in range(len(observations)):
        o = observations[i]
        if o.players < 2 or (o.to_move == 0 and not _can_move(o, actions[starts[i + 1] - 1])):
            return i
    return -1


@kernel
def _can_move(o: Struct, last_action: int) -> bool:
    rivals = 0
    for seat in range(1, o.players):
        rivals += o.lives[seat] > 0
    if o.phase == SHOWN or rivals == 0 or o.lives[0] == 0:
        return False
    return last_action < FIRST_SWAP if o.phase == BLIND else _cards_add_up(o)


@kernel
def _cards_add_up(o: Struct) -> bool:
    hand, pot, aside = read_set(o.hand), read_set(o.pot), read_set(o.aside)
    if (hand, pot) != (as_set(o.hand_slots) >> 1, as_set(o.pot_slots) >> 1) or count(
        hand | pot
    ) != 6:
        return False
    seen, hidden = hand | pot | aside, 0
    for seat in range(1, o.players):
        known = read_set(o.known[seat])
        if (
            known & seen
            or count(known) > 3
            or (o.last_swaps[seat, 0] > 0) != (o.last_swaps[seat, 1] > 0)
        ):
            return False
        seen, hidden = seen | known, hidden + (3 - count(known)) * (o.lives[seat] > 0)
    return hidden <= CARDS - count(seen)
