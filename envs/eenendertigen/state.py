"""Eenendertigen's cards, their worth, its action numbers, and the fields of one game's state."""

import numpy as np

from kaartspel.envs.cards import Pack
from kaartspel.envs.jit import as_int, kernel
from kaartspel.envs.loops import shared_fields

PACK = Pack("789TJQKA")
RANKS = 8
ACE = 7
CARDS = 32
SEATS = 8
MOST_LIVES = 20
POINTS = np.array([7, 8, 9, 10, 10, 10, 10, 11] * 4)

# A swap is `FIRST_SWAP + 3 * hand slot + pot slot`; hand and pot are kept sorted by card number.
KEEP, SWITCH, PASS, VERBIED, SWAP_ALL, FIRST_SWAP = range(6)
ACTIONS = FIRST_SWAP + 9

# While BLIND, the dealer has yet to keep or switch, and the pot lies face down.
BLIND, SWAPPING, LAST_LAP, SHOWN = range(4)
PHASES = ("blind", "swap", "last_lap", "shown")
# How a round ended: after the last lap, by a call of verbied, or at the lap limit.
PASSED, FORBIDDEN, LAP_LIMIT = range(3)
ENDINGS = ("pass", "verbied", "lap_limit")
# What follows a call of verbied, by the house rule `after_31`.
SHOW, LAST_TURN, ALL_LOSE = range(3)
AFTER_31 = ("show", "last_turn", "all_lose")

STATE = np.dtype(
    [
        *shared_fields(SEATS, CARDS),
        ("highest_wins", np.bool_),
        ("always_wash", np.bool_),
        ("swap_all", np.bool_),
        ("wrong_pass", np.bool_),
        ("after_31", np.int8),
        ("last_chance", np.bool_),
        ("open_pot", np.bool_),
        ("starting_lives", np.int8),
        ("max_laps", np.int8),
        ("phase", np.int8),
        ("ending", np.int8),
        ("has_called", np.bool_),  # Whether the `passer` called verbied.
        ("spared", np.uint8),  # The seats that `last_chance` has kept in, with a bit for each.
        ("dealer", np.int64),
        ("passer", np.int64),  # Who started the last lap, or called verbied.
        ("laps", np.int8),
        ("pot", np.int8, (3,)),
        ("lives", np.int8, (SEATS,)),
        ("hand", np.int8, (SEATS, 3)),
        ("last_swap", np.int8, (SEATS, 2)),  # The cards given and taken.
        # These are sets of cards, with a bit for each.
        ("aside", np.uint32),  # Put aside as vuile was.
        ("known", np.uint32, (SEATS,)),  # What everyone saw a seat take, and it still holds.
        ("given", np.uint32, (SEATS,)),  # What a seat has put in the pot in this round.
        ("declined", np.uint32, (SEATS,)),  # What a seat has left in the pot in this round.
    ],
    align=True,
)


def _worths() -> np.ndarray:
    cards = np.indices((CARDS,) * 3)
    by_suit = [(POINTS[cards] * (cards // RANKS == suit)).sum(axis=0) for suit in range(4)]
    ranks = cards % RANKS
    three_alike = np.where(ranks[0] == ACE, 32, 30.5)
    return np.where((ranks == ranks[0]).all(axis=0), three_alike, np.max(by_suit, axis=0))


# Twice the worth of every three cards, which makes 30.5 a whole number.
HALVES = (2 * _worths()).astype(np.int8)
THIRTY_ONE = 62  # In halves too.


@kernel
def halves(cards: np.ndarray) -> int:
    """Twice the worth of a hand."""
    return as_int(HALVES[np.uint8(cards[0]), np.uint8(cards[1]), np.uint8(cards[2])])


@kernel
def as_set(cards: np.ndarray) -> int:
    """Three cards as the bits of one integer."""
    return 1 << cards[0] | 1 << cards[1] | 1 << cards[2]
