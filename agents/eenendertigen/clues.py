"""What an Eenendertigen opponent's swaps say about a hand that they might hold.

A clue is a row of the reader's weights, so checkpoints depend on these numbers as on features.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.eenendertigen.belief import best_of
from kaartspel.agents.eenendertigen.hands import Trio, best_with, shape, worth
from kaartspel.envs.eenendertigen.state import CARDS, POINTS, RANKS, THIRTY_ONE
from kaartspel.envs.engine.bits import count, has, lowest
from kaartspel.envs.engine.vectors import flagged, read_set
from kaartspel.envs.jit import Struct, as_int, inlined, kernel

# Where each kind of clue starts: those of the round, of the hand, and of each of its cards.
_STARTS = np.cumsum([0, 32, 100, 27, 27, 26, 26, 26, 36, 13, 13, 13, 720, 135]).tolist()
_LAP, _SWAP, _GIVEN, _TAKEN, _WORTH, _BEFORE, _FIRST, _SHAPE, _SHORT, _LEFT, _OURS = _STARTS[:11]
_CARD, _TIES, CLUES = _STARTS[11:]
OF_ROUND, OF_HAND, OF_CARD = 4, 7, 2
_SUIT = np.array([255 << card - card % RANKS for card in range(CARDS)])
_RANK = np.array([0x01010101 << card % RANKS for card in range(CARDS)])


class Story(NamedTuple):
    """What everyone saw, up to the opponent's last swap."""

    given: int
    taken: int
    known: int
    left: int  # The two cards of the pot that this swap left alone.
    dropped: int  # What they gave before it.
    passed_to_us: int  # What they gave or left, and we now hold.
    our_known: int


@kernel
def has_swapped(o: Struct, seat: int) -> bool:
    return o.last_swaps[seat, 1] > 0


@kernel
def story_of(o: Struct, seat: int) -> Story:
    given, taken = o.last_swaps[seat, 0] - 1, o.last_swaps[seat, 1] - 1
    known, passed = read_set(o.known[seat]), read_set(o.passed_on[seat])
    left = passed & read_set(o.pot) & ~(1 << given)
    dropped = flagged(o.passed_on[seat], as_int(2)) & ~known & ~(1 << given)
    ours = passed & read_set(o.hand), read_set(o.known[0])
    return Story(given, taken, known, left, dropped, *ours)


@kernel
def of_round(o: Struct, story: Story) -> tuple[int, int, int, int]:
    given, taken, ours = story.given, story.taken, story.our_known
    return (
        _LAP + 4 * (2 * min(o.laps, 3) + (o.dealer == 0)) + count(story.known),
        _SWAP + 4 * (5 * (POINTS[given] - 7) + POINTS[taken] - 7) + _likeness(given, taken),
        _GIVEN + 3 * _ties(given, ours) + min(count(story.left & _SUIT[given]), 2),
        _TAKEN + 3 * _ties(taken, ours) + min(count(story.left & _SUIT[taken]), 2),
    )


@inlined
def of_hand(story: Story, hand: Trio) -> tuple[int, int, int, int, int, int, int]:
    before = first = _undone(hand, story.taken, story.given)
    taken_earlier = story.known & ~(1 << story.taken)
    if taken_earlier != 0 and story.dropped != 0:
        first = _undone(before, lowest(taken_earlier), lowest(story.dropped))
    value = worth(hand)
    return (
        _WORTH + _level(value),
        _BEFORE + _level(worth(before)),
        _FIRST + _level(worth(first)),
        _SHAPE + 6 * _form(hand) + _form(before),
        _SHORT + _gain(best_of(before, story.left, best_with(before, story.taken)), value),
        _LEFT + _gain(best_of(hand, story.left | 1 << story.given, value), value),
        _OURS + _gain(best_of(hand, story.passed_to_us, value), value),
    )


@kernel
def of_card(story: Story, card: int) -> tuple[int, int]:
    points, others = POINTS[card] - 7, story.known & ~(1 << story.taken | 1 << card)
    swap = 16 * points + 4 * _likeness(card, story.given) + _likeness(card, story.taken)
    ties = 9 * _tie(card, story.our_known) + 3 * _tie(card, others) + _tie(card, story.dropped)
    return (
        _CARD + 9 * swap + 3 * _tie(card, story.left) + _tie(card, story.dropped),
        _TIES + 27 * points + ties,
    )


@inlined
def _undone(hand: Trio, taken: int, given: int) -> Trio:
    a, b, c = hand
    return given if a == taken else a, given if b == taken else b, given if c == taken else c


@inlined
def _likeness(card: int, other: int) -> int:
    return 2 * has(_SUIT[card], other) + has(_RANK[card], other)


@inlined
def _tie(card: int, cards: int) -> int:
    return 2 if cards & _SUIT[card] else cards & _RANK[card] != 0


@inlined
def _ties(card: int, cards: int) -> int:
    return 3 * min(count(cards & _SUIT[card]), 2) + min(count(cards & _RANK[card]), 2)


@inlined
def _level(halves: int) -> int:
    return min((halves + 1) // 2 - 7, 25)


@inlined
def _form(hand: Trio) -> int:
    suited, pairs = shape(hand)
    return 2 * min(suited, 2) + (pairs > 0)


@inlined
def _gain(best: int, value: int) -> int:
    return 12 if best >= THIRTY_ONE else min(max(best - value, 0) // 2, 11)
