"""Three cards as a tuple, and what a swap can make of them."""

import numpy as np

from kaartspel.envs.eenendertigen.state import FIRST_SWAP, HALVES, RANKS, SWAP_ALL
from kaartspel.envs.jit import as_int, inlined, kernel

Trio = tuple[int, int, int]


@kernel
def read_slots(slots: np.ndarray) -> Trio:
    return slots[0] - 1, slots[1] - 1, slots[2] - 1


@kernel
def worth(hand: Trio) -> int:
    """The worth of `hand` in half points, which these agents use everywhere."""
    return as_int(HALVES[np.uint8(hand[0]), np.uint8(hand[1]), np.uint8(hand[2])])


@kernel
def replaced(hand: Trio, slot: int, card: int) -> Trio:
    a, b, c = hand
    return (card if slot == 0 else a), (card if slot == 1 else b), (card if slot == 2 else c)


@inlined
def best_with(hand: Trio, card: int) -> int:
    """The most that taking `card` can make of `hand`."""
    a, b, c = hand
    return max(worth((b, c, card)), worth((a, c, card)), worth((a, b, card)))


@inlined
def best_from(hand: Trio, pot: Trio) -> int:
    """The most that one turn can make of `hand`, which may be to leave it as it is."""
    return max(
        worth(hand), best_with(hand, pot[0]), best_with(hand, pot[1]), best_with(hand, pot[2])
    )


@inlined
def after(hand: Trio, pot: Trio, action: int) -> tuple[Trio, Trio]:
    """The hand and the pot after `action`."""
    if action < FIRST_SWAP:
        return (pot, hand) if action == SWAP_ALL else (hand, pot)
    mine, theirs = divmod(action - FIRST_SWAP, 3)
    return replaced(hand, mine, pot[theirs]), replaced(pot, theirs, hand[mine])


@kernel
def shape(hand: Trio) -> tuple[int, int]:
    """How many of the hand's three pairs of cards share a suit, and how many a rank."""
    a, b, c = hand
    suited = (a // RANKS == b // RANKS) + (a // RANKS == c // RANKS) + (b // RANKS == c // RANKS)
    return suited, (a % RANKS == b % RANKS) + (a % RANKS == c % RANKS) + (b % RANKS == c % RANKS)
