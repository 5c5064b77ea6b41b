"""The slow Duizenden features: about ending the round, and about the cards around a discard.

A *way out* is a series of moves that ends the round in this turn. It is found by exact search,
except that after `take` the meld of the top card is supposed to stand in nobody's way.
"""

import numpy as np

from kaartspel.agents.duizenden import deductions, hands, ways_out
from kaartspel.agents.duizenden.deductions import SeatKnowledge
from kaartspel.agents.duizenden.hands import BIT, LOW_ACES, QUEEN, TENS, Ends, Hand, copies, outs
from kaartspel.agents.duizenden.ways_out import BUDGET, NO_WAY, STACK, Turn
from kaartspel.envs.duizenden.actions import ADD, CARD, DISCARD, DRAW, KIND, MELD, SWAP
from kaartspel.envs.duizenden.state import DRAWING, QUEEN_OF_SPADES, SEATS
from kaartspel.envs.jit import FALSE, Struct, as_int, entry, kernel
from kaartspel.envs.layout import read_wide

POSITION = {
    "way_out": "Whether you have a way out.",
    "way_out_margin": "Your expected margin after the best way out.",
    "way_out_odds": "Your rough log-odds of winning the match after it.",
    "way_out_gain": "How much those log-odds are above the present ones.",
    "way_out_loses": "Whether the best way out would probably lose the match.",
    "finish_outs": "Roughly the share of unseen cards that give you a way out next turn.",
    "rest_has_pair": "Whether your rest has two cards of one rank.",
    "has_meld": "Whether you have a meld that can be extended.",
    "next_has_meld": "Whether the next player has a meld that can be extended.",
    "next_passed": "The different cards that the next player has left on the pile.",
    "next_share": "The chance that a given unseen card is in the next player's hand.",
    "pile_plan": "The points that could be laid from the pile alone.",
}
MOVE = {
    "way_out": "Whether the move is the start of a way out.",
    "way_out_loss": "The points by which its way out falls short of the best one.",
    "way_out_gain": "The position's `way_out_gain`, if the move starts a way out.",
    "way_out_forgone": "Whether there is a way out, and the move gives it up.",
    "way_out_forgone_gain": "The position's `way_out_gain`, if the move gives that up.",
    "way_out_wasted": "Whether it gives up a way out that would not lose the match.",
    "finish_outs": "The position's `finish_outs` after the move.",
    "finish_outs_change": "The change in `finish_outs`.",
    "rest_has_pair": "Whether your rest after it has two cards of one rank.",
    "rest_points_change": "The change in the points of your rest.",
    "outs_points_change": "The change in the points of your rest's outs.",
    "rest_one": "Whether your rest after it is one card or none.",
    "rest_two": "Whether your rest after it is two cards.",
    "rest_three": "Whether your rest after it is three cards.",
    "dear_rest": "The tens, court cards and aces in your rest after it.",
    "own_adjacent": "Your cards that lie beside the discard in its suit.",
    "own_same_rank": "Your cards of the discard's rank in other suits.",
    "own_twin": "Whether you hold another copy of the discard.",
    "live_pairs": "The unseen cards beside it or of its rank that could still meld with it.",
    "near_top": "The top four cards of the pile that are beside it or of its rank.",
    "next_left_near": "The cards within two steps of it that the next player left.",
    "next_left_twice": "Whether they left both a card of its rank and one beside it.",
}
# With more cards, or if the search needs more steps, a position counts as having no way out.
LARGEST_HAND, STEPS_A_POSITION = 24, 40_000


@entry
def describe(
    observations: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Call this after the fast features have been written, as it reads some of them."""
    stack, totals = np.empty(STACK, np.int64), np.empty(SEATS)
    gains = np.empty(len(actions), np.int64)
    for i in range(len(observations)):
        o, p, legal = observations[i], positions[i], slice(starts[i], starts[i + 1])
        if o.to_move == 0:
            k = deductions.study(o)
            _prospects(o, k, actions[legal], p, moves[legal])
            best = _gains(o, k, actions[legal], moves[legal], stack, gains[legal])
            if best != NO_WAY:
                _ways_out(o, k, best, gains[legal], totals[: o.players], p, moves[legal])


@kernel
def _gains(
    o: Struct,
    k: SeatKnowledge,
    actions: np.ndarray,
    moves: np.ndarray,
    stack: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Fill in what the best way out through each move gains, and give the best of all."""
    swaps, best = 0, NO_WAY
    for seat in range(1, o.players):
        swaps |= hands.read_flag(o.stand_ins[seat], as_int(1))
    is_last = o.deck_size == 0 and o.reshuffles_left == 0
    turn = Turn(k.hand, k.ends, swaps, o.drawn == QUEEN_OF_SPADES + 1, is_last, FALSE)
    stack[BUDGET] = STEPS_A_POSITION
    if o.laps == 0 or hands.size(k.hand) + o.pile_size * (o.phase == DRAWING) > LARGEST_HAND:
        return NO_WAY
    if o.phase != DRAWING and ways_out.best_gain(turn, stack) == NO_WAY:
        return NO_WAY
    for move in range(len(actions)):
        gains[move] = _gain(k, turn, actions[move], moves[move].ends_round > 0, stack)
        best = max(best, gains[move])
    return best if stack[BUDGET] > 0 else NO_WAY


@kernel
def _gain(k: SeatKnowledge, turn: Turn, action: int, ends_round: bool, stack: np.ndarray) -> int:
    kind, hand = KIND[action], deductions.hand_after(k, action)
    laid, swaps = deductions.points_played(action) * (kind in (MELD, ADD)), turn.swaps
    if kind == SWAP:
        laid = hands.JOKER_POINTS - deductions.points_played(action)
        swaps &= ~BIT[CARD[action]]
    if kind == DRAW or (kind == DISCARD and not ends_round):
        return NO_WAY
    if ends_round:
        return laid - hands.points(hand)
    ends = deductions.ends_after(k.ends, action)
    rest = ways_out.best_gain(
        Turn(hand, ends, swaps, turn.drew_queen, turn.is_last, turn.twin_melds), stack
    )
    return NO_WAY if rest == NO_WAY else laid + rest


@kernel
def _ways_out(
    o: Struct,
    k: SeatKnowledge,
    best: int,
    gains: np.ndarray,
    totals: np.ndarray,
    p: Struct,
    moves: np.ndarray,
) -> None:
    for seat in range(o.players):
        held = deductions.expected_hand_points(o, k, seat) if seat else -best
        totals[seat] = read_wide(o.totals[seat]) + read_wide(o.table_points[seat]) - held
    odds = deductions.log_odds(totals, read_wide(o.target), deductions.rounds_left(o)) / 3
    p.way_out, p.way_out_odds, p.way_out_gain = 1, odds, odds - p.odds
    p.way_out_margin = p.margin_now + (hands.points(k.hand) + best) / 200
    p.way_out_loses = odds < 0 and _ends_match(o, totals)
    for move in range(len(moves)):
        m, loss = moves[move], (best - gains[move]) / 10
        if gains[move] == NO_WAY:
            m.way_out_forgone, m.way_out_forgone_gain = 1, 2 * np.tanh(2 * p.way_out_gain)
            m.way_out_wasted = not p.way_out_loses
        else:
            m.way_out, m.way_out_gain = 1, 2 * np.tanh(2 * p.way_out_gain)
            m.way_out_loss = loss / (1 + loss / 3)


@kernel
def _ends_match(o: Struct, totals: np.ndarray) -> bool:
    ends = deductions.rounds_left(o) == 0
    for total in totals:
        ends = ends or total >= read_wide(o.target)
    return ends


@kernel
def _prospects(
    o: Struct, k: SeatKnowledge, actions: np.ndarray, p: Struct, moves: np.ndarray
) -> None:
    rest = hands.plan(k.hand, k.ends).rest
    p.finish_outs, p.rest_has_pair = _finish_outs(k, k.hand, k.ends, rest), _has_pair(rest)
    p.has_meld, p.next_has_meld = hands.fitting(k.ends) != 0, hands.fitting(k.rival.ends) != 0
    p.next_passed = copies(Hand(k.rival.declined, 0, 0), k.rival.declined) / 10
    p.next_share, p.pile_plan = 3 * k.rival.share, hands.plan(k.pile, Ends(0, 0, 0)).points / 100
    outs_points = _outs_points(k, rest)
    for move in range(len(actions)):
        m, action = moves[move], actions[move]
        hand, ends = deductions.hand_after(k, action), deductions.ends_after(k.ends, action)
        then = hands.plan(hand, ends).rest
        size, m.finish_outs = hands.size(then), _finish_outs(k, hand, ends, then)
        m.finish_outs_change, m.rest_has_pair = m.finish_outs - p.finish_outs, _has_pair(then)
        m.rest_points_change = min(max(hands.points(then) - hands.points(rest), -40), 40) / 15
        m.outs_points_change = min(max(_outs_points(k, then) - outs_points, -150), 150) / 50
        m.rest_one, m.rest_two, m.rest_three = size <= 1, size == 2, size == 3
        m.dear_rest = copies(then, LOW_ACES | TENS) / 4
        if KIND[action] == DISCARD:
            _around(o, k, hand, BIT[CARD[action]], m)


@kernel
def _has_pair(rest: Hand) -> bool:
    return rest.twice | rest.once & hands.same_rank(rest.once) != 0


@kernel
def _finish_outs(k: SeatKnowledge, hand: Hand, ends: Ends, rest: Hand) -> float:
    """The root of the share of unseen cards that would leave one card or a pair of `rest`."""
    size, has_pair = hands.size(rest), _has_pair(rest)
    if size > 5:
        return 0.0
    fits = hands.fitting(ends) | outs(hand.once) & ~hand.once & ~outs(rest.once)
    pairs_up, completes = rest.once | hands.same_rank(rest.once), outs(rest.once)
    if size == 0 or (size == 2 and has_pair):
        cards = hands.ALL
    elif size <= 2:
        cards = pairs_up | completes | fits * (size == 1)
    else:
        cards = completes * (size == 3 or has_pair) | fits * (size == 3 and has_pair)
    jokers = k.unseen.jokers * (cards != 0)
    return np.sqrt(4 * (copies(k.unseen, cards) + jokers) / max(hands.size(k.unseen), 1))


@kernel
def _outs_points(k: SeatKnowledge, rest: Hand) -> int:
    cards = outs(rest.once) & ~QUEEN
    return hands.points_of(k.unseen.once & cards) + hands.points_of(k.unseen.twice & cards)


@kernel
def _around(o: Struct, k: SeatKnowledge, hand: Hand, card: int, m: Struct) -> None:
    """Describe the cards near a discard relative to it, so that one lesson serves all cards."""
    beside, alike = hands.adjacent(card), hands.same_rank(card)
    m.own_adjacent, m.own_same_rank = copies(hand, beside), copies(hand, alike)
    m.own_twin = hand.once & card != 0
    live = k.unseen.once | k.rival.known.once
    m.live_pairs = copies(k.unseen, outs(live | card) & (beside | alike)) / 6
    for depth in range(min(o.pile_size, 4)):
        m.near_top += (BIT[o.pile[depth] - 1] & (beside | alike | card) != 0) / (1 + depth / 2)
    left = Hand(k.rival.declined, 0, 0)
    m.next_left_near = copies(left, hands.neighbours(card)) / 2
    m.next_left_twice = copies(left, alike) > 0 and copies(left, beside) > 0
