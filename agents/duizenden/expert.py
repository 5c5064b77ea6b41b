"""A Duizenden player's rules of thumb, from their own seat's view.

A discard always scores below 0, so a meld or add is laid only if it scores above that.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.duizenden import deductions, hands
from kaartspel.agents.duizenden.deductions import PLAYED, STANDS_FOR, SeatKnowledge
from kaartspel.agents.duizenden.hands import BIT, QUEEN, Hand, HandPlan, copies, outs
from kaartspel.envs.duizenden.actions import CARD, DISCARD, DRAW, JOKERS, KIND, SWAP, TAKE
from kaartspel.envs.duizenden.state import CLAIMING, JOKER
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.layout import read_wide

HOLD_BACK = -10_000.0


class DuizendenStyle(NamedTuple):
    """Weights in points, or counts of cards. They were tuned by tournament, and are frozen."""

    pile_needed: float = 23.0  # What a pile must be worth to pass up a draw for it.
    pile_card: float = 1.5  # Each card in it, as material for later melds.
    joker_in_hand: float = 28.0  # What it costs to spend one before the end.
    hurry_below: float = 4.0  # Lay everything once an opponent has fewer cards than this.
    keep_cards: float = 10.0  # Until then, keep this many, to be able to take the pile.
    finish_margin: float = -80.0  # Go out only if the round's margin would be above this.
    an_out: float = 1.75  # Each unseen card that would make a meld.
    a_partner: float = 0.12  # Each unseen card that would make a pair.
    feeding: float = 8.5  # What it costs if a discard lets the next player take the pile.
    feeding_card: float = 2.7  # What that costs more for each card in the pile.
    dead_point: float = 0.02  # The cost of each point in hand that fits nowhere.
    dead_point_late: float = 0.16  # The same, once an opponent is nearly out.
    queen_partner: float = 11.0  # A card that could help to lay a queen of spades in hand.


STYLE = DuizendenStyle()


class Situation(NamedTuple):
    plan: HandPlan
    in_a_hurry: bool
    wants_out: bool  # Whether ending the round, with all laid that can be, would be welcome.


@entry
def score(
    observations: np.ndarray, actions: np.ndarray, starts: np.ndarray, scores: np.ndarray
) -> None:
    for i in range(len(observations)):
        o = observations[i]
        k = deductions.study(o)
        now = _situation(o, k)
        for move in range(starts[i], starts[i + 1]):
            scores[move] = _score(o, k, now, actions[move])


@kernel
def _situation(o: Struct, k: SeatKnowledge) -> Situation:
    plan = hands.plan(k.hand, k.ends)
    mine = read_wide(o.table_points[0]) + plan.points - hands.points(plan.rest)
    margin, best_other = 0.0, -np.inf
    in_a_hurry = o.reshuffles_left == 0 and o.deck_size < o.players
    for seat in range(1, o.players):
        theirs = read_wide(o.table_points[seat]) - deductions.expected_hand_points(o, k, seat)
        margin += (mine - theirs) / (o.players - 1)
        best_other = max(best_other, read_wide(o.totals[seat]) + theirs)
        in_a_hurry |= o.hand_sizes[seat] < STYLE.hurry_below
    total = read_wide(o.totals[0]) + mine
    is_decisive = max(total, best_other) >= read_wide(o.target) or deductions.rounds_left(o) == 0
    wants_out = total > best_other if is_decisive else margin > STYLE.finish_margin
    return Situation(plan, in_a_hurry, wants_out)


@kernel
def _score(o: Struct, k: SeatKnowledge, now: Situation, action: int) -> float:
    kind = KIND[action]
    if kind == DRAW:
        return STYLE.pile_needed
    if kind == TAKE:
        return _pile_worth(o, k, now)
    if kind == SWAP:
        return 5000.0 if BIT[CARD[action]] != QUEEN or now.plan.rest.once & QUEEN else HOLD_BACK
    if kind == DISCARD:
        return _discard(k, now, action) - 1000
    return _lay(o, k, now, action)


@kernel
def _pile_worth(o: Struct, k: SeatKnowledge, now: Situation) -> float:
    plan = hands.plan(hands.plus(k.hand, k.pile), k.ends)
    worth = plan.points - now.plan.points + STYLE.joker_in_hand * k.pile.jokers
    top = o.pile[0] - 1
    if top != JOKER and o.hand_sizes[0] > 1 and not outs(k.hand.once) & BIT[top]:
        worth -= STYLE.joker_in_hand
    if now.in_a_hurry:
        return worth + STYLE.pile_needed - hands.points(plan.rest) + hands.points(now.plan.rest)
    return worth + STYLE.pile_card * o.pile_size


@kernel
def _lay(o: Struct, k: SeatKnowledge, now: Situation, action: int) -> float:
    hand, points = deductions.hand_after(k, action), deductions.points_played(action)
    plan = hands.plan(hand, deductions.ends_after(k.ends, action))
    spoiled = now.plan.points - points - plan.points
    stealable = copies(k.unseen, STANDS_FOR[action]) + 5 * copies(
        k.others_known, STANDS_FOR[action]
    )
    worth = 1000.0 - 10 * spoiled - 10 * STYLE.joker_in_hand * JOKERS[action] - 5 * stealable
    if hands.is_last_pair(hand) or hands.size(hand) == 1:
        # A last pair must not cut short a turn that could lay more.
        if now.wants_out and plan.points <= points / 2:
            return worth
        return worth + HOLD_BACK if not now.wants_out else worth - 900
    is_finishing = now.wants_out and hands.goes_out(now.plan.rest) and o.laps > 0
    if o.phase == CLAIMING or now.in_a_hurry or is_finishing or PLAYED[action] & QUEEN:
        return worth
    has_time = JOKERS[action] > 0 or spoiled > 0 or hands.size(hand) < STYLE.keep_cards
    return HOLD_BACK if has_time else worth


@kernel
def _discard(k: SeatKnowledge, now: Situation, action: int) -> float:
    card, hand = CARD[action], deductions.hand_after(k, action)
    plan = hands.plan(hand, k.ends)
    worth = plan.points - now.plan.points - 100.0 * (card == JOKER)
    if hands.is_last_pair(hand):
        worth += 50 if now.wants_out else -50
    worth += _prospects(k, hand, plan.rest)
    worth -= hands.points(plan.rest) * (
        STYLE.dead_point_late if now.in_a_hurry else STYLE.dead_point
    )
    stake = STYLE.feeding + STYLE.feeding_card * hands.size(k.pile)
    if hands.partners(as_int(QUEEN)) & BIT[card] and k.rival.known.once & QUEEN:
        stake += 100
    return worth - deductions.feed_probability(k, card) * stake


@kernel
def _prospects(k: SeatKnowledge, hand: Hand, loose: Hand) -> float:
    """Counting cards: what could still come that this hand has a use for."""
    worth = STYLE.an_out * copies(k.unseen, outs(hand.once))
    worth += STYLE.a_partner * copies(k.unseen, hands.partners(loose.once))
    if loose.once & QUEEN:
        worth += STYLE.queen_partner * min(copies(hand, hands.partners(as_int(QUEEN))), 3)
    return worth
