"""Duizenden positions and moves as numbers, scaled to lie near the range -1 to 1.

The *next player* is the one to your left. Your *plan* lays all that you can, and your *rest* is
what it leaves in hand. A card's *partners* are the cards that can share a meld of three with it,
and *outs* are unseen cards that would complete a meld. Your *margin* is your points for the round
less the others' average. A *change* is the value after the move less the value before it.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.duizenden import deductions, finishing, hands
from kaartspel.agents.duizenden.deductions import PLAYED, STANDS_FOR, SeatKnowledge
from kaartspel.agents.duizenden.hands import BIT, QUEEN, Ends, Hand, copies, outs
from kaartspel.agents.named_features import Features, named_floats
from kaartspel.envs.duizenden.actions import ADD, CARD, DISCARD, JOKERS, KIND, MELD, SWAP, TAKE
from kaartspel.envs.duizenden.spec import DUIZENDEN
from kaartspel.envs.duizenden.state import CLAIMING, DRAWING, MOST_CARDS, SEATS
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.layout import read_wide

POSITION = named_floats(
    {
        "drawing": "Whether you must draw or take.",
        "claiming": "Whether you have taken the pile and must now use its top card.",
        "first_turn": "Whether this is your first turn of the round.",
        "heads_up": "Whether there are two players.",
        "players": "The number of players.",
        "one_pack": "Whether one pack is used.",
        "laps": "The log of how often play has gone round.",
        "deck_size": "The cards in the deck.",
        "last_deck": "How near the deck is to running out, once no reshuffle is left.",
        "reshuffled": "Whether the pile has been reshuffled in this round.",
        "pile_size": "The cards in the pile, up to 40.",
        "pile_size_log": "The log of the cards in the pile.",
        "pile_points": "The points in the pile.",
        "pile_queens": "The queens of spades in the pile.",
        "pile_jokers": "The jokers in the pile.",
        "hand_size": "The cards in your hand. A pile that you have taken counts as in hand.",
        "hand_size_log": "The log of the cards in your hand.",
        "hand_tiny": "Whether you hold four cards or fewer.",
        "hand_points": "The points in your hand.",
        "jokers": "The jokers in your hand.",
        "queens": "The queens of spades in your hand.",
        "table_points": "The points in your melds.",
        "open_ends": "The unseen cards that fit your melds.",
        "unseen_jokers": "The jokers that you have not seen.",
        "unseen_queens": "The queens of spades that you have not seen.",
        "next_size": "The cards in the next player's hand.",
        "next_size_log": "The log of the cards in the next player's hand.",
        "next_has_one": "Whether the next player holds one card.",
        "next_has_two": "Whether the next player holds two cards, and so cannot take.",
        "next_table_points": "The points in the next player's melds.",
        "others_fewest": "How small the smallest of the other hands is; 1 for a single card.",
        "others_size": "The average size of the other hands.",
        "margin_now": "Your expected margin if the round ended now.",
        "plan_points": "The points that your plan lays.",
        "plan_rest": "The log of the cards in your rest.",
        "plan_rest_points": "The points in your rest.",
        "plan_rest_queens": "The queens of spades in your rest.",
        "plan_goes_out": "Whether your plan would end the round.",
        "plan_jokerless_rest": "The cards left if you lay all that needs no joker.",
        "take_outs": "The unseen cards that would let you take the pile without a joker.",
        "rest_outs": "The outs of the cards that you cannot lay without a joker.",
        "pile_gain": "The points that the pile would add to your plan.",
        "pile_rest_change": "The cards that the pile would add to your rest.",
        "next_known": "The cards that the next player is known to hold.",
        "next_hidden": "The next player's cards that nobody else has seen.",
        "next_jokers": "The jokers that the next player is known to hold.",
        "next_queens": "The queens of spades that the next player is known to hold.",
        "next_plan_points": "The points that the next player can lay from their known cards.",
        "next_plan_rest": "The log of the cards that they would then still hold.",
        "next_pile_gain": "The points that the pile would add to that plan of theirs.",
        "next_open_ends": "The unseen cards that fit the next player's melds.",
        "next_take_outs": "The unseen cards with which the next player could surely take.",
        "others_queens": "The queens of spades that the others are known to hold.",
        "exposed_jokers": "The unseen cards that would win a joker from your melds.",
        "total": "How near your total is to the target.",
        "best_other_total": "How near the highest other total is to the target.",
        "lead": "Your total less the highest other one.",
        "to_go": "The points that the leader would still need if the round ended now.",
        "rounds_left": "How near the round limit is; 1 in the last round.",
        "odds": "Your rough log-odds of winning the match, from the totals.",
        "odds_if_ended": "Your rough log-odds of winning if the round ended now.",
        "match_ends": "Whether the match would probably be over if the round ended now.",
    }
    | finishing.POSITION
)
MOVE = named_floats(
    {
        "take": "Whether the move takes the pile.",
        "meld": "Whether it lays a meld.",
        "add": "Whether it adds to a meld.",
        "swap": "Whether it swaps a card for a joker.",
        "discard": "Whether it is a discard.",
        "points": "The points of the cards that it plays, up to 60.",
        "jokers": "The jokers that it plays.",
        "queen": "Whether it plays a queen of spades.",
        "size_after": "The log of the cards in your hand after it.",
        "leaves_one": "Whether it leaves you one card.",
        "leaves_two": "Whether it leaves you two cards.",
        "leaves_three": "Whether it leaves you three cards.",
        "ends_round": "Whether it ends the round.",
        "ending_margin": "Your expected margin, if it ends the round.",
        "partners": "The partners of the played cards that stay in your hand.",
        "card_outs": "The outs that your hand loses by it.",
        "fits_own": "Whether a played card fits your melds.",
        "fits_next": "Whether a played card fits the next player's melds.",
        "queen_tie": "Whether a played card is a partner of the queen of spades.",
        "feed_chance": "The chance that this discard lets the next player take the pile.",
        "stand_in_unseen": "The unseen copies of the cards that its jokers stand for.",
        "stand_in_held": "The copies of those cards that you hold.",
        "ending_odds": "Your rough log-odds of winning the match, if it ends the round.",
        "ending_gain": "How much those log-odds are above the present ones.",
        "plan_change": "The change in the points of your plan, with those that it lays.",
        "plan_rest_change": "The change in the size of your rest.",
        "plan_goes_out": "Whether your plan after it would end the round.",
        "plan_rest_queens": "Whether your rest after it has a queen of spades.",
        "jokerless_change": "The change in the cards that you cannot lay without a joker.",
        "take_outs": "The unseen cards that would let you take without a joker after it.",
        "take_outs_change": "The change in those cards.",
        "known_outs_change": "The change in such cards that the others are known to hold.",
        "rest_outs_change": "The change in the position's `rest_outs`.",
        "rest_pairs_change": "The change in your cards that lack a meld but have a partner.",
        "end_outs_change": "The change in the unseen cards that fit your melds.",
        "queen_outs_change": "The change in the outs for a queen of spades in your hand.",
        "pile_gain_change": "The change in the points that the pile would add to your plan.",
        "stand_in_known": "The known cards of the others that would win its jokers.",
        "feeds_surely": "Whether this discard certainly lets the next player take the pile.",
        "feed_stake": "`feed_chance` times the log of the pile's size.",
        "next_pile_gain": "What the next player could lay from known cards and this pile.",
        "next_partners": "The discard's partners that the next player is known to hold.",
        "next_declined": "Whether the next player has left this card on the pile before.",
        "next_dropped_rank": "The cards of its rank that the next player discarded or left.",
        "next_dropped_near": "The cards beside it that the next player discarded or left.",
        "unseen_partners": "The discard's partners that are unseen.",
        "twin_unseen": "The discard's unseen copies, less those that you still hold.",
        "bait": "The discard's unseen partners that would give you a meld.",
        "pile_partners": "The discard's partners in the pile.",
        "wasteful": "Whether it passes up a certain way to win the match in this turn.",
    }
    | finishing.MOVE
)

LOG = np.log1p(np.arange(MOST_CARDS + 1)) / 2


class Outlook(NamedTuple):
    """How good a hand is."""

    plan: int  # The points that the plan lays.
    rest: Hand
    rest_size: int
    jokerless: int  # Cards left after laying without jokers.
    take_outs: int
    known_outs: int  # The others' known cards that, once discarded, would let us take.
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
    positions.view(np.float32)[:] = 0
    moves.view(np.float32)[:] = 0
    for i in range(len(observations)):
        o, p = observations[i], positions[i]
        if o.to_move != 0:
            continue
        k = deductions.study(o)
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
def _outlook(k: SeatKnowledge, hand: Hand, ends: Ends, pile: Hand) -> Outlook:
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
def _table(o: Struct, k: SeatKnowledge, p: Struct) -> None:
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
def _own_hand(o: Struct, k: SeatKnowledge, now: Outlook, p: Struct) -> None:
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
    p.exposed_jokers = copies(k.unseen, hands.read_flag(o.stand_ins[0], as_int(1))) / 2


@kernel
def _opponents(o: Struct, k: SeatKnowledge, p: Struct) -> None:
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
def _match(
    o: Struct, k: SeatKnowledge, totals: np.ndarray, if_ended: np.ndarray, p: Struct
) -> None:
    """Describe the score. `if_ended` gets the totals to expect if the round ended now."""
    target, rounds_left = read_wide(o.target), deductions.rounds_left(o)
    best_other = leader_if_ended = -np.inf
    margin = 0.0
    for seat in range(o.players):
        held = deductions.expected_hand_points(o, k, seat) if seat else hands.points(k.hand)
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
    p.odds = deductions.log_odds(totals, target, rounds_left + 1) / 3
    p.odds_if_ended = deductions.log_odds(if_ended, target, rounds_left) / 3
    p.match_ends = leader_if_ended >= target or rounds_left == 0


@kernel
def _move(o: Struct, k: SeatKnowledge, now: Outlook, action: int, m: Struct) -> None:
    kind, cards = KIND[action], PLAYED[action]
    hand, ends = deductions.hand_after(k, action), deductions.ends_after(k.ends, action)
    size, points = hands.size(hand), deductions.points_played(action)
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
    """Leave small numbers nearly as they are, and keep large ones within -4 to 4."""
    return x / (1 + abs(x) / 4)


@kernel
def _discard(k: SeatKnowledge, hand: Hand, pile: Hand, card: int, m: Struct) -> None:
    rival, bit = k.rival, BIT[card]
    m.feed_chance = deductions.feed_probability(k, card)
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
    o: Struct, k: SeatKnowledge, action: int, if_ended: np.ndarray, p: Struct, m: Struct
) -> None:
    gain = deductions.points_played(action) * (2 if KIND[action] in (MELD, ADD) else 1)
    if_ended[0] += gain
    odds = deductions.log_odds(if_ended, read_wide(o.target), deductions.rounds_left(o)) / 3
    if_ended[0] -= gain
    m.ending_margin, m.ending_odds, m.ending_gain = p.margin_now + gain / 200, odds, odds - p.odds


@kernel
def _missed_wins(o: Struct, k: SeatKnowledge, actions: np.ndarray, moves: np.ndarray) -> None:
    needed = deductions.points_to_win(o)
    if o.phase == DRAWING or hands.points(k.hand) + hands.JOKER_POINTS < needed:
        return
    can_win = False
    for move in range(len(actions)):
        wins = _gain_by_ending(o, k, actions[move], moves[move]) >= needed
        moves[move].wasteful, can_win = not wins, can_win or wins
    for m in moves:
        m.wasteful *= can_win


@kernel
def _gain_by_ending(o: Struct, k: SeatKnowledge, action: int, m: Struct) -> float:
    """The points laid less those left, if the plan ends the round in this turn after `action`."""
    hand = deductions.hand_after(k, action)
    laid = deductions.points_played(action) * (KIND[action] in (MELD, ADD))
    if m.ends_round:
        return laid - hands.points(hand)
    plan = hands.plan(hand, deductions.ends_after(k.ends, action))
    if m.discard or o.laps == 0 or not (hands.goes_out(plan.rest) or hands.pairs_off(plan.rest)):
        return -np.inf
    # A plan that lays everything has to give up a card for the discard.
    return laid + plan.points - (hands.points(plan.rest) or hands.JOKER_POINTS)


FEATURES = Features(DUIZENDEN, POSITION, MOVE, describe, finishing)
