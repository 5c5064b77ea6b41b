"""Each seat's chance of winning a match of Eenendertigen, from the lives and who deals.

It supposes that all play equally well. The figures here were measured in the self-play of `expert`
and the champion, where a seat does worse the later it moves, and so the dealer does worst.
"""

import itertools

import numpy as np

from kaartspel.envs.eenendertigen.state import MOST_LIVES, SEATS
from kaartspel.envs.jit import Struct, entry, kernel

# Between two players, the dealer alone loses this share of the rounds, and both lose this one.
DEALER_LOSES, BOTH_LOSE = 0.49, 0.1
# At a larger table, dealing is as bad as this chance of having one life fewer.
DEALERS_RISK = 0.09
# Ties and the turning deal make losses more regular than pure chance would, by this factor.
REGULARITY = 1.2
# When the highest hand wins, the first to move wins this much more often for each later place.
EDGE_A_PLACE = 0.19
MOMENTS = 32


def _duels() -> np.ndarray:
    """By the dealer's lives and the other's: the exact chance that the dealer wins the match."""
    wins = np.zeros((MOST_LIVES + 1, MOST_LIVES + 1))
    wins[1:, 0] = 1
    # A tie between two last lives costs nothing, and is played again with the other dealing.
    wins[1, 1] = (1 - DEALER_LOSES) / (1 + BOTH_LOSE)
    for own, other in sorted(itertools.product(range(1, MOST_LIVES + 1), repeat=2), key=sum)[1:]:
        wins[own, other] = 1 - (  # The other player deals next, so these are their chances.
            DEALER_LOSES * wins[other, own - 1]
            + BOTH_LOSE * wins[other - 1, own - 1]
            + (1 - DEALER_LOSES - BOTH_LOSE) * wins[other - 1, own]
        )
    return wins


def _drop_outs() -> np.ndarray:
    """By lives and moment: the chance of dropping out then, if lives are lost at a steady rate.

    The time that this takes has a gamma distribution. The moments are evenly spaced in its square
    root, in which all these distributions are about equally wide, and all lie below 7.
    """
    roots = (np.arange(MOMENTS) + 0.5) * 7 / MOMENTS
    shapes = REGULARITY * np.arange(1, MOST_LIVES + 1)[:, None]
    density = roots ** (2 * shapes - 1) * np.exp(-(roots**2))
    return np.vstack([np.eye(1, MOMENTS), density / density.sum(axis=1, keepdims=True)])


DUELS, OUT_AT = _duels(), _drop_outs()
OUT_BY = OUT_AT.cumsum(axis=1) - OUT_AT / 2  # Up to the middle of each moment.


@entry
def win_chances(states: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`, by row and seat, for rounds that have just been dealt. No card is looked at."""
    order, weights = np.empty(SEATS, np.int64), np.empty(SEATS)
    for i in range(len(rows)):
        s, chances = states[rows[i]], out[i]
        seats = order[: list_seats(s, order)]
        chances[:] = 0
        if s.is_over:
            for seat in seats:
                chances[seat] = s.payoffs[seat]
        elif s.highest_wins:
            for place, seat in enumerate(seats):
                chances[seat] = 1 / (1 + EDGE_A_PLACE * place)
        elif len(seats) == 2:
            chances[seats[1]] = DUELS[s.lives[seats[1]], s.lives[seats[0]]]
            chances[seats[0]] = 1 - chances[seats[1]]
        else:
            _last_out(s, seats, weights, chances)
        chances /= chances.sum()


@kernel
def list_seats(s: Struct, seats: np.ndarray) -> int:
    """List those who are still in as they will move, with the dealer last, and give how many."""
    size = 0
    for place in range(1, s.players + 1):
        seat = (s.dealer + place) % s.players
        if s.lives[seat]:
            seats[size], size = seat, size + 1
    return size


@kernel
def _last_out(s: Struct, seats: np.ndarray, weights: np.ndarray, chances: np.ndarray) -> None:
    """Sum each seat's chance of dropping out at a moment when all the others already have."""
    for moment in range(MOMENTS - 1, -1, -1):
        all_out = 1.0
        for place, seat in enumerate(seats):
            lives, risk = s.lives[seat], DEALERS_RISK * (place / (len(seats) - 1)) ** 2
            at = (1 - risk) * OUT_AT[lives, moment] + risk * OUT_AT[lives - 1, moment]
            by = (1 - risk) * OUT_BY[lives, moment] + risk * OUT_BY[lives - 1, moment]
            weights[place], all_out = at / by, all_out * by
        for place, seat in enumerate(seats):
            chances[seat] += weights[place] * all_out
        if all_out < 1e-6:  # The match cannot be over this early.
            return
