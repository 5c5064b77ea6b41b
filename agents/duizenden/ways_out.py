"""Whether a Duizenden turn can end the round, and for how many points, by exact search.

It ends with a discard that empties the hand, with a last pair, or with a discard that leaves one.
So the search sets those cards aside, and tries to lay all the others. A *cover* is a meld or an add
that lays a given card, and *room* counts the places in melds where a spare joker can go.
"""

import itertools
from typing import NamedTuple

import numpy as np

from kaartspel.agents.duizenden import hands
from kaartspel.agents.duizenden.hands import BIT, HIGH_ACES, JOKER_POINTS, QUEEN, Ends, Hand, copies
from kaartspel.envs.bits import count, lowest
from kaartspel.envs.duizenden.state import JOKER, MOST_CARDS, RANKS
from kaartspel.envs.jit import as_int, kernel

NO_WAY = -10_000
_NO_CARD = -1
# A step of the search holds the hand, the ends, the room, the points that stay in hand, the card to
# be covered, and the next cover to try.
_ONCE, _TWICE, _JOKERS, _LOW, _HIGH, _SETS, _ROOM, _LEFT, _CARD, _TRY = range(10)
# `STACK` is the shape of the int64 array that the search works in. Its entry `BUDGET` counts the
# steps that are left, because a hand of fifty cards can be laid in more ways than we can try.
STACK, BUDGET = (MOST_CARDS + 2, 10), (MOST_CARDS + 1, 0)
STEPS_AN_ENDING = 2000  # The most steps for one choice of what to set aside.


class Turn(NamedTuple):
    hand: Hand
    ends: Ends
    swaps: int  # The cards that would win a joker.
    drew_queen: bool
    is_last: bool  # The deck is spent, so any discard ends the round.
    # Whether to suppose that every end and swap can be used twice. With two packs two melds may
    # want the same card, which a set of cards cannot show.
    twin_melds: bool


def _covers(card: int) -> list[tuple[int, int, int, int, int]]:
    """The ways to lay `card`: all their cards, the low, high or set end used, and the room made.

    Runs of over five cards and adds of over two are left out, as they can be cut into these.
    """
    suit, rank = divmod(card, RANKS)
    line = [1 << 16 * suit + slot for slot in range(RANKS + 1)]
    covers = [(int(BIT[card]), 0, 0, int(BIT[card]), -1)]
    for length, low in itertools.product(range(1, 6), range(RANKS + 1)):
        slots = range(low, low + length)
        if slots.stop <= len(line) and rank in (slot % RANKS for slot in slots):
            cards = sum(int(BIT[suit * RANKS + slot % RANKS]) for slot in slots)
            adds = [(cards, line[slots[-1]], 0, 0, 0), (cards, 0, line[low], 0, 0)]
            covers += adds if length < 3 else [(cards, 0, 0, 0, 2)]
    for size in 3, 4:
        sets = (it for it in itertools.combinations(range(rank, JOKER, RANKS), size) if card in it)
        covers += [(int(BIT[list(cards)].sum()), 0, 0, 0, 4 - size) for cards in sets]
    return covers


# The covers of each card, by the place of its lowest bit. A row of zeros ends the list, and stands
# for leaving the card in hand.
_COVERS = np.zeros((64, 24, 5), np.int64)
for _card in range(JOKER):
    _COVERS[16 * (_card // RANKS) + _card % RANKS, : len(_covers(_card))] = _covers(_card)


@kernel
def best_gain(turn: Turn, stack: np.ndarray) -> int:
    """The most points that ending the round in this turn gains, or `NO_WAY`.

    That is the points laid, less those left in hand and those that swaps add to the others' melds.
    It ignores the order of the moves, so in real play a last pair may end the round a card sooner.
    """
    hand, best = turn.hand, NO_WAY
    swappable = hand.once & turn.swaps & ~HIGH_ACES
    first = swappable
    while True:  # Try every subset of the swaps, and within it every subset of their second copies.
        twins = second = first & hand.twice * turn.twin_melds
        while True:
            jokers = count(first) + count(second)
            given = hands.points_of(first) + hands.points_of(second) - JOKER_POINTS * jokers
            after = hands.minus(hand, hands.both_aces(first), -jokers)
            after = hands.minus(after, hands.both_aces(second), as_int(0))
            best = max(best, _best_ending(turn, after, best + given, stack) - given)
            if second == 0 or stack[BUDGET] <= 0:
                break
            second = (second - 1) & twins
        if first == 0 or stack[BUDGET] <= 0:
            return best
        first = (first - 1) & swappable


@kernel
def _best_ending(turn: Turn, hand: Hand, best: int, stack: np.ndarray) -> int:
    """Try each last pair to keep, and none. Give the highest gain, or `best` if that is more."""
    if not turn.is_last and _is_hopeless(hand, turn.ends):
        return best
    best = _best_discard(turn, hand, as_int(0), best, stack)
    if hand.jokers >= 2:
        best = _best_discard(
            turn, hands.minus(hand, as_int(0), as_int(2)), 2 * JOKER_POINTS, best, stack
        )
    firsts = hand.once & (hand.twice | hands.same_rank(hand.once)) & ~HIGH_ACES
    while firsts and stack[BUDGET] > 0:
        first, firsts = hands.both_aces(firsts & -firsts), firsts & (firsts - 1)
        rest = hands.minus(hand, first, as_int(0))
        seconds = rest.once & (first | hands.same_rank(first) & firsts) & ~HIGH_ACES
        while seconds:
            second, seconds = hands.both_aces(seconds & -seconds), seconds & (seconds - 1)
            kept = hands.points_of(first) + hands.points_of(second)
            best = _best_discard(turn, hands.minus(rest, second, as_int(0)), kept, best, stack)
    return best


@kernel
def _best_discard(turn: Turn, hand: Hand, kept: int, best: int, stack: np.ndarray) -> int:
    """Try each discard. If a last pair worth `kept` has been set aside, also try none."""
    doomed = 0  # Cards that cannot be laid at all.
    if not turn.is_last and hand.jokers < 2:
        doomed = _lone(hand, turn.ends) if hand.jokers else _stuck(hand, turn.ends)
    if hands.points(hand) - kept <= best or copies(hand, doomed) > 1:
        return best
    if kept and not doomed:
        best = _gain(turn, hand, kept, best, stack)
    cards = doomed or hand.once & ~HIGH_ACES
    if not turn.drew_queen or (kept and not turn.is_last):
        cards &= ~QUEEN
    while cards:
        cheapest = cards & ~(hands.TENS | hands.LOW_ACES) or cards
        card = hands.both_aces(cheapest & -cheapest)
        best = _gain(turn, hands.minus(hand, card, as_int(0)), kept, best, stack)
        cards &= ~card
    if hand.jokers and not doomed:
        best = _gain(turn, hands.minus(hand, as_int(0), as_int(1)), kept, best, stack)
    return best


@kernel
def _gain(turn: Turn, hand: Hand, kept: int, best: int, stack: np.ndarray) -> int:
    """The gain from laying `hand`, or `best`. Cards may stay in hand only in the last turn."""
    most = hands.points(hand) - kept
    if most <= best or stack[BUDGET] <= 0:
        return best
    limit = (most - best + 1) // 2 if turn.is_last else 1
    left = _least_left(turn, hand, limit, stack)
    return most - 2 * left if left < limit else best


@kernel
def _least_left(turn: Turn, hand: Hand, limit: int, stack: np.ndarray) -> int:
    """The fewest points that laying `hand` can leave, or `limit` if that is no more."""
    ends, depth, steps = turn.ends, 0, 1
    room = count(ends.sets & ~HIGH_ACES) + 2 * (ends.low | ends.high != 0)
    _push(stack[0], hand, ends, room, as_int(0), limit)
    while depth >= 0 and limit > 0 and steps < STEPS_AN_ENDING:
        step, steps = stack[depth], steps + 1
        hand = Hand(step[_ONCE], step[_TWICE], step[_JOKERS])
        ends, left = Ends(step[_LOW], step[_HIGH], step[_SETS]), step[_LEFT]
        if hand.once == 0:
            spare = max(hand.jokers - step[_ROOM], 0) if hand.jokers < 3 else 0
            limit, depth = min(limit, left + JOKER_POINTS * spare), depth - 1
        elif step[_CARD] == _NO_CARD or left >= limit:
            depth -= 1
        else:
            cards, low, high, sets, room = _next_cover(step, hand, ends)
            if cards == 0:
                cards, step[_CARD] = hands.both_aces(1 << step[_CARD]), _NO_CARD
                left += hands.points_of(cards)
            if not turn.twin_melds:
                ends = Ends(ends.low & ~low, ends.high & ~high, ends.sets & ~sets)
            hand = hands.minus(hand, cards, count(cards & ~hand.once & ~HIGH_ACES))
            if left < limit:
                depth += 1
                _push(stack[depth], hand, ends, step[_ROOM] + room, left, limit)
    stack[BUDGET] -= steps
    return limit


@kernel
def _next_cover(step: np.ndarray, hand: Hand, ends: Ends) -> tuple[int, int, int, int, int]:
    while True:
        cover = _COVERS[step[_CARD], step[_TRY]]
        step[_TRY] += 1
        is_open = cover[1] & ~ends.low | cover[2] & ~ends.high | cover[3] & ~ends.sets == 0
        if is_open and count(cover[0] & ~hand.once & ~HIGH_ACES) <= hand.jokers:
            return cover[0], cover[1], cover[2], cover[3], cover[4]


@kernel
def _push(step: np.ndarray, hand: Hand, ends: Ends, room: int, left: int, limit: int) -> None:
    """Start a step with the hardest card, so that a search that must fail does so early."""
    step[_ONCE], step[_TWICE], step[_JOKERS] = hand
    step[_LOW], step[_HIGH], step[_SETS] = ends
    step[_ROOM], step[_LEFT], step[_TRY] = room, left, 0
    lone, stuck = _lone(hand, ends), _stuck(hand, ends)
    step[_CARD] = lowest(lone or stuck or hand.once)
    beyond_help = max(copies(hand, lone) - hand.jokers // 2, count(stuck) - 4 * hand.jokers, 0)
    if left + 5 * beyond_help >= limit:
        step[_CARD] = _NO_CARD


@kernel
def _lone(hand: Hand, ends: Ends) -> int:
    """The cards that need two jokers."""
    near = hands.fitting(ends) | hands.both_aces((ends.low >> 1 | ends.high << 1) & hands.ALL)
    return hand.once & ~hands.partners(hand.once) & ~near & ~HIGH_ACES


@kernel
def _stuck(hand: Hand, ends: Ends) -> int:
    """The cards that need a joker."""
    next_in_line = (ends.low & hand.once) >> 1 | (ends.high & hand.once) << 1
    fitting = hands.fitting(ends) | hands.both_aces(next_in_line & hands.ALL)
    return hand.once & ~hands.outs(hand.once) & ~fitting & ~HIGH_ACES


@kernel
def _is_hopeless(hand: Hand, ends: Ends) -> bool:
    """Whether too many cards need a joker, whichever discard and last pair are set aside."""
    too_lone = count(_lone(hand, ends) & ~hand.twice) > 1 + hand.jokers // 2
    return too_lone or count(_stuck(hand, ends)) > 3 + 4 * hand.jokers
