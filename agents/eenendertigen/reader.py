"""Likely hands for the one opponent left in Eenendertigen, by the weights of an agent's reader."""

import numpy as np

from kaartspel.agents.eenendertigen import belief, clues
from kaartspel.agents.eenendertigen.belief import SCRATCH
from kaartspel.agents.eenendertigen.clues import CLUES, OF_CARD, OF_HAND, OF_ROUND, Story
from kaartspel.agents.eenendertigen.hands import Trio, worth
from kaartspel.agents.named_features import Reader
from kaartspel.envs.bits import count
from kaartspel.envs.eenendertigen.state import CARDS, SWAPPING, THIRTY_ONE
from kaartspel.envs.jit import Struct, as_int, entry, inlined, kernel

WIDTH = 32  # The units of the reader's hidden layer.
DECOYS = 15  # The false hands among which it learns to pick out the true one.
# The shape of the scratch that has summed clues: a row for each card, the round and the hand.
SUMS = CARDS + 2, WIDTH
_ROUND, _HAND = CARDS, CARDS + 1


@kernel
def is_duel(o: Struct) -> bool:
    """Whether two players are left, neither has passed, and the observer is to move."""
    players = 0
    for seat in range(o.players):
        players += o.lives[seat] > 0
    return players == 2 and o.phase == SWAPPING and o.to_move == 0


@kernel
def guess(o: Struct, weights: np.ndarray, sums: np.ndarray, w: Struct) -> None:
    """Fill `w.guesses`. Without weights, or before the opponent has swapped, a formula does it."""
    seat, unseen = belief.next_seat(o), belief.unseen_cards(o)
    if not len(weights) or not clues.has_swapped(o, seat):
        belief.guess(o, seat, unseen, w)
        return
    story = clues.story_of(o, seat)
    _sum_shared(o, story, weights, sums)
    size, top, total = belief.list_candidates(story.known, unseen, seat, w), -np.inf, 0.0
    for i in range(size):
        w.running[i] = _log_odds(story, belief.guessed(w.candidates, i), weights, sums)
        top = max(top, w.running[i])
    for i in range(size):
        w.running[i] = total = total + np.exp(np.float32(w.running[i] - top))
    belief.keep_guesses(w, size)


@kernel
def _sum_shared(o: Struct, story: Story, weights: np.ndarray, sums: np.ndarray) -> None:
    a, b, c, d = clues.of_round(o, story)
    for i in range(WIDTH):
        sums[_ROUND, i] = weights[a, i] + weights[b, i] + weights[c, i] + weights[d, i]
    for card in range(CARDS):
        a, b = clues.of_card(story, card)
        for i in range(WIDTH):
            sums[card, i] = weights[a, i] + weights[b, i]


@inlined
def _log_odds(story: Story, hand: Trio, weights: np.ndarray, sums: np.ndarray) -> float:
    if worth(hand) >= THIRTY_ONE:
        return -1e30  # They would have called verbied.
    (a, b, c, d, e, f, g), (x, y, z) = clues.of_hand(story, hand), hand
    for i in range(WIDTH):
        unit = sums[_ROUND, i] + sums[x, i] + sums[y, i] + sums[z, i] + weights[a, i]
        unit += weights[b, i] + weights[c, i] + weights[d, i]
        unit += weights[e, i] + weights[f, i] + weights[g, i]
        sums[_HAND, i] = max(unit, np.float32(0)) * weights[CLUES, i]
    odds = np.float32(0)
    for i in range(WIDTH):
        odds += sums[_HAND, i]
    return float(odds)


@entry
def lineups(
    observations: np.ndarray,
    states: np.ndarray,
    rows: np.ndarray,
    uniforms: np.ndarray,
    out: np.ndarray,
) -> None:
    """For training, write the clues of the opponent's true hand and then of the decoys."""
    scratch = np.empty(1, SCRATCH)
    for i in range(len(rows)):
        o, s, w = observations[i], states[rows[i]], scratch[0]
        seat, out[i, 0, 0] = belief.next_seat(o), -1
        if not is_duel(o) or not clues.has_swapped(o, seat):
            continue
        story, held = clues.story_of(o, seat), s.hand[(s.to_move + seat) % s.players]
        if count(story.known) < 3:
            size = belief.list_candidates(story.known, belief.unseen_cards(o), seat, w)
            _write(o, story, (as_int(held[0]), as_int(held[1]), as_int(held[2])), out[i, 0])
            for decoy in range(DECOYS):  # Evenly spread, from a random start.
                place = min(int((decoy + uniforms[i]) / DECOYS * size), size - 1)
                _write(o, story, belief.guessed(w.candidates, place), out[i, 1 + decoy])


@kernel
def _write(o: Struct, story: Story, hand: Trio, out: np.ndarray) -> None:
    cards = clues.of_card(story, hand[0]) + clues.of_card(story, hand[1])
    every = clues.of_round(o, story) + clues.of_hand(story, hand) + cards
    for i, clue in enumerate(every + clues.of_card(story, hand[2])):
        out[i] = clue


READER = Reader((CLUES + 1, WIDTH), (1 + DECOYS, OF_ROUND + OF_HAND + 3 * OF_CARD), lineups)
