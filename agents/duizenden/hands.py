"""Judging Duizenden hands with bit tricks, fast enough to do for every legal move.

A set of cards here has 16 bits a suit, with the ace at both ends, so that shifting by one steps
along a run and rotating by 16 steps through a set.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.envs.bits import count
from kaartspel.envs.duizenden.state import JOKER, POINTS, QUEEN_OF_SPADES, RANKS
from kaartspel.envs.jit import as_int, inlined, kernel
from kaartspel.envs.vectors import flagged

_SUITS = 0x0001_0001_0001_0001
ALL = 0x3FFF * _SUITS
LOW_ACES, HIGH_ACES = _SUITS, _SUITS << RANKS
TENS = (0b1111 << 9) * _SUITS
BIT = np.array([1 << 16 * (card // RANKS) + card % RANKS for card in range(JOKER)] + [0])
BIT |= (BIT & LOW_ACES) << RANKS
QUEEN = int(BIT[QUEEN_OF_SPADES])
JOKER_POINTS = int(POINTS[JOKER])


class Hand(NamedTuple):
    once: int  # The cards of which there is at least one.
    twice: int  # The cards of which there are two.
    jokers: int


class Ends(NamedTuple):
    """The cards that fit a player's melds."""

    low: int
    high: int
    sets: int


class HandPlan(NamedTuple):
    """What laying as much as possible would put on the table, and what it would leave."""

    points: int
    rest: Hand


@kernel
def widen(cards: int) -> int:
    """Turn one of the engine's sets, with 13 bits a suit, into one with 16 and no joker."""
    wide = 0
    for suit in range(4):
        wide |= (cards >> RANKS * suit & (1 << RANKS) - 1) << 16 * suit
    return wide | (wide & LOW_ACES) << RANKS


@kernel
def read_hand(counts: np.ndarray) -> Hand:
    return Hand(read_flag(counts, as_int(3)), read_flag(counts, as_int(2)), as_int(counts[JOKER]))


@kernel
def read_flag(plane: np.ndarray, flag: int) -> int:
    return widen(flagged(plane, flag))


@kernel
def read_ends(plane: np.ndarray) -> Ends:
    low, high = read_flag(plane, as_int(1)) & ~HIGH_ACES, read_flag(plane, as_int(2)) & ~LOW_ACES
    return Ends(low, high, read_flag(plane, as_int(4)))


@kernel
def single(card: int) -> Hand:
    return Hand(BIT[card], 0, as_int(card == JOKER))


@kernel
def plus(hand: Hand, more: Hand) -> Hand:
    twice = hand.twice | more.twice | hand.once & more.once
    return Hand(hand.once | more.once, twice, hand.jokers + more.jokers)


@kernel
def minus(hand: Hand, cards: int, jokers: int) -> Hand:
    return Hand(hand.once & ~cards | hand.twice & cards, hand.twice & ~cards, hand.jokers - jokers)


@kernel
def copies(hand: Hand, cards: int) -> int:
    """How many of `cards` the hand holds, twins included."""
    cards &= ~HIGH_ACES
    return count(hand.once & cards) + count(hand.twice & cards)


@kernel
def size(hand: Hand) -> int:
    return copies(hand, as_int(ALL)) + hand.jokers


@kernel
def points_of(cards: int) -> int:
    cards &= ~HIGH_ACES
    plain = 5 * (count(cards) + count(cards & TENS)) + 15 * count(cards & LOW_ACES)
    return plain + 90 * (cards & QUEEN != 0)


@kernel
def points(hand: Hand) -> int:
    return points_of(hand.once) + points_of(hand.twice) + JOKER_POINTS * hand.jokers


@kernel
def both_aces(cards: int) -> int:
    """`cards` with each ace at both ends of its suit, if it is at either."""
    aces = (cards | cards >> RANKS) & LOW_ACES
    return cards | aces | aces << RANKS


@kernel
def fitting(ends: Ends) -> int:
    return both_aces(ends.low | ends.high) | ends.sets


@kernel
def _other_suits(cards: int) -> tuple[int, int, int]:
    return cards << 16 | cards >> 48, cards << 32 | cards >> 32, cards << 48 | cards >> 16


@kernel
def same_rank(cards: int) -> int:
    a, b, c = _other_suits(cards)
    return a | b | c


@kernel
def adjacent(cards: int) -> int:
    return both_aces((cards << 1 | cards >> 1) & ALL)


@kernel
def neighbours(cards: int) -> int:
    """The cards that can share a run of three with one of `cards`."""
    return both_aces((cards << 1 | cards >> 1 | cards << 2 | cards >> 2) & ALL)


@kernel
def partners(cards: int) -> int:
    """The cards that can share a meld of three with one of `cards`."""
    return same_rank(cards) | neighbours(cards)


@kernel
def _set_outs(cards: int) -> int:
    a, b, c = _other_suits(cards)
    return a & b | a & c | b & c


@kernel
def _run_outs(cards: int) -> int:
    above, below = cards << 1, cards >> 1
    return both_aces((above & below | above & above << 1 | below & below >> 1) & ALL)


@kernel
def outs(cards: int) -> int:
    """The cards that make a meld with two of `cards`."""
    return _set_outs(cards) | _run_outs(cards)


@kernel
def takeable(hand: Hand, ends: Ends, hand_size: int) -> int:
    """The top cards with which someone holding at least `hand` could take the pile."""
    if hand_size < 3:
        return fitting(ends) if hand_size == 1 else 0
    if hand.jokers:
        return partners(hand.once) if hand.jokers == 1 else ALL
    return outs(hand.once)


@inlined
def _lay_runs(hand: Hand, ends: Ends) -> Hand:
    cards = hand.once
    up, down = cards & ends.high, cards & ends.low
    while (up << 1 & ~up | down >> 1 & ~down) & cards:
        up, down = up | up << 1 & cards, down | down >> 1 & cards
    return minus(hand, cards & _run_outs(cards) | both_aces(up | down), 0)


@inlined
def _lay_sets(hand: Hand, ends: Ends) -> Hand:
    return minus(hand, hand.once & (_set_outs(hand.once) | ends.sets), 0)


@kernel
def _dearest(cards: int) -> int:
    """The one of `cards` that is worth the most points."""
    best = cards & QUEEN or cards & LOW_ACES or cards & TENS or cards
    return both_aces(best & -best)


@kernel
def lay_naturals(hand: Hand, ends: Ends) -> Hand:
    """What is left after laying without jokers: the better of runs first and sets first."""
    if not hand.once & (outs(hand.once) | fitting(ends)):
        return hand
    no_ends = Ends(0, 0, 0)
    runs_first = _lay_sets(_lay_runs(hand, ends), ends)
    sets_first = _lay_runs(_lay_sets(hand, ends), ends)
    is_better = runs_first != sets_first and points(sets_first) < points(runs_first)
    rest = sets_first if is_better else runs_first
    has_more = hand.twice and rest.once & outs(rest.once)
    return _lay_sets(_lay_runs(rest, no_ends), no_ends) if has_more else rest


@inlined
def lay_jokers(rest: Hand, has_meld: bool) -> Hand:
    """What is left after each joker has gone down with the dearest pair that it completes."""
    while rest.jokers:
        first = _dearest(rest.once & partners(rest.once))
        if not first:
            return Hand(rest.once, rest.twice, 0) if has_meld else rest
        rest, has_meld = minus(rest, first | _dearest(rest.once & partners(first)), 1), True
    return rest


@inlined
def plan(hand: Hand, ends: Ends) -> HandPlan:
    """A good way to lay the whole hand; not always the best one."""
    rest = lay_naturals(hand, ends)
    rest = lay_jokers(rest, fitting(ends) != 0 or rest.once != hand.once)
    return HandPlan(points(hand) - points(rest), rest)


@kernel
def is_last_pair(hand: Hand) -> bool:
    return size(hand) == 2 and (
        hand.jokers == 2 or hand.twice != 0 or hand.once & same_rank(hand.once) != 0
    )


@kernel
def goes_out(rest: Hand) -> bool:
    """Whether a turn that leaves `rest` before its discard ends the round."""
    return (size(rest) <= 1 and not rest.once & QUEEN) or is_last_pair(rest)


@kernel
def pairs_off(rest: Hand) -> bool:
    """Whether a discard can bring `rest` down to a last pair."""
    paired = rest.twice | rest.once & same_rank(rest.once)
    return size(rest) == 3 and paired != 0 and not rest.once & ~paired & QUEEN
