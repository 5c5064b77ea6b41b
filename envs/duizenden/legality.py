"""Which Duizenden moves are legal, and the rule against each one that is not."""

from typing import Any

import numpy as np

from kaartspel.envs.bits import append, count, has, lowest
from kaartspel.envs.duizenden.actions import (
    ADD,
    CARD,
    DISCARD,
    DRAW,
    END,
    FIRST_ADD,
    FIRST_DISCARD,
    FIRST_MELD,
    FIRST_SWAP,
    JOKERS,
    KIND,
    MELD,
    REAL,
    RUNS,
    RUNS_WITH,
    SWAP,
    TAKE,
    TRIO_CARDS,
)
from kaartspel.envs.duizenden.state import CLAIMING, DRAWING, JOKER, QUEEN_OF_SPADES, RANK, RANKS
from kaartspel.envs.jit import TRUE, Struct, as_int, inlined, kernel
from kaartspel.envs.loops import ALLOWED

REFUSALS: dict[int, tuple[str, str]] = {}


def _rule(key: str, reason: str) -> int:
    REFUSALS[len(REFUSALS) + 1] = key, reason
    return len(REFUSALS)


DRAW_FIRST = _rule("draw_first", "a turn starts with draw or take")
DRAW_ONCE = _rule("draw_once", "you draw or take only once a turn")
TWO_CARDS = _rule("two_cards", "with exactly two cards in hand you cannot take the pile")
TOP_UNUSABLE = _rule("top_unusable", "you can take the pile only if you can lay its top card now")
NEEDS_NEW_MELD = _rule(
    "needs_new_meld",
    "with over one card in hand, the top card must go in a new meld, not an old one",
)
MELD_TOP = _rule("meld_top", "after take, meld the pile's top card with two cards from your hand")
ADD_TOP = _rule("add_top", "after take with one card in hand, add the pile's top card to a meld")
FIRST_TURN = _rule("first_turn", "your first turn allows one meld at most, and no add or swap")
FIRST_TURN_JOKER = _rule("first_turn_joker", "you cannot lay a joker in your first turn")
NOT_HELD = _rule("not_held", "you can play only cards that you hold")
NO_FIT = _rule("no_fit", "the card does not fit there in a meld of your own")
NO_STAND_IN = _rule("no_stand_in", "no joker in another player's meld stands for that card")
KEEP_ONE = _rule("keep_one", "you must keep a card to discard")
LONE_QUEEN = _rule("lone_queen", "that leaves only a queen of spades, which you could not discard")
QUEEN_STAYS = _rule(
    "queen_stays",
    "the queen of spades can be discarded only if you just drew her and that ends the round",
)


@kernel
def is_first_turn(s: Struct) -> bool:
    return s.turns < s.players


@kernel
def deck_is_spent(s: Struct) -> bool:
    """Whether the deck is empty and no reshuffle is left."""
    return s.deck_top == s.deck_end and s.reshuffled == s.reshuffles


@kernel
def refusal(s: Struct, action: int) -> int:
    """`ALLOWED`, or the rule that forbids `action`."""
    kind = KIND[action]
    if s.phase == DRAWING:
        return ALLOWED if kind == DRAW else _take_refusal(s) if kind == TAKE else DRAW_FIRST
    if kind in (DRAW, TAKE):
        return DRAW_ONCE
    if s.phase == CLAIMING or kind in (MELD, ADD):
        return _lay_refusal(s, action, s.phase == CLAIMING)
    if kind == SWAP and is_first_turn(s):
        return FIRST_TURN
    if not has(s.holds[s.to_move], CARD[action]):
        return NOT_HELD
    if kind == DISCARD:
        return ALLOWED if has(_discards(s), CARD[action]) else QUEEN_STAYS
    return ALLOWED if has(_swaps(s), CARD[action]) else NO_STAND_IN


@kernel
def list_actions(s: Struct, actions: np.ndarray) -> int:
    """Fill `actions` with the legal ones, lowest first, and give how many there are."""
    if s.phase == DRAWING:
        actions[0], actions[1] = DRAW, TAKE
        return 1 + _can_take(s)
    size = _list_lays(s, actions, s.phase == CLAIMING)
    if s.phase == CLAIMING:
        return size
    size = append(actions, size, as_int(FIRST_SWAP), _swaps(s))
    return append(actions, size, as_int(FIRST_DISCARD), _discards(s))


@kernel
def _can_take(s: Struct) -> bool:
    return s.hand_size[s.to_move] != 2 and _list_lays(s, None, TRUE) > 0


@kernel
def _take_refusal(s: Struct) -> int:
    """Judge `take`. A refusal names what stops the most nearly legal use of the top card."""
    if _can_take(s):
        return ALLOWED
    seat, top = s.to_move, as_int(s.pile[s.pile_size - 1])
    if s.hand_size[seat] == 2:
        return TWO_CARDS
    for action in range(FIRST_MELD, FIRST_SWAP):
        rule = _lay_refusal(s, action, TRUE)
        if rule in (FIRST_TURN_JOKER, KEEP_ONE, LONE_QUEEN):
            return rule
    fits = s.ends[seat, 0] | s.ends[seat, 1] | s.ends[seat, 2]
    return NEEDS_NEW_MELD if has(fits, top) or (fits and top == JOKER) else TOP_UNUSABLE


@kernel
def _lay_refusal(s: Struct, action: int, claiming: bool) -> int:
    """Judge a meld or add; when `claiming`, as the move that follows `take`."""
    seat, kind = s.to_move, KIND[action]
    real, jokers, left = REAL[action], JOKERS[action], as_int(s.hand_size[seat])
    if claiming:
        top = as_int(s.pile[s.pile_size - 1])
        uses_top = jokers > 0 if top == JOKER else has(real, top)
        if kind != (ADD if left == 1 else MELD) or not uses_top:
            return ADD_TOP if left == 1 else MELD_TOP
        real, jokers = real & ~(1 << top), jokers - (top == JOKER)
        left += s.pile_size - 1
    if is_first_turn(s) and (kind == ADD or s.has_melded):
        return FIRST_TURN
    if real & ~s.holds[seat] or jokers > s.hand[seat, JOKER]:
        return NOT_HELD
    if is_first_turn(s) and JOKERS[action]:
        return FIRST_TURN_JOKER
    if kind == ADD and not has(s.ends[seat, END[action]], CARD[action]):
        return NO_FIT
    left -= count(real) + jokers
    if left == 0:
        return KEEP_ONE
    keeps_queen = s.hand[seat, QUEEN_OF_SPADES] > (real >> QUEEN_OF_SPADES) & 1
    return LONE_QUEEN if left == 1 and keeps_queen and s.drawn != QUEEN_OF_SPADES else ALLOWED


@inlined
def _list_lays(s: Struct, actions: np.ndarray | None, claiming: bool) -> int:
    """Count the legal melds and adds, and list them if there are `actions` to fill.

    For speed it skips those whose cards are not there. `_lay_refusal` judges the rest.
    """
    seat, top, size = s.to_move, as_int(s.pile[s.pile_size - 1] if claiming else JOKER), as_int(0)
    cards = s.holds[seat] | as_int(claiming) << top
    jokers = s.hand[seat, JOKER] + (claiming and top == JOKER)
    runs, ranks = _within_reach(cards, jokers)
    if top != JOKER:
        runs, ranks = runs & RUNS_WITH[top], ranks & 1 << RANK[top]
    while runs:
        size = _list_melds(s, lowest(runs), cards, jokers, claiming, actions, size)
        runs &= runs - 1
    while ranks:
        for trio in range(RUNS + 4 * lowest(ranks), RUNS + 4 * lowest(ranks) + 4):
            if count(TRIO_CARDS[trio] & ~cards) <= jokers:
                size = _list_melds(s, trio, cards, jokers, claiming, actions, size)
        ranks &= ranks - 1
    fits = (s.ends[seat, 0] | s.ends[seat, 1] | s.ends[seat, 2]) & (-1 if jokers else cards)
    if not fits or (claiming and s.hand_size[seat] != 1):
        return size
    for group in range(6 if jokers else 3):  # The three ends with a real card, then with a joker.
        fitting = s.ends[seat, group % 3] & (cards if group < 3 else -1)
        while fitting:
            action = FIRST_ADD + JOKER * group + lowest(fitting)
            size, fitting = _list_lay(s, action, claiming, actions, size), fitting & fitting - 1
    return size


@inlined
def _list_melds(
    s: Struct, trio: int, cards: int, jokers: int, claiming: bool, actions: Any, size: int
) -> int:
    """List the ways to lay `trio` with `cards` and `jokers`."""
    first = FIRST_MELD + 8 * trio
    for action in range(first, first + (8 if jokers else 1)):
        if REAL[action] & ~cards == 0 and JOKERS[action] <= jokers:
            size = _list_lay(s, action, claiming, actions, size)
    return size


@inlined
def _list_lay(s: Struct, action: int, claiming: bool, actions: Any, size: int) -> int:
    if actions is not None:
        actions[np.uint64(size)] = action
    return size + (_lay_refusal(s, action, claiming) == ALLOWED)


@inlined
def _within_reach(cards: int, jokers: int) -> tuple[int, int]:
    """The runs, by trio, and the sets, by rank, that lack no more cards than there are jokers."""
    runs = one = two = three = 0  # The ranks that are held in at least so many suits.
    for suit in range(4):
        line = cards >> RANKS * suit & (1 << RANKS) - 1
        one, two, three = one | line, two | one & line, three | two & line
        a, b, c = line, line >> 1, (line | line << RANKS) >> 2
        starts = _enough(a | b | c, a & b | a & c | b & c, a & b & c, jokers)
        runs |= (starts & (1 << RANKS - 1) - 1) << (RANKS - 1) * suit
    return runs, _enough(one, two, three, jokers) & (1 << RANKS) - 1


@kernel
def _enough(one: int, two: int, three: int, jokers: int) -> int:
    """The melds that `jokers` can complete, given those with at least one, two or three cards."""
    return three if jokers == 0 else two if jokers == 1 else one if jokers == 2 else -1


@kernel
def _swaps(s: Struct) -> int:
    """The cards in hand that can win a joker."""
    cards = 0
    for seat in range(s.players):
        if seat != s.to_move:
            cards |= s.stand_ins[seat]
    return 0 if is_first_turn(s) else cards & s.holds[s.to_move]


@kernel
def _discards(s: Struct) -> int:
    """The cards in hand that may go on the pile."""
    ends_round = s.hand_size[s.to_move] == 1 or deck_is_spent(s)
    if s.drawn == QUEEN_OF_SPADES and ends_round:
        return s.holds[s.to_move]
    return s.holds[s.to_move] & ~(1 << QUEEN_OF_SPADES)
