"""An Eenendertigen player's rules of thumb, from their own seat's view."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.eenendertigen import belief
from kaartspel.agents.eenendertigen.belief import GUESSES, SCRATCH
from kaartspel.agents.eenendertigen.hands import (
    Trio,
    after,
    best_from,
    best_with,
    read_slots,
    worth,
)
from kaartspel.envs.bits import count, lowest
from kaartspel.envs.eenendertigen.state import BLIND, LAST_LAP, PASS, SWAP_ALL, THIRTY_ONE
from kaartspel.envs.jit import Struct, entry, kernel


class EenendertigenStyle(NamedTuple):
    """Weights in points. They were tuned by tournament, and are frozen."""

    first_pass: float = 20.0  # The hand to pass on in the first lap, heads-up.
    later_pass: float = 26.5  # What that hand rises towards as the laps go by.
    haste: float = 0.65  # How fast it rises.
    more_players: float = -1.0  # Added for each doubling of the opponents, as only the last loses.
    must_be_best: float = 2.2  # Added in its place when only the highest hand wins.
    small_gain: float = 0.3  # With a hand to pass on, swap only for more than this.
    prospects: float = 0.6  # The weight of the average gain from an unseen card.
    pot_prospects: float = 0.3  # The weight of the gain that is left lying in the pot.
    helping: float = 0.4  # The cost of each point that the next player can expect from the pot.
    leaving_31: float = 10.0  # The cost of leaving the next player a 31.


STYLE = EenendertigenStyle()


@entry
def score(
    observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, scores: np.ndarray
) -> None:
    scratch = np.empty(1, SCRATCH)
    for i in range(len(observations)):
        o, unseen = observations[i], belief.unseen_cards(observations[i])
        if o.phase != BLIND:
            belief.guess(o, belief.next_seat(o), unseen, scratch[0])
        for move in range(starts[i], starts[i + 1]):
            scores[move] = 0 if o.phase == BLIND else _score(o, actions[move], unseen, scratch[0])


@kernel
def _score(o: Struct, action: int, unseen: int, w: Struct) -> float:
    hand, pot = after(read_slots(o.hand_slots), read_slots(o.pot_slots), action)
    points = worth(hand) / 2
    if worth(hand) >= THIRTY_ONE:
        return 100 + points
    if o.phase == LAST_LAP:
        is_last = belief.is_done(o, belief.next_seat(o))
        return points if is_last else points - 0.1 * _gift(pot, w.guesses)
    value = points - _gift(pot, w.guesses)
    if action in (PASS, SWAP_ALL):
        return value + STYLE.small_gain if points >= _enough(o) else -100.0
    left_lying = (best_from(hand, pot) - worth(hand)) / 2
    return value + STYLE.prospects * _average_gain(hand, unseen) + STYLE.pot_prospects * left_lying


@kernel
def _enough(o: Struct) -> float:
    """The hand to pass on: the later it is, the better the others will have become."""
    rivals = 0
    for seat in range(1, o.players):
        rivals += o.lives[seat] > 0
    moves = STYLE.haste * (o.laps + 0.5 * (o.dealer == 0))
    enough = STYLE.later_pass + (STYLE.first_pass - STYLE.later_pass) / (1 + moves)
    return enough + np.log2(rivals) * (STYLE.must_be_best if o.highest_wins else STYLE.more_players)


@kernel
def _gift(pot: Trio, guesses: np.ndarray) -> float:
    """What leaving `pot` costs, given the hands that the next player is likely to hold."""
    cost = 0.0
    for i in range(GUESSES):
        theirs = belief.guessed(guesses, i)
        best = best_from(theirs, pot)
        cost += STYLE.helping * (best - worth(theirs)) / 2 + STYLE.leaving_31 * (best >= THIRTY_ONE)
    return cost / GUESSES


@kernel
def _average_gain(hand: Trio, unseen: int) -> float:
    gain, cards = 0, unseen
    while cards:
        gain += max(best_with(hand, lowest(cards)) - worth(hand), 0)
        cards &= cards - 1
    return gain / 2 / max(count(unseen), 1)
