"""What a Duizenden player can work out from their own observation. Kernels call it `k`."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.duizenden import hands
from kaartspel.agents.duizenden.hands import ALL, BIT, HIGH_ACES, LOW_ACES, Ends, Hand
from kaartspel.envs.duizenden import actions
from kaartspel.envs.duizenden.actions import ADD, CARD, JOKERS, KIND, SWAP, TAKE, TRIOS
from kaartspel.envs.duizenden.state import CARDS, CLAIMING, JOKER, POINTS, RANKS
from kaartspel.envs.jit import Struct, as_int, kernel
from kaartspel.envs.layout import read_wide

# Rough figures of heads-up play: what the leader gains in a round, and the lead that is worth one
# unit of log-odds over one round. Stored networks learned with them, so they must not change;
# `chances.py` has the better estimate.
POINTS_A_ROUND = 150
SPREAD_A_ROUND = 100
CHEAPEST = int(POINTS.min())


def _effect(action: int) -> tuple[int, ...]:
    """The real cards played, the cards jokers stand for, and the ends opened: low, high, set."""
    real = sum(int(BIT[card]) for card in range(JOKER) if actions.REAL[action] >> card & 1)
    if KIND[action] == actions.MELD:
        trio = (action - actions.FIRST_MELD) // 8
        named = int(BIT[TRIOS[trio]].sum())
        low = int(BIT[CARD[action]]) & ~HIGH_ACES
        rank = int(BIT[CARD[action] % RANKS :: RANKS].sum())
        opened = (
            (low >> 1 & ALL, low << 3 & ALL, 0) if trio < actions.RUNS else (0, 0, rank ^ named)
        )
        return real, named ^ real, *opened
    if KIND[action] == ADD:
        named, end = int(BIT[CARD[action]]), actions.END[action]
        low = (named & ~HIGH_ACES) >> 1 & ALL if end == actions.LOW else 0
        high = (named & ~LOW_ACES) << 1 & ALL if end == actions.HIGH else 0
        return real, named ^ real, low, high, 0
    return real, 0, 0, 0, 0


PLAYED, STANDS_FOR, OPENS_LOW, OPENS_HIGH, OPENS_SET = np.ascontiguousarray(
    np.array([_effect(action) for action in range(actions.ACTIONS)]).T
)
# By card: the two other cards of each three-card meld that it is in.
PAIRS = np.zeros((CARDS, 6, 2), np.int64)
for _card in range(JOKER):
    _trios = TRIOS[actions.TRIOS_WITH[_card, : actions.TRIO_COUNT[_card]]]
    PAIRS[_card, : len(_trios)] = BIT[_trios[_trios != _card].reshape(-1, 2)]


class Rival(NamedTuple):
    """The next player, who gets the first chance at a discard."""

    size: int
    known: Hand
    ends: Ends
    discarded: int
    declined: int
    share: float  # The chance that a given unseen card is in their hand.


class SeatKnowledge(NamedTuple):
    hand: Hand  # With the pile, once that has been claimed.
    ends: Ends
    pile: Hand
    unseen: Hand
    others_known: Hand
    unseen_points: float  # Of an average unseen card.
    rival: Rival


@kernel
def study(o: Struct) -> SeatKnowledge:
    hand, pile, others = hands.read_hand(o.hand), Hand(0, 0, 0), Hand(0, 0, 0)
    for i in range(o.pile_size):
        pile = hands.plus(pile, hands.single(o.pile[i] - 1))
    known = hands.read_hand(o.known[1])
    for seat in range(1, o.players):
        others = hands.plus(others, known if seat == 1 else hands.read_hand(o.known[seat]))
    seen = hands.plus(hands.plus(hand, pile), hands.plus(others, hands.read_hand(o.melded)))
    if o.packs == 2:
        unseen = Hand(ALL & ~seen.twice, ALL & ~seen.once, 4 - seen.jokers)
    else:
        unseen = Hand(ALL & ~seen.once, 0, 2 - seen.jokers)
    unseen_size = max(hands.size(unseen), 1)
    rival = Rival(
        as_int(o.hand_sizes[1]),
        known,
        hands.read_ends(o.ends[1]),
        hands.read_flag(o.passed_on[1], as_int(2)),
        hands.read_flag(o.passed_on[1], as_int(1)),
        (o.hand_sizes[1] - hands.size(known)) / unseen_size,
    )
    if o.phase == CLAIMING:
        hand, pile = hands.plus(hand, pile), Hand(0, 0, 0)
    average = hands.points(unseen) / unseen_size
    return SeatKnowledge(hand, hands.read_ends(o.ends[0]), pile, unseen, others, average, rival)


@kernel
def hand_after(k: SeatKnowledge, action: int) -> Hand:
    if KIND[action] == TAKE:
        return hands.plus(k.hand, k.pile)
    return hands.minus(k.hand, PLAYED[action], JOKERS[action] - (KIND[action] == SWAP))


@kernel
def ends_after(ends: Ends, action: int) -> Ends:
    used = BIT[CARD[action]] if KIND[action] == ADD else 0
    end = actions.END[action]
    return Ends(
        ends.low & ~(used * (end == actions.LOW)) | OPENS_LOW[action],
        ends.high & ~(used * (end == actions.HIGH)) | OPENS_HIGH[action],
        ends.sets & ~(used * (end == actions.SET)) | OPENS_SET[action],
    )


@kernel
def points_played(action: int) -> int:
    return hands.points_of(PLAYED[action]) + hands.JOKER_POINTS * JOKERS[action]


@kernel
def _held_probability(k: SeatKnowledge, card: int) -> float:
    """The chance that the next player holds `card`, which is given as a set of one."""
    if k.rival.known.once & card:
        return 1.0
    # Few players throw away a card that they have a use for, or keep its twin.
    share = k.rival.share * (0.4 if k.rival.discarded & card else 1.0)
    once, twice = k.unseen.once & card != 0, k.unseen.twice & card != 0
    return share * once + share * (1 - share) * twice


@kernel
def feed_probability(k: SeatKnowledge, card: int) -> float:
    """The chance that discarding `card` lets the next player take the pile."""
    rival = k.rival
    if card == JOKER:
        return 1.0 * (rival.size != 2)
    if hands.takeable(rival.known, rival.ends, rival.size) & BIT[card]:
        return 1.0
    if rival.size < 3:
        return 0.0
    safe = 1.0
    for pair in range(6):
        safe *= 1 - _held_probability(k, PAIRS[card, pair, 0]) * _held_probability(
            k, PAIRS[card, pair, 1]
        )
    return 1 - safe


@kernel
def expected_hand_points(o: Struct, k: SeatKnowledge, seat: int) -> float:
    known = k.rival.known if seat == 1 else hands.read_hand(o.known[seat])
    return hands.points(known) + k.unseen_points * (o.hand_sizes[seat] - hands.size(known))


@kernel
def _spread(leader: float, target: int, rounds_left: int) -> float:
    """The lead in points that is worth one unit of log-odds, with the leader this far along."""
    if leader >= target or rounds_left <= 0:
        return 15.0
    return SPREAD_A_ROUND * np.sqrt(min((target - leader) / POINTS_A_ROUND + 0.6, rounds_left))


@kernel
def log_odds(totals: np.ndarray, target: int, rounds_left: int) -> float:
    """Roughly the log-odds that the first of `totals` wins the match."""
    leader = totals[0]
    for total in totals:
        leader = max(leader, total)
    scale, others = _spread(leader, target, rounds_left), 1e-9
    for total in totals[1:]:
        others += np.exp((total - leader) / scale)
    return min(max((totals[0] - leader) / scale - np.log(others), -6.0), 6.0)


@kernel
def rounds_left(o: Struct) -> int:
    """The most rounds that can follow this one."""
    return read_wide(o.max_rounds) - read_wide(o.round)


@kernel
def points_to_win(o: Struct) -> int:
    """The points that ending the round now must gain to win the match, whatever others hold."""
    total = read_wide(o.target) if rounds_left(o) else -(2**31)
    for seat in range(1, o.players):
        known = hands.read_hand(o.known[seat])
        held = hands.points(known) + CHEAPEST * (o.hand_sizes[seat] - hands.size(known))
        total = max(total, read_wide(o.totals[seat]) + read_wide(o.table_points[seat]) - held + 1)
    return total - read_wide(o.totals[0]) - read_wide(o.table_points[0])
