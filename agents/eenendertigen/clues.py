"""What an Eenendertigen opponent's swaps say about a hand that they might hold.

A *clue* is the number of a row of the reader's weights. Each kind of clue combines a few small
facts, and has a row for every combination. Checkpoints depend on these numbers as on features.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.eenendertigen.belief import best_of
from kaartspel.agents.eenendertigen.hands import Trio, best_with, shape, worth
from kaartspel.envs.bits import count, has, lowest
from kaartspel.envs.eenendertigen.state import CARDS, POINTS, RANKS, THIRTY_ONE
from kaartspel.envs.jit import Struct, as_int, inlined, kernel
from kaartspel.envs.vectors import flagged, read_set

# How many values each small fact has.
_LAPS = 4  # The laps played: 0, 1, 2, or more.
_COUNTS = 4  # The opponent's known cards: 0 to 3.
_FEW = 3  # A count of cards: 0, 1, or more.
_VALUES = 5  # A card's points: 7 to 11.
_LIKENESSES = 4  # Whether two cards share their suit, and whether they share their rank.
_LINKS = 3  # What a card shares with any of some cards: nothing, only a rank, or a suit.
_LEVELS = 26  # A hand's worth in whole points: 7 to 32.
_FORMS = 6  # Whether a hand has one, two or three cards of a suit, and whether it has a pair.
_GAINS = 13  # What a swap would gain: 0 to 11 points, or enough to make 31.
_LOWEST = 7  # The points of the lowest card.

_SIZES = [
    # These four are about the round.
    _LAPS * 2 * _COUNTS,  # The lap, whether we dealt, and how many of their cards are known.
    _VALUES * _VALUES * _LIKENESSES,  # The card that they gave and the one that they took.
    _FEW**3,  # The given card beside our known cards and the rest of the pot.
    _FEW**3,  # The same for the taken card.
    # These seven are about the hand.
    _LEVELS,  # Its worth.
    _LEVELS,  # Its worth before the last swap.
    _LEVELS,  # Its worth one swap before that.
    _FORMS * _FORMS,  # Its form now and before the last swap.
    _GAINS,  # How far the last swap fell short of the best one.
    _GAINS,  # What the pot that they left would add to it.
    _GAINS,  # What the cards that they let us have would add to it.
    # These two are about each of its cards.
    _VALUES * _LIKENESSES**2 * _LINKS**2,  # The card beside the swap and the cards not wanted.
    _VALUES * _LINKS**3,  # The card beside both players' known cards and those given earlier.
]
_STARTS = np.cumsum([0, *_SIZES]).tolist()
_LAP, _SWAP, _GIVEN, _TAKEN = _STARTS[:4]
_WORTH, _BEFORE, _FIRST, _SHAPE, _SHORT, _LEFT, _OURS = _STARTS[4:11]
_CARD, _CARD_LINKS, CLUES = _STARTS[11:]
OF_ROUND, OF_HAND, OF_CARD = 4, 7, 2
# By card: the set of cards of its suit, and of its rank.
_SUIT = np.array([(1 << RANKS) - 1 << card - card % RANKS for card in range(CARDS)])
_RANK = np.array([0x01010101 << card % RANKS for card in range(CARDS)])
_GAVE_AWAY = 2  # The flag in the observation's `passed_on`.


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
    dropped = flagged(o.passed_on[seat], as_int(_GAVE_AWAY)) & ~known & ~(1 << given)
    ours = passed & read_set(o.hand), read_set(o.known[0])
    return Story(given, taken, known, left, dropped, *ours)


@kernel
def of_round(o: Struct, story: Story) -> tuple[int, int, int, int]:
    """The clues that are the same for every hand."""
    given, taken = story.given, story.taken
    lap = 2 * min(o.laps, _LAPS - 1) + (o.dealer == 0)
    return (
        _LAP + _COUNTS * lap + count(story.known),
        _SWAP + _LIKENESSES * (_VALUES * _value(given) + _value(taken)) + _likeness(given, taken),
        _GIVEN + _company(story, given),
        _TAKEN + _company(story, taken),
    )


@inlined
def of_hand(story: Story, hand: Trio) -> tuple[int, int, int, int, int, int, int]:
    """The clues about `hand` as a whole."""
    before = first = _undone(hand, story.taken, story.given)
    taken_earlier = story.known & ~(1 << story.taken)
    if taken_earlier != 0 and story.dropped != 0:
        first = _undone(before, lowest(taken_earlier), lowest(story.dropped))
    value = worth(hand)
    return (
        _WORTH + _level(value),
        _BEFORE + _level(worth(before)),
        _FIRST + _level(worth(first)),
        _SHAPE + _FORMS * _form(hand) + _form(before),
        _SHORT + _gain(best_of(before, story.left, best_with(before, story.taken)), value),
        _LEFT + _gain(best_of(hand, story.left | 1 << story.given, value), value),
        _OURS + _gain(best_of(hand, story.passed_to_us, value), value),
    )


@kernel
def of_card(story: Story, card: int) -> tuple[int, int]:
    """The clues about one card of a hand."""
    others, dropped = story.known & ~(1 << story.taken | 1 << card), _link(card, story.dropped)
    given = _LIKENESSES * _value(card) + _likeness(card, story.given)
    swap = _LIKENESSES * given + _likeness(card, story.taken)
    ours = _LINKS * _value(card) + _link(card, story.our_known)
    return (
        _CARD + _LINKS * (_LINKS * swap + _link(card, story.left)) + dropped,
        _CARD_LINKS + _LINKS * (_LINKS * ours + _link(card, others)) + dropped,
    )


@inlined
def _undone(hand: Trio, taken: int, given: int) -> Trio:
    """The hand as it was before a swap."""
    a, b, c = hand
    return given if a == taken else a, given if b == taken else b, given if c == taken else c


@inlined
def _value(card: int) -> int:
    return POINTS[card] - _LOWEST


@inlined
def _likeness(card: int, other: int) -> int:
    return 2 * has(_SUIT[card], other) + has(_RANK[card], other)


@inlined
def _link(card: int, cards: int) -> int:
    return 2 if cards & _SUIT[card] else cards & _RANK[card] != 0


@inlined
def _few(cards: int) -> int:
    return min(count(cards), _FEW - 1)


@inlined
def _company(story: Story, card: int) -> int:
    """Count our known cards of this suit and of this rank, and the suit's cards left in the pot."""
    ours = _FEW * _few(story.our_known & _SUIT[card]) + _few(story.our_known & _RANK[card])
    return _FEW * ours + _few(story.left & _SUIT[card])


@inlined
def _level(halves: int) -> int:
    return min((halves + 1) // 2 - _LOWEST, _LEVELS - 1)


@inlined
def _form(hand: Trio) -> int:
    suited, pairs = shape(hand)
    return 2 * min(suited, 2) + (pairs > 0)


@inlined
def _gain(best: int, value: int) -> int:
    return _GAINS - 1 if best >= THIRTY_ONE else min(max(best - value, 0) // 2, _GAINS - 2)
