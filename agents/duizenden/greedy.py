"""The fixed Duizenden baseline: take whenever allowed, lay everything, discard the loosest card."""

import numpy as np

from kaartspel.envs.duizenden.actions import (
    ADD,
    CARD,
    DISCARD,
    FIRST_MELD,
    JOKERS,
    KIND,
    MELD,
    SWAP,
    TAKE,
    TRIO_CARDS,
    TRIO_COUNT,
    TRIOS,
    TRIOS_WITH,
)
from kaartspel.envs.duizenden.state import JOKER, POINTS
from kaartspel.envs.jit import entry, kernel
from kaartspel.envs.vectors import read_set

# Moves by their kind and their number of jokers, with the most wanted first.
_ORDER = [(TAKE, 0), (SWAP, 0), (MELD, 0), (ADD, 0), (MELD, 1), (MELD, 2), (ADD, 1), (MELD, 3)]
_PRIORITY = np.zeros(len(KIND), np.int64)
for _rank, (_kind, _jokers) in enumerate(reversed(_ORDER), 1):
    _PRIORITY[(_kind == KIND) & (_jokers == JOKERS)] = 1000 * _rank
_PRIORITY[FIRST_MELD : FIRST_MELD + 8 * len(TRIOS) : 8] += POINTS[TRIOS].sum(axis=1)


@entry
def score(
    observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, scores: np.ndarray
) -> None:
    for i in range(len(observations)):
        hand = read_set(observations[i].hand)
        for move in range(starts[i], starts[i + 1]):
            action = actions[move]
            is_discard = KIND[action] == DISCARD
            scores[move] = _discard_score(hand, CARD[action]) if is_discard else _PRIORITY[action]


@kernel
def _discard_score(hand: int, card: int) -> int:
    if card == JOKER:
        return -10_000
    trios = 0
    for trio in TRIOS_WITH[card, : TRIO_COUNT[card]]:
        trios += TRIO_CARDS[trio] & hand & ~(1 << card) != 0
    return POINTS[card] - 1000 * trios
