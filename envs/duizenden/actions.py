"""Duizenden's action numbers, and tables that say what each one does."""

import itertools

import numpy as np

from kaartspel.envs.duizenden.state import CARDS, JOKER, RANKS

DRAW, TAKE, MELD, ADD, SWAP, DISCARD = range(6)
LOW, HIGH, SET = range(3)
END_NAMES = ("low", "high", "set")

# A *trio* is one of the 100 three-card melds, with its cards in the order that they are printed.
# The runs come first, by suit, and then the sets, by rank.
_RUNS = [
    [suit * RANKS + slot % RANKS for slot in range(low, low + 3)]
    for suit in range(4)
    for low in range(RANKS - 1)
]
_SETS = [
    [suit * RANKS + rank for suit in suits]
    for rank in range(RANKS)
    for suits in itertools.combinations(range(4), 3)
]
TRIOS = np.array(_RUNS + _SETS)
TRIO_CARDS = (1 << TRIOS).sum(axis=1)  # Each trio as a set of cards.
RUNS = len(_RUNS)
# A card is in up to six trios. A shorter list is repeated, to fill its row of `TRIOS_WITH`.
_WITH = [np.flatnonzero(np.any(card == TRIOS, axis=1)).tolist() for card in range(JOKER)]
TRIO_COUNT = np.array([len(trios) for trios in _WITH])
TRIOS_WITH = np.array([(trios + trios)[:6] for trios in _WITH])
# By card, the runs that it is in, with a bit for each trio.
RUNS_WITH = np.array([sum(1 << trio for trio in trios if trio < RUNS) for trios in _WITH])

# A meld is `FIRST_MELD + 8 * trio + pattern`; bit i of the pattern makes card i a joker.
FIRST_MELD = 2
# An add is `FIRST_ADD + 52 * (3 * is_joker + end) + card`.
FIRST_ADD = FIRST_MELD + 8 * len(TRIOS)
FIRST_SWAP = FIRST_ADD + 6 * JOKER
FIRST_DISCARD = FIRST_SWAP + JOKER
ACTIONS = FIRST_DISCARD + CARDS


def _rows() -> list[tuple[int, int, int, int, int]]:
    rows = [(DRAW, 0, 0, 0, 0), (TAKE, 0, 0, 0, 0)]
    for trio, pattern in itertools.product(TRIOS.tolist(), range(8)):
        real = sum(1 << card for i, card in enumerate(trio) if not pattern >> i & 1)
        rows.append((MELD, trio[0], 0, real, pattern.bit_count()))
    for joker, end, card in itertools.product(range(2), range(3), range(JOKER)):
        rows.append((ADD, card, end, 0 if joker else 1 << card, joker))
    rows += [(SWAP, card, 0, 1 << card, 0) for card in range(JOKER)]
    rows += [(DISCARD, card, 0, 1 << card, 0) for card in range(JOKER)]
    return [*rows, (DISCARD, JOKER, 0, 0, 1)]


# By action: its kind, the card it names, an add's end, and the real cards and jokers that it plays.
KIND, CARD, END, REAL, JOKERS = np.ascontiguousarray(np.array(_rows()).T)
