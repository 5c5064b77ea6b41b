"""How likely it is that a Duizenden opponent holds a hand, given what they discarded and left.

Players keep the cards that belong together, so a real hand is far better than a random one. The
weights here come from a logistic regression that tells the true hands of the champion and of
`expert` from random ones, at tables of two and four. `benchmarks/beliefs.py` fits them.
"""

import numpy as np

from kaartspel.agents.duizenden import hands
from kaartspel.agents.duizenden.hands import HIGH_ACES, widen
from kaartspel.agents.duizenden.oracle import ends_of
from kaartspel.envs.bits import count
from kaartspel.envs.jit import Struct, entry, kernel

LATE = 8  # From this turn of their own on, a player's hand changes no more in character.
# What one card of each kind adds to a hand's log-odds: early in the round, and late.
WEIGHTS = {
    "held, with another of its rank": (0.00, 0.13),
    "held, and part of a meld": (-0.23, 0.26),
    "held, and fits no other card": (-0.23, -0.84),
    "held twice": (-0.58, -0.77),
    "held, and fits an own meld": (-1.23, -0.81),
    "held, and could win a joker": (-0.29, -1.29),
    "held, with the rank of a discard": (-1.41, -0.77),
    "held, and near a discard in its suit": (-1.09, -0.55),
    "left on the pile, though it made a meld": (-0.76, -0.52),
    "still to be had, and would make a meld": (0.03, 0.49),
}
KINDS = len(WEIGHTS)


def plausibility(observations: np.ndarray, states: np.ndarray) -> np.ndarray:
    """A weight for each of the mover's worlds."""
    log_odds = np.einsum("wkt,kt->w", clues(states), [*WEIGHTS.values()])
    return np.exp(log_odds - log_odds.max())


@entry
def clues(states: np.ndarray) -> np.ndarray:
    """By world and kind, the cards of the mover's opponents, shared out over early and late."""
    found = np.zeros((len(states), KINDS, 2), np.float32)
    for world in range(len(states)):
        s = states[world]
        for back in range(1, min(s.players, s.turns + 1)):  # Only those who have had a turn.
            late = min(((s.turns - back) // s.players + 1) / LATE, 1)
            for kind, cards in enumerate(_cards(s, (s.to_move - back) % s.players)):
                found[world, kind, 0] += count(cards & ~HIGH_ACES) * (1 - late)
                found[world, kind, 1] += count(cards & ~HIGH_ACES) * late
    return found


@kernel
def _cards(s: Struct, seat: int) -> tuple[int, ...]:
    """The cards of each kind in `WEIGHTS`."""
    hand, discarded, stand_ins = hands.read_hand(s.hand[seat]), widen(s.discarded[seat]), 0
    held, outs = hand.once, hands.outs(hand.once)
    for other in range(s.players):
        stand_ins |= s.stand_ins[other] * (other != seat)
    return (
        held & hands.same_rank(held),
        held & outs,
        held & ~hands.partners(held),
        hand.twice,
        held & hands.fitting(ends_of(s, seat)),
        held & widen(stand_ins),
        held & hands.same_rank(discarded),
        held & hands.neighbours(discarded),
        widen(s.declined[seat]) & outs,
        outs & ~held & ~hands.read_hand(s.melded).once,
    )
