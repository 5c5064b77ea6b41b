"""A heads-up round with open hands, solved for 32 guessed hands at once.

Only nine cards take part: ours are numbered 0 to 2, the pot's 3 to 5 and theirs 6 to 8. That makes
84 hands and 1,680 positions, and the moves between them are the same whatever the cards are. So an
integer with a bit for each guess holds a position's result for all of them at once.

Each table has two *sides*: the guesses in which the player wins, and those in which the player does
not lose. An *outcome* is both in one integer, with the wins in its low half.
"""

import itertools

import numpy as np

from kaartspel.agents.eenendertigen.belief import GUESSES
from kaartspel.agents.eenendertigen.hands import Trio, worth
from kaartspel.envs.eenendertigen.state import ACTIONS, FIRST_SWAP, SWAP_ALL, THIRTY_ONE
from kaartspel.envs.jit import Struct, as_int, inlined, kernel
from kaartspel.envs.vectors import above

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
# By position, where each of the other's swaps leads.
NEXT = (SWAPS[TURNED // HANDS] + TURNED[:, None] % HANDS).astype(np.uint16)
REPLIES = NEXT[AFTER].astype(np.int64)
THEIRS = HANDS - 1
UNDECIDED = -1 << GUESSES
WINS, SURVIVES = range(2)

# The positions that are at most two turns beyond `AFTER`, nearest first, and how many there are
# within none, one and two turns.
_RINGS = [AFTER[FIRST_SWAP:], REPLIES[FIRST_SWAP:], NEXT[REPLIES[FIRST_SWAP:]]]
_NEAR = np.array(list(dict.fromkeys(np.concatenate(_RINGS, None).tolist())), np.uint16)
_WITHIN = np.array([len(np.unique(np.concatenate(_RINGS[: i + 1], None))) for i in range(3)])
FAR = len(_WITHIN)

# The tables are by position, for the player whose hand it names first.
TABLES = np.dtype(
    [
        ("cards", np.uint8, (9, GUESSES)),
        ("worths", np.int8, (HANDS, GUESSES)),
        ("level", np.int8, (GUESSES,)),  # Scratch: a worth to compare each guess with.
        ("holds", np.int32, (HANDS,)),  # The guesses in which the hand is above that.
        ("goes_on", np.int32, (POSITIONS,)),  # The guesses in which nobody has 31.
        ("shown", np.int32, (2, POSITIONS)),  # If the hands are shown now.
        ("passes", np.int32, (2, POSITIONS)),  # If the player has just passed first.
        ("stops", np.int32, (2, POSITIONS)),  # If the player passes now, or someone calls.
        ("swapped", np.int32, (2, POSITIONS)),  # If the player has just swapped.
        ("to_move", np.int32, (2, POSITIONS)),  # If the player is to move.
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
            t.shown[WINS, at] = above(t.worths[OWN[at]], t.worths[other])
            t.goes_on[at] = ~(t.holds[OWN[at]] | t.holds[other])
            t.passes[WINS, at] = -1  # Until the passes are known, this says that nobody calls.
    _turn(t.shown[WINS], t.shown[SURVIVES])
    for side in range(2):  # The last lap, in which nobody calls.
        _best_move(t.shown[side], t.shown[side], t.passes[WINS], t.to_move[side])
    for side in range(2):
        _turn(t.to_move[1 - side], t.passes[side])
        for at in range(POSITIONS):
            goes_on = t.goes_on[at]
            t.stops[side, at] = t.passes[side, at] & goes_on | t.shown[side, at] & ~goes_on


@kernel
def solve_to_the_end(turns: int, t: Struct) -> None:
    """Fill in `swapped` for a round in which the hands are shown after `turns` more turns."""
    for side in range(2):
        for at in range(POSITIONS):
            t.swapped[side, at] = t.shown[side, at]
    for _ in range(turns):
        for side in range(2):
            _best_move(t.stops[side], t.swapped[side], t.goes_on, t.to_move[side])
        for side in range(2):
            _turn(t.to_move[1 - side], t.swapped[side])


@kernel
def begin(t: Struct) -> None:
    """Fill in the wins of `swapped` without looking ahead."""
    for at in range(POSITIONS):
        t.swapped[WINS, at] = t.shown[WINS, at] & ~t.goes_on[at]


@kernel
def deepen(depth: int, reach: int, t: Struct) -> None:
    """Let `swapped` see `depth` turns ahead, in the positions within `reach` turns of `AFTER`.

    Nobody can lose by force in their own turn. So an odd turn, which is the other's, brings only
    new losses, and an even turn only new wins.
    """
    side = depth % 2
    stops, before, now = t.stops[1 - side], t.swapped[1 - side], t.swapped[side]
    if reach >= FAR:
        _best_move(stops, before, t.goes_on, t.to_move[0])
        _turn(t.to_move[0], now)
        return
    for i in range(_WITHIN[reach]):
        at, best = _NEAR[i], 0
        for swap in range(9):
            best |= before[NEXT[at, swap]]
        now[at] = ~(stops[TURNED[at]] | best & t.goes_on[at])


@kernel
def forbid_passes(halves: int, t: Struct) -> None:
    """From here on nobody passes first on a hand below `halves`."""
    _hands_worth(halves, t)
    for at in range(POSITIONS):
        t.to_move[0, at] = t.holds[OWN[at]]
    for side in range(2):
        for at in range(POSITIONS):
            t.stops[side, at] &= t.to_move[0, at] | ~t.goes_on[at]


@inlined
def outcome_at(table: np.ndarray, at: int) -> int:
    return table[WINS, at] & ~UNDECIDED | table[SURVIVES, at] << GUESSES


@inlined
def flipped(outcome: int) -> int:
    """The same outcome as the other player sees it."""
    return ~(outcome << GUESSES | outcome >> GUESSES & ~UNDECIDED)


@inlined
def both(guesses: int) -> int:
    """A set of guesses, copied into both halves of an outcome."""
    return guesses & ~UNDECIDED | guesses << GUESSES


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
        t.holds[number] = above(t.worths[number], t.level)


@kernel
def _turn(theirs: np.ndarray, own: np.ndarray) -> None:
    """A player wins where the other does not survive, and survives where the other does not win."""
    for first in range(0, POSITIONS, 8):  # The compiler unrolls the inner loop, which is faster.
        for at in range(8):
            own[first + at] = ~theirs[TURNED[first + at]]


@kernel
def _best_move(
    stops: np.ndarray, swapped: np.ndarray, goes_on: np.ndarray, best: np.ndarray
) -> None:
    for choice in range(CHOICES):
        for other in range(HANDS):
            at, outcome = HANDS * choice + other, 0
            for swap in range(9):
                outcome |= swapped[np.uint64(SWAPS[choice, swap] + other)]
            best[at] = stops[at] | outcome & goes_on[at]
