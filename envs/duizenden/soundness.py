"""Whether an array can be a Duizenden observation, as far as agents' kernels rely on that."""

import numpy as np

from kaartspel.envs.duizenden.state import CARDS, JOKER, SHOWN
from kaartspel.envs.jit import Struct, entry, kernel


@entry
def first_unsound(observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> int:
    """The first row that cannot be a position of the game, or -1."""
    seen = np.empty(CARDS, np.int64)
    for i in range(len(observations)):
        o = observations[i]
        if o.players < 2 or (o.to_move == 0 and not _cards_add_up(o, seen)):
            return i
    return -1


@kernel
def _cards_add_up(o: Struct, seen: np.ndarray) -> bool:
    total, held = o.deck_size + o.pile_size, 0
    for card in range(CARDS):
        seen[card] = o.hand[card] + o.melded[card]
        total, held = total + o.melded[card], held + o.hand[card]
    for i in range(o.pile_size):
        if o.pile[i] == 0:
            return False
        seen[o.pile[i] - 1] += 1
    for seat in range(1, o.players):
        known = 0
        for card in range(CARDS):
            seen[card] += o.known[seat, card]
            known += o.known[seat, card]
        if o.hand_sizes[seat] < max(known, 1):
            return False
        total += o.hand_sizes[seat]
    for card in range(CARDS):
        if seen[card] > o.packs * (2 if card == JOKER else 1):
            return False
    return o.phase != SHOWN and held == o.hand_sizes[0] and total + held == 54 * o.packs
