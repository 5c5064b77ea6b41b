"""Likely hands for an Eenendertigen opponent, by odds that were learned from self-play.

A hand's weight is the product of a factor for each of its `clues`. `benchmarks/fit_reader.py` fits
them. Checkpoints depend on them as on any feature, so new factors need new feature names.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import safetensors.numpy

from kaartspel.agents.eenendertigen import belief
from kaartspel.agents.eenendertigen.hands import Trio, best_with, replaced, shape, worth
from kaartspel.envs.bits import has
from kaartspel.envs.eenendertigen.state import LAST_LAP, POINTS, RANKS, THIRTY_ONE
from kaartspel.envs.jit import Struct, inlined, kernel
from kaartspel.envs.vectors import read_set

UNMOVED, SWAPPED, PASSED, PASSED_LATER, DONE = range(5)
STORIES = 5 * 3 * 2  # What the seat last did, in which lap, and one more fact.
# Where each kind of clue starts among those of a story.
_WORTH, _SHAPE, _GAIN, _SHORT, _LEFT, _EARLIER, _CARD, CLUES = np.cumsum(
    [0, 27, 8, 21, 12, 13, 13, 160]
).tolist()
FACTORS = np.exp(
    safetensors.numpy.load_file(Path(__file__).with_name("reader.safetensors"))["log_factors"]
)


class Story(NamedTuple):
    """What everyone saw a seat do."""

    crowded: int  # The story's number, with whether the table has over two players left,
    blocking: int  # and with whether the card taken suited our own known cards.
    known: int
    given: int
    taken: int
    left: int  # Cards in the pot that it passed up or gave.
    earlier: int  # Such cards that are now elsewhere.
    would_call: bool


@kernel
def story_of(o: Struct, seat: int) -> Story:
    given, taken = o.last_swaps[seat, 0] - 1, o.last_swaps[seat, 1] - 1
    known, passed, pot = read_set(o.known[seat]), read_set(o.passed_on[seat]), read_set(o.pot)
    if seat == o.passer:
        last = PASSED if taken < 0 else PASSED_LATER
    else:
        last = UNMOVED if taken < 0 and not passed else DONE if belief.is_done(o, seat) else SWAPPED
    rivals = 0
    for other in range(1, o.players):
        rivals += o.lives[other] > 0
    suits_us = taken >= 0 and read_set(o.known[0]) >> taken - taken % RANKS & 255 != 0
    number = 2 * (3 * last + min(o.laps, 2))
    would_call = last != UNMOVED and (o.phase != LAST_LAP or seat <= o.passer)
    lying = passed & pot, passed & ~pot & ~known
    return Story(number + (rivals > 1), number + suits_us, known, given, taken, *lying, would_call)


@inlined
def clues(story: Story, hand: Trio) -> tuple[int, ...]:
    """Places in `FACTORS`."""
    value, before = worth(hand), hand
    for slot in range(3):
        before = replaced(before, slot, story.given) if hand[slot] == story.taken else before
    best = worth(before)
    if has(story.known, story.taken & 63):
        others = story.left & ~(1 << story.given)
        best = belief.best_of(before, others, max(best, best_with(before, story.taken)))
    suited, pairs = shape(hand)
    own, aimed = CLUES * story.crowded, CLUES * story.blocking
    return (
        own + _WORTH + (26 if value == THIRTY_ONE - 1 else value // 2 - 7),
        own + _SHAPE + 2 * suited + (pairs > 0),
        aimed + _GAIN + min(max((value - worth(before)) // 2, -10), 10) + 10,
        aimed + _SHORT + min(max(best - value, 0) // 2, 11),
        own + _LEFT + _promise(hand, story.left, value),
        own + _EARLIER + _promise(hand, story.earlier, value),
        own + _CARD + _card(story, hand[0]),
        own + _CARD + _card(story, hand[1]),
        own + _CARD + _card(story, hand[2]),
    )


@inlined
def _promise(hand: Trio, cards: int, value: int) -> int:
    best = belief.best_of(hand, cards, value)
    return 12 if best >= THIRTY_ONE else min((best - value) // 2, 11)


@inlined
def _card(story: Story, card: int) -> int:
    clue = 2 * (POINTS[card] - 7) + has(story.known, card)
    for other in story.given, story.taken:
        clue = 4 * clue + 2 * (card >> 3 == other >> 3) + (other >= 0 and card & 7 == other & 7)
    return clue


@kernel
def guess(o: Struct, seat: int, unseen: int, factors: np.ndarray, w: Struct) -> None:
    """As `belief.guess`."""
    story, total = story_of(o, seat), 0.0
    size = belief.list_candidates(story.known, unseen, seat, w)
    for i in range(size):
        hand = belief.guessed(w.candidates, i)
        weight = 1e-9 if story.would_call and worth(hand) >= THIRTY_ONE else 1.0
        for clue in clues(story, hand):
            weight *= factors[np.uint64(clue)]
        total += weight
        w.running[i] = total
    belief.keep_guesses(w, size)
