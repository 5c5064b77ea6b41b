"""What only training sees of Duizenden: the hidden cards, and how the agent plays.

Draws are the cards that a player would get if nobody took the pile.
"""

import numpy as np

from kaartspel.agents.duizenden import hands
from kaartspel.agents.duizenden.chances import win_chances
from kaartspel.agents.duizenden.features import LOG
from kaartspel.agents.duizenden.hands import HIGH_ACES, LOW_ACES, QUEEN, Ends, Hand, copies, widen
from kaartspel.agents.game_knowledge import Oracle
from kaartspel.agents.named_features import named_floats
from kaartspel.envs.duizenden.actions import HIGH, LOW, SET
from kaartspel.envs.duizenden.state import DRAWING, ENDINGS
from kaartspel.envs.jit import Struct, as_int, entry, kernel

HIDDEN = named_floats(
    {
        "next_points": "The points in the next player's hand.",
        "next_jokers": "The jokers in the next player's hand.",
        "next_queens": "The queens of spades in the next player's hand.",
        "next_plan": "The points that the next player's plan lays.",
        "next_rest": "The log of the cards in the next player's rest.",
        "next_rest_points": "The points in the next player's rest.",
        "next_rest_queens": "The queens of spades in the next player's rest.",
        "next_goes_out": "Whether the next player's plan would end the round.",
        "next_take_outs": "The different top cards with which the next player could take.",
        "next_pile_gain": "The points that the pile would add to the next player's plan.",
        "next_draw_gain": "The points that their next draw will add to their plan.",
        "next_draw_goes_out": "Whether their plan will end the round after that draw.",
        "next_draws_gain": "The points that their next three draws will add.",
        "safe_discards": "The share of your loose cards with which they could not take.",
        "my_chances": "The share of their rest with which you could take.",
        "own_draw_gain": "The points that your next draw will add to your plan.",
        "own_draw_goes_out": "Whether your plan will end the round after that draw.",
        "own_draws_gain": "The points that your next three draws will add.",
        "others_points": "The points in the hands after the next one, over all opponents.",
        "others_plan": "The points in those players' plans, over all opponents.",
        "others_fewest_rest": "How small the smallest rest among those players is.",
        "coming_jokers": "The jokers in your next three draws, less the next player's.",
        "coming_queens": "The same for queens of spades.",
    }
)


@entry
def reveal(states: np.ndarray, rows: np.ndarray, hidden: np.ndarray) -> None:
    for i in range(len(rows)):
        s = states[rows[i]]
        _next_player(s, hidden[i])
        _others(s, hidden[i])


@kernel
def ends_of(s: Struct, seat: int) -> Ends:
    low, high = widen(s.ends[seat, LOW]) & ~HIGH_ACES, widen(s.ends[seat, HIGH]) & ~LOW_ACES
    return Ends(low, high, widen(s.ends[seat, SET]))


@kernel
def _draws(s: Struct, first: int, turns: int) -> Hand:
    """The cards that a player would get if nobody took the pile."""
    cards = Hand(0, 0, 0)
    for turn in range(turns):
        depth = s.deck_top + first + turn * s.players
        if depth < s.deck_end:
            cards = hands.plus(cards, hands.single(as_int(s.deck[depth])))
    return cards


@kernel
def _luck(s: Struct, hand: Hand, ends: Ends, first: int) -> tuple[float, bool, float]:
    """The gain from the next draw, whether it ends the round, and the gain from three draws."""
    now = hands.plan(hand, ends).points
    soon = hands.plan(hands.plus(hand, _draws(s, first, 1)), ends)
    later = hands.plan(hands.plus(hand, _draws(s, first, 3)), ends)
    return (soon.points - now) / 40, hands.goes_out(soon.rest), (later.points - now) / 60


@kernel
def _next_player(s: Struct, h: Struct) -> None:
    seat = (s.to_move + 1) % s.players
    hand, ends = hands.read_hand(s.hand[seat]), ends_of(s, seat)
    own, own_ends = hands.read_hand(s.hand[s.to_move]), ends_of(s, s.to_move)
    plan, pile = hands.plan(hand, ends), Hand(0, 0, 0)
    for i in range(s.pile_size):
        pile = hands.plus(pile, hands.single(as_int(s.pile[i])))
    h.next_points, h.next_jokers = hands.points(hand) / 150, hand.jokers
    h.next_queens, h.next_plan = copies(hand, as_int(QUEEN)), plan.points / 100
    h.next_rest, h.next_rest_points = LOG[hands.size(plan.rest)], hands.points(plan.rest) / 100
    h.next_rest_queens, h.next_goes_out = (
        copies(plan.rest, as_int(QUEEN)),
        hands.goes_out(plan.rest),
    )
    takes = hands.takeable(hand, ends, hands.size(hand))
    h.next_take_outs = copies(Hand(takes, 0, 0), takes) / 20
    h.next_pile_gain = (hands.plan(hands.plus(hand, pile), ends).points - plan.points) / 60
    loose = hands.lay_naturals(own, own_ends)
    h.safe_discards = (copies(loose, ~takes) + 0.5) / (hands.size(loose) + 1)
    my_takes = hands.takeable(own, own_ends, hands.size(own))
    h.my_chances = copies(plan.rest, my_takes) / (hands.size(plan.rest) + 1)
    before_drawing = as_int(s.phase == DRAWING)
    h.next_draw_gain, h.next_draw_goes_out, h.next_draws_gain = _luck(s, hand, ends, before_drawing)
    mine = 0 if before_drawing else s.players - 1
    h.own_draw_gain, h.own_draw_goes_out, h.own_draws_gain = _luck(s, own, own_ends, mine)
    own_draws, their_draws = _draws(s, mine, 3), _draws(s, before_drawing, 3)
    h.coming_jokers = own_draws.jokers - their_draws.jokers
    h.coming_queens = copies(own_draws, as_int(QUEEN)) - copies(their_draws, as_int(QUEEN))


@kernel
def _others(s: Struct, h: Struct) -> None:
    """The opponents after the next one."""
    h.others_points = h.others_plan = h.others_fewest_rest = 0
    for place in range(2, s.players):
        seat = (s.to_move + place) % s.players
        hand = hands.read_hand(s.hand[seat])
        plan = hands.plan(hand, ends_of(s, seat))
        h.others_points += hands.points(hand) / 150 / (s.players - 1)
        h.others_plan += plan.points / 100 / (s.players - 1)
        h.others_fewest_rest = max(h.others_fewest_rest, 2 / (1 + hands.size(plan.rest)))


def habits(
    positions: np.ndarray, moves: np.ndarray, rounds: np.ndarray, share: float
) -> dict[str, float]:
    takes, hands_played = moves["take"], share * rounds["players"].sum()
    return {
        "piles_taken_a_hand": takes.sum() / hands_played,
        "cards_in_a_taken_pile": 12 * positions["pile_size"] @ takes / takes.sum(),
        "share_of_piles_taken": takes.sum() / positions["drawing"].sum(),
        "jokers_discarded_a_hand": moves["discard"] @ moves["jokers"] / hands_played,
        "queens_caught_a_hand": rounds["queens_caught"].sum() / rounds["players"].sum(),
        "points_a_hand": rounds["round_points"].sum() / rounds["players"].sum(),
    }


ORACLE = Oracle(HIDDEN, reveal, win_chances, habits, ENDINGS)
