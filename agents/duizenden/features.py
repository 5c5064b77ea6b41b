"""Duizenden positions and moves as numbers near the range -1 to 1.

`next_` is the player to the left, `others_` all opponents, `plan_` the outcome of laying all that
can be laid, `outs` unseen cards that would make a meld, and `_change` after the move minus before.
A move is `wasteful` if it passes up a way to win the match for certain in this turn.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.duizenden import finishing, hands, knowledge
from kaartspel.agents.duizenden.hands import BIT, QUEEN, Ends, Hand, copies, outs
from kaartspel.agents.duizenden.knowledge import PLAYED, STANDS_FOR, Knowledge
from kaartspel.agents.features.named import Features, named_floats
from kaartspel.envs.duizenden.actions import (
    ADD,
    CARD,
    DISCARD,
    JOKERS,
    KIND,
    MELD,
    SWAP,
    TAKE,
)
from kaartspel.envs.duizenden.spec import DUIZENDEN
from kaartspel.envs.duizenden.state import CLAIMING, DRAWING, MOST_CARDS, SEATS
from kaartspel.envs.engine.vectors import clear
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.layout import read_wide

POSITION = named_floats(
    """
    drawing claiming first_turn heads_up players one_pack laps deck_size last_deck reshuffled
    pile_size pile_size_log pile_points pile_queens pile_jokers
    hand_size hand_size_log hand_tiny hand_points jokers queens table_points open_ends
    unseen_jokers unseen_queens
    next_size next_size_log next_has_one next_has_two next_table_points others_fewest others_size
    margin_now
    plan_points plan_rest plan_rest_points plan_rest_queens plan_goes_out plan_jokerless_rest
    take_outs rest_outs pile_gain pile_rest_change
    next_known next_hidden next_jokers next_queens next_plan_points next_plan_rest next_pile_gain
    next_open_ends next_take_outs others_queens exposed_jokers
    total best_other_total lead to_go rounds_left odds odds_if_ended match_ends
""",
    finishing.POSITION,
)
MOVE = named_floats(
    """
    take meld add swap discard points jokers queen size_after leaves_one leaves_two leaves_three
    ends_round ending_margin
    partners card_outs fits_own fits_next queen_tie feed_chance stand_in_unseen stand_in_held
    ending_odds ending_gain
    plan_change plan_rest_change plan_goes_out plan_rest_queens jokerless_change
    take_outs take_outs_change known_outs_change rest_outs_change rest_pairs_change
    end_outs_change queen_outs_change pile_gain_change stand_in_known
    feeds_surely feed_stake next_pile_gain next_partners next_declined next_dropped_rank
    next_dropped_near unseen_partners twin_unseen bait pile_partners wasteful
""",
    finishing.MOVE,
)

LOG = np.log1p(np.arange(MOST_CARDS + 1)) / 2


class Outlook(NamedTuple):
    """How good a hand is."""

    plan: int
    rest: Hand
    rest_size: int
    jokerless: int  # Cards left after laying without jokers.
    take_outs: int
    known_outs: int  # Cards that others are known to hold and that would hand over the pile.
    rest_outs: int
    rest_pairs: int
    end_outs: int
    queen_outs: int
    pile_gain: int


@entry
def describe(
    observations: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    moves: np.ndarray,
) -> None:
    scratch = np.empty((2, SEATS))
    clear(positions)
    clear(moves)
    for i in range(len(observations)):
        o, p = observations[i], positions[i]
        if o.to_move != 0:
            continue
        k = knowledge.study(o)
        now = _outlook(k, k.hand, k.ends, k.pile)
        totals, if_ended = scratch[0, : o.players], scratch[1, : o.players]
        _table(o, k, p)
        _own_hand(o, k, now, p)
        _opponents(o, k, p)
        _match(o, k, totals, if_ended, p)
        for move in range(starts[i], starts[i + 1]):
            _move(o, k, now, actions[move], moves[move])
            if moves[move].ends_round:
                _ending(o, k, actions[move], if_ended, p, moves[move])
        legal = slice(starts[i], starts[i + 1])
        _missed_wins(o, k, actions[legal], moves[legal])


@kernel
def _outlook(k: Knowledge, hand: Hand, ends: Ends, pile: Hand) -> Outlook:
    natural = hands.lay_naturals(hand, ends)
    rest = hands.lay_jokers(natural, hands.fitting(ends) != 0 or natural.once != hand.once)
    plan = hands.points(hand) - hands.points(rest)
    takes = outs(hand.once) if hands.size(hand) >= 3 else 0
    queen_outs = 0
    if natural.once & QUEEN:
        wanted = outs(hand.once & (hands.partners(as_int(QUEEN)) | QUEEN)) & hands.partners(
            as_int(QUEEN)
        )
        queen_outs = copies(k.unseen, wanted)
    pile_gain = 0
    if pile.once:
        pile_gain = hands.plan(hands.plus(hand, pile), ends).points - plan
    return Outlook(
        plan,
        rest,
        hands.size(rest),
        hands.size(natural),
        copies(k.unseen, takes),
        copies(k.others_known, takes),
        copies(k.unseen, outs(natural.once)),
        copies(natural, hands.partners(natural.once)),
        copies(k.unseen, hands.fitting(ends)),
        queen_outs,
        pile_gain,
    )


@kernel
def _table(o: Struct, k: Knowledge, p: Struct) -> None:
    p.drawing, p.claiming, p.first_turn = o.phase == DRAWING, o.phase == CLAIMING, o.laps == 0
    p.heads_up, p.players, p.one_pack = o.players == 2, (o.players - 2) / 4, o.packs == 1
    p.laps, p.deck_size = LOG[min(o.laps, 40)], o.deck_size / 60
    p.last_deck = (o.reshuffles_left == 0) / (1 + o.deck_size / o.players)
    p.reshuffled = o.reshuffles_left < o.reshuffles
    pile_size = hands.size(k.pile)
    p.pile_size, p.pile_size_log = min(pile_size, 40) / 12, LOG[pile_size]
    p.pile_points = hands.points(k.pile) / 120
    p.pile_queens, p.pile_jokers = copies(k.pile, as_int(QUEEN)), k.pile.jokers
    p.unseen_jokers, p.unseen_queens = k.unseen.jokers / 4, copies(k.unseen, as_int(QUEEN)) / 2


@kernel
def _own_hand(o: Struct, k: Knowledge, now: Outlook, p: Struct) -> None:
    size = hands.size(k.hand)
    p.hand_size, p.hand_size_log, p.hand_tiny = size / 12, LOG[size] - 1, size <= 4
    p.hand_points, p.jokers = hands.points(k.hand) / 150, k.hand.jokers
    p.queens, p.table_points = copies(k.hand, as_int(QUEEN)), read_wide(o.table_points[0]) / 200
    p.open_ends, p.plan_points = now.end_outs / 10, now.plan / 100
    p.plan_rest, p.plan_rest_points = LOG[now.rest_size], hands.points(now.rest) / 100
    p.plan_rest_queens, p.plan_goes_out = copies(now.rest, as_int(QUEEN)), hands.goes_out(now.rest)
    p.plan_jokerless_rest = now.jokerless / 10
    p.take_outs, p.rest_outs = now.take_outs / 20, now.rest_outs / 12
    p.pile_gain = now.pile_gain / 60
    with_pile = hands.plan(hands.plus(k.hand, k.pile), k.ends).rest
    p.pile_rest_change = (hands.size(with_pile) - now.rest_size) / 5
    p.exposed_jokers = copies(k.unseen, hands.read_flag(o.stand_ins[0], 1)) / 2


@kernel
def _opponents(o: Struct, k: Knowledge, p: Struct) -> None:
    rival, known = k.rival, hands.size(k.rival.known)
    p.next_size, p.next_size_log = rival.size / 12, LOG[rival.size] - 1
    p.next_has_one, p.next_has_two = rival.size == 1, rival.size == 2
    p.next_table_points = read_wide(o.table_points[1]) / 200
    p.next_known, p.next_hidden = known / 8, (rival.size - known) / 8
    p.next_jokers, p.next_queens = rival.known.jokers, copies(rival.known, as_int(QUEEN))
    plan = hands.plan(rival.known, rival.ends)
    p.next_plan_points = plan.points / 60
    p.next_plan_rest = LOG[hands.size(plan.rest) + rival.size - known] - 1
    with_pile = hands.plan(hands.plus(rival.known, k.pile), rival.ends)
    p.next_pile_gain = (with_pile.points - plan.points) / 60
    p.next_open_ends = copies(k.unseen, hands.fitting(rival.ends)) / 10
    p.next_take_outs = copies(k.unseen, hands.takeable(rival.known, rival.ends, rival.size)) / 20
    p.others_queens = copies(k.others_known, as_int(QUEEN))
    fewest, cards = MOST_CARDS, 0
    for seat in range(1, o.players):
        fewest, cards = min(fewest, o.hand_sizes[seat]), cards + o.hand_sizes[seat]
    p.others_fewest, p.others_size = 2 / (1 + fewest), cards / (o.players - 1) / 12


@kernel
def _match(o: Struct, k: Knowledge, totals: np.ndarray, if_ended: np.ndarray, p: Struct) -> None:
    """Also fills `totals`, and `if_ended` with the totals to expect if the round ended now."""
    target, rounds_left = read_wide(o.target), knowledge.rounds_left(o)
    best_other = leader_if_ended = -np.inf
    margin = 0.0
    for seat in range(o.players):
        held = knowledge.expected_hand_points(o, k, seat) if seat else hands.points(k.hand)
        gain = read_wide(o.table_points[seat]) - held
        totals[seat] = read_wide(o.totals[seat])
        if_ended[seat] = totals[seat] + gain
        margin += -gain / (o.players - 1) if seat else gain
        best_other = max(best_other, totals[seat]) if seat else best_other
        leader_if_ended = max(leader_if_ended, if_ended[seat])
    p.margin_now = margin / 200
    p.total = max(totals[0] - target, -1200) / 500 + 1
    p.best_other_total = max(best_other - target, -1200) / 500 + 1
    p.lead = np.tanh((totals[0] - best_other) / 400)
    p.to_go = np.tanh((target - leader_if_ended) / 200)
    p.rounds_left = 1 / (1 + min(rounds_left, 10))
    p.odds = knowledge.log_odds(totals, target, rounds_left + 1) / 3
    p.odds_if_ended = knowledge.log_odds(if_ended, target, rounds_left) / 3
    p.match_ends = leader_if_ended >= target or rounds_left == 0


@kernel
def _move(o: Struct, k: Knowledge, now: Outlook, action: int, m: Struct) -> None:
    kind, cards = KIND[action], PLAYED[action]
    hand, ends = knowledge.hand_after(k, action), knowledge.ends_after(k.ends, action)
    size, points = hands.size(hand), knowledge.points_played(action)
    m.take, m.meld, m.add = kind == TAKE, kind == MELD, kind == ADD
    m.swap, m.discard = kind == SWAP, kind == DISCARD
    m.points, m.jokers, m.queen = min(points, 60) / 20, JOKERS[action], cards & QUEEN != 0
    m.size_after = LOG[size] - 1
    m.leaves_one, m.leaves_two, m.leaves_three = size == 1, size == 2, size == 3
    spent = kind == DISCARD and o.deck_size == 0 and o.reshuffles_left == 0
    m.ends_round = kind != TAKE and (size == 0 or hands.is_last_pair(hand) or spent)
    if cards:
        m.partners = copies(hand, hands.partners(cards)) / 3
        m.card_outs = copies(k.unseen, outs(k.hand.once) & ~outs(hand.once)) / 4
        m.fits_own = cards & hands.fitting(k.ends) != 0
        m.fits_next = cards & hands.fitting(k.rival.ends) != 0
        m.queen_tie = cards & hands.partners(as_int(QUEEN)) != 0
    if STANDS_FOR[action]:
        m.stand_in_unseen = copies(k.unseen, STANDS_FOR[action]) / 2
        m.stand_in_held = copies(hand, STANDS_FOR[action])
        m.stand_in_known = copies(k.others_known, STANDS_FOR[action])
    pile = Hand(0, 0, 0) if kind == TAKE else k.pile
    if kind == DISCARD:
        pile = hands.plus(pile, hands.single(CARD[action]))
        _discard(k, hand, pile, CARD[action], m)
    _changes(now, _outlook(k, hand, ends, pile), points * (kind in (MELD, ADD)), m)


@kernel
def _changes(now: Outlook, then: Outlook, laid: int, m: Struct) -> None:
    m.plan_change = _squash((then.plan + laid - now.plan) / 25)
    m.plan_rest_change = _squash((then.rest_size - now.rest_size) / 2)
    m.plan_goes_out, m.plan_rest_queens = hands.goes_out(then.rest), then.rest.once & QUEEN != 0
    m.jokerless_change = _squash((then.jokerless - now.jokerless) / 2)
    m.take_outs = then.take_outs / 20
    m.take_outs_change = _squash((then.take_outs - now.take_outs) / 4)
    m.known_outs_change = _squash((then.known_outs - now.known_outs) / 2)
    m.rest_outs_change = _squash((then.rest_outs - now.rest_outs) / 4)
    m.rest_pairs_change = _squash((then.rest_pairs - now.rest_pairs) / 2)
    m.end_outs_change = (then.end_outs - now.end_outs) / 3
    m.queen_outs_change = (then.queen_outs - now.queen_outs) / 3
    m.pile_gain_change = _squash((then.pile_gain - now.pile_gain) / 25)


@kernel
def _squash(x: float) -> float:
    return x / (1 + abs(x) / 4)


@kernel
def _discard(k: Knowledge, hand: Hand, pile: Hand, card: int, m: Struct) -> None:
    rival, bit = k.rival, BIT[card]
    m.feed_chance = knowledge.feed_probability(k, card)
    m.feeds_surely = m.feed_chance == 1
    m.feed_stake = m.feed_chance * LOG[hands.size(pile)]
    m.next_pile_gain = _squash(hands.plan(hands.plus(rival.known, pile), rival.ends).points / 60)
    m.next_partners = copies(rival.known, hands.partners(bit)) / 2
    m.next_declined = rival.declined & bit != 0
    passed = Hand(rival.discarded | rival.declined, rival.discarded, 0)
    m.next_dropped_rank = copies(passed, hands.same_rank(bit) | bit) / 2
    m.next_dropped_near = copies(passed, hands.adjacent(bit)) / 2
    m.unseen_partners = copies(k.unseen, hands.partners(bit)) / 10
    m.twin_unseen = copies(k.unseen, bit) - copies(hand, bit)
    m.bait = copies(k.unseen, hands.partners(bit) & outs(hand.once)) / 4
    m.pile_partners = copies(k.pile, hands.partners(bit)) / 2


@kernel
def _ending(
    o: Struct, k: Knowledge, action: int, if_ended: np.ndarray, p: Struct, m: Struct
) -> None:
    gain = knowledge.points_played(action) * (2 if KIND[action] in (MELD, ADD) else 1)
    if_ended[0] += gain
    odds = knowledge.log_odds(if_ended, read_wide(o.target), knowledge.rounds_left(o)) / 3
    if_ended[0] -= gain
    m.ending_margin, m.ending_odds, m.ending_gain = p.margin_now + gain / 200, odds, odds - p.odds


@kernel
def _missed_wins(o: Struct, k: Knowledge, actions: np.ndarray, moves: np.ndarray) -> None:
    needed = knowledge.points_to_win(o)
    if o.phase == DRAWING or hands.points(k.hand) + hands.JOKER_POINTS < needed:
        return
    can_win = False
    for move in range(len(actions)):
        wins = _gain_by_ending(o, k, actions[move], moves[move]) >= needed
        moves[move].wasteful, can_win = not wins, can_win or wins
    for m in moves:
        m.wasteful *= can_win


@kernel
def _gain_by_ending(o: Struct, k: Knowledge, action: int, m: Struct) -> float:
    """The points laid less those left, if the plan ends the round in this turn after `action`."""
    hand = knowledge.hand_after(k, action)
    laid = knowledge.points_played(action) * (KIND[action] in (MELD, ADD))
    if m.ends_round:
        return laid - hands.points(hand)
    plan = hands.plan(hand, knowledge.ends_after(k.ends, action))
    if m.discard or o.laps == 0 or not (hands.goes_out(plan.rest) or hands.pairs_off(plan.rest)):
        return -np.inf
    # A plan that lays everything has to give up a card for the discard.
    return laid + plan.points - (hands.points(plan.rest) or hands.JOKER_POINTS)


FEATURES = Features(DUIZENDEN, POSITION, MOVE, describe, finishing)
