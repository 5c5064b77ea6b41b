"""A heads-up round with open hands, solved for 32 guessed hands at once.

Only nine cards take part: ours are numbered 0 to 2, the pot's 3 to 5 and theirs 6 to 8. That makes
84 hands and 1,680 positions, and the moves between them are the same whatever the cards are. So one
64-bit integer, an *outcome*, holds a position's result for all guesses. Its low half has a bit for
each guess in which the player wins, and its high half for each in which the player does not lose.
"""

import itertools

import numpy as np

from kaartspel.agents.eenendertigen.belief import GUESSES
from kaartspel.agents.eenendertigen.hands import Trio, worth
from kaartspel.envs.eenendertigen.state import ACTIONS, FIRST_SWAP, SWAP_ALL, THIRTY_ONE
from kaartspel.envs.engine.vectors import above
from kaartspel.envs.jit import Struct, as_int, inlined, kernel

_HANDS = [frozenset(it) for it in itertools.combinations(range(9), 3)]
_CHOICES = [frozenset(it) for it in itertools.combinations(range(6), 3)]
HANDS, CHOICES = len(_HANDS), len(_CHOICES)
# A position is `HANDS * choice + other`: the other's hand, and the player's choice of the rest.
_POSITIONS = [
    (frozenset(sorted({*range(9)} - other)[i] for i in choice), other)
    for choice, other in itertools.product(_CHOICES, _HANDS)
]
_NUMBERS = {position: number for number, position in enumerate(_POSITIONS)}
POSITIONS = len(_POSITIONS)

_CARDS = np.array([sorted(hand) for hand in _HANDS], np.uint8)
OWN = np.array([_HANDS.index(own) for own, _ in _POSITIONS], np.uint8)
TURNED = np.array([_NUMBERS[other, own] for own, other in _POSITIONS], np.uint16)
SWAPS = np.array([[i for i, b in enumerate(_CHOICES) if len(a & b) == 2] for a in _CHOICES]) * HANDS
START = _NUMBERS[_HANDS[0], _HANDS[-1]]
# Where each action leads from `START`, before the turn passes on.
AFTER = np.full(ACTIONS, START)
AFTER[SWAP_ALL] = _NUMBERS[frozenset({3, 4, 5}), _HANDS[-1]]
AFTER[FIRST_SWAP:] = [
    _NUMBERS[_HANDS[0] ^ {given, taken}, _HANDS[-1]] for given in (0, 1, 2) for taken in (3, 4, 5)
]
# By action, the positions after each of the other's swaps.
REPLIES = SWAPS[TURNED[AFTER] // HANDS] + TURNED[AFTER, None] % HANDS
THEIRS = HANDS - 1
UNDECIDED = -1 << GUESSES

# The outcomes are by position, for the player whose hand it names first.
TABLES = np.dtype(
    [
        ("cards", np.uint8, (9, GUESSES)),
        ("worths", np.int8, (HANDS, GUESSES)),
        ("level", np.int8, (GUESSES,)),  # Scratch: a worth to compare each guess with.
        ("holds", np.int64, (HANDS,)),  # Both bits of each guess in which the hand is above it.
        ("shown", np.int64, (POSITIONS,)),  # If the hands are shown now.
        ("calls", np.int64, (POSITIONS,)),  # Both bits of each guess in which someone has 31.
        ("passes", np.int64, (POSITIONS,)),  # If the player has just passed first.
        ("swapped", np.int64, (POSITIONS,)),  # If the player has just swapped.
        ("to_move", np.int64, (POSITIONS,)),  # If the player is to move.
    ],
    align=True,
)


@kernel
def lay_out(hand: Trio, pot: Trio, guesses: np.ndarray, t: Struct) -> None:
    """Fill in all that takes no looking ahead."""
    _weigh_hands(hand, pot, guesses, t)
    _hands_worth(as_int(THIRTY_ONE), t)
    for choice in range(CHOICES):
        for other in range(HANDS):
            at = HANDS * choice + other
            t.to_move[at] = above(t.worths[OWN[at]], t.worths[other])
            t.calls[at] = t.holds[OWN[at]] | t.holds[other]
    for at in range(POSITIONS):
        t.shown[at] = t.to_move[at] | ~t.to_move[TURNED[at]] << GUESSES
    _best_move(t.shown, t.shown, t.to_move)  # The last lap.
    for at in range(POSITIONS):
        t.passes[at] = flipped(t.to_move[TURNED[at]])


@kernel
def begin(is_last: bool, t: Struct) -> None:
    """Fill in `swapped` without looking ahead. With `is_last`, hands are shown after the swap."""
    for at in range(POSITIONS):
        calls = t.calls[at] | -as_int(is_last)
        t.swapped[at] = t.shown[at] & calls | UNDECIDED & ~calls


@kernel
def deepen(t: Struct) -> None:
    """Let `swapped` see one turn further."""
    _best_move(t.passes, t.swapped, t.to_move)
    for at in range(POSITIONS):
        t.swapped[at] = t.shown[at] & t.calls[at] | flipped(t.to_move[TURNED[at]]) & ~t.calls[at]


@kernel
def forbid_passes(halves: int, t: Struct) -> None:
    """From here on nobody passes first on a hand below `halves`."""
    _hands_worth(halves, t)
    for at in range(POSITIONS):
        t.passes[at] &= t.holds[OWN[at]]


@inlined
def flipped(outcome: int) -> int:
    """The same outcome as the other player sees it."""
    return ~(outcome << GUESSES | outcome >> GUESSES & ~UNDECIDED)


@inlined
def both(guesses: int) -> int:
    """A set of guesses, copied into both halves of an outcome."""
    return guesses | guesses << GUESSES


@kernel
def _weigh_hands(hand: Trio, pot: Trio, guesses: np.ndarray, t: Struct) -> None:
    for i in range(GUESSES):
        for slot in range(3):
            t.cards[slot, i], t.cards[3 + slot, i] = hand[slot], pot[slot]
            t.cards[6 + slot, i] = guesses[i, slot]
    for number in range(HANDS):
        a, b, c = t.cards[_CARDS[number, 0]], t.cards[_CARDS[number, 1]], t.cards[_CARDS[number, 2]]
        for i in range(GUESSES):
            t.worths[number, i] = worth((a[i], b[i], c[i]))


@kernel
def _hands_worth(halves: int, t: Struct) -> None:
    for i in range(GUESSES):
        t.level[i] = halves - 1
    for number in range(HANDS):
        t.holds[number] = both(above(t.worths[number], t.level))


@kernel
def _best_move(passes: np.ndarray, swapped: np.ndarray, best: np.ndarray) -> None:
    for choice in range(CHOICES):
        for other in range(HANDS):
            outcome = passes[HANDS * choice + other]
            for swap in range(9):
                outcome |= swapped[np.uint64(SWAPS[choice, swap] + other)]
            best[HANDS * choice + other] = outcome
