"""How an Eenendertigen match goes: dealing, playing a legal move, and the result."""

import numpy as np

from kaartspel.envs.bits import count, has
from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.eenendertigen.legality import must_call
from kaartspel.envs.eenendertigen.state import (
    ALL_LOSE,
    BLIND,
    CARDS,
    FIRST_SWAP,
    FORBIDDEN,
    KEEP,
    LAP_LIMIT,
    LAST_LAP,
    LAST_TURN,
    PASS,
    PASSED,
    RANKS,
    SHOWN,
    SWAP_ALL,
    SWAPPING,
    SWITCH,
    THIRTY_ONE,
    VERBIED,
    as_set,
    halves,
)
from kaartspel.envs.jit import FALSE, Struct, as_int, inlined, kernel
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.seeds import mix, shuffle


@kernel
def start(s: Struct) -> None:
    """Give everyone their lives."""
    s.dealer = s.players - 2  # `next_round` moves the deal on, to the last seat at first.
    for seat in range(s.players):
        s.lives[seat] = s.starting_lives


@kernel
def next_round(s: Struct) -> None:
    """Pass the deal on, shuffle, and `deal`."""
    s.round += 1
    s.dealer = left_of(s, s.dealer)
    s.deck_end = CARDS
    for card in range(CARDS):
        s.deck[card] = card
    shuffle(s.deck, len(s.deck), mix(s.seed, s.round))
    deal(s)


@kernel
def deal(s: Struct) -> None:
    """Start the round from the cards in `deck`."""
    s.deck_top = s.laps = s.aside = 0
    s.to_move, s.phase, s.passer, s.has_called = s.dealer, BLIND, NOBODY, False
    for place in range(1, s.players + 1):
        seat = (s.dealer + place) % s.players
        s.known[seat] = s.given[seat] = s.declined[seat] = 0
        s.last_swap[seat, 0] = s.last_swap[seat, 1] = NO_CARD
        if s.is_out[seat]:
            s.hand[seat, 0] = s.hand[seat, 1] = s.hand[seat, 2] = NO_CARD
        else:
            deal_three(s, s.hand[seat])
    deal_three(s, s.pot)
    if s.open_pot:
        turn_up(s, FALSE)


@inlined
def play(s: Struct, action: int) -> None:
    """Play a legal action: `make_move`, and then `settle` if that ended the round."""
    make_move(s, action)
    if s.to_move == NOBODY:
        settle(s)


@inlined
def make_move(s: Struct, action: int) -> None:
    """Play a legal action, but leave a finished round's result in `round_points`."""
    if action in (KEEP, SWITCH):
        turn_up(s, action == SWITCH)
    elif action == VERBIED:
        s.passer, s.has_called = s.to_move, True
        if s.after_31 == LAST_TURN:
            s.phase, s.to_move = LAST_LAP, left_of(s, s.to_move)
        else:
            end_round(s, as_int(FORBIDDEN))
    else:
        exchange(s, action)
        if not must_call(s):
            end_turn(s, action in (PASS, SWAP_ALL))


@kernel
def settle(s: Struct) -> None:
    """Carry out the `round_points` of a finished round, which may end the match."""
    if s.highest_wins:
        end_match(s, extreme_hands(s, as_int(1)))
    else:
        _lose_lives(s)


@kernel
def left_of(s: Struct, seat: int) -> int:
    """The next player clockwise who is still in, or `NOBODY`."""
    for _ in range(s.players):
        seat = seat + 1 if seat + 1 < s.players else 0
        if not s.is_out[seat]:
            return seat
    return NOBODY


@kernel
def _sort(cards: np.ndarray) -> None:
    a, b, c = cards[0], cards[1], cards[2]
    cards[0], cards[2] = min(a, b, c), max(a, b, c)
    cards[1] = a + b + c - cards[0] - cards[2]


@kernel
def deal_three(s: Struct, cards: np.ndarray) -> None:
    """Fill `cards`, a hand or the pot, from the top of the deck."""
    for i in range(3):
        cards[i] = s.deck[s.deck_top + i]
    s.deck_top += 3
    _sort(cards)


@kernel
def _trade_hand(s: Struct) -> None:
    for i in range(3):
        s.hand[s.to_move, i], s.pot[i] = s.pot[i], s.hand[s.to_move, i]


@kernel
def turn_up(s: Struct, switch: bool) -> None:
    """The dealer has chosen, and the other three cards become the open pot."""
    if switch:
        _trade_hand(s)
    wash(s)
    s.phase, s.to_move = SWAPPING, left_of(s, s.dealer)


@kernel
def wash(s: Struct) -> None:
    """Vuile was: replace a pot of a seven, an eight and a nine."""
    while s.deck_top + 3 <= CARDS:
        ranks = 1 << s.pot[0] % RANKS | 1 << s.pot[1] % RANKS | 1 << s.pot[2] % RANKS
        if ranks != 0b111:  # These are the three lowest ranks.
            return
        s.aside |= as_set(s.pot)
        deal_three(s, s.pot)


@inlined
def exchange(s: Struct, action: int) -> None:
    """Move the cards of a pass, a swap or `swap all`, and note what everyone saw."""
    seat, hand = s.to_move, s.hand[s.to_move]
    held, offered = as_set(hand), as_set(s.pot)
    if action == SWAP_ALL:
        _trade_hand(s)
    elif action != PASS:
        mine, theirs = divmod(np.uint8(action - FIRST_SWAP), np.uint8(3))
        s.last_swap[seat, 0], s.last_swap[seat, 1] = hand[mine], s.pot[theirs]
        hand[mine], s.pot[theirs] = s.pot[theirs], hand[mine]
        _sort(hand)
        _sort(s.pot)
    holds = as_set(hand)
    s.known[seat] = (s.known[seat] | offered) & holds
    s.given[seat] |= held & ~holds
    s.declined[seat] |= offered & ~holds
    if s.always_wash and action != PASS:
        wash(s)


@inlined
def end_turn(s: Struct, passes: bool) -> None:
    """Give the turn to the next player, or end the round. `passes` starts the last lap."""
    seat = s.to_move
    if passes and s.phase == SWAPPING:
        s.phase, s.passer = LAST_LAP, seat
    s.to_move = left_of(s, seat)
    if s.phase == LAST_LAP:
        if s.to_move == s.passer:
            end_round(s, as_int(FORBIDDEN if s.has_called else PASSED))
    elif seat == s.dealer:
        s.laps += 1
        if s.laps == s.max_laps:
            end_round(s, as_int(LAP_LIMIT))


@kernel
def end_round(s: Struct, ending: int) -> None:
    """End the round with `PASSED`, `FORBIDDEN` or `LAP_LIMIT`, and fill `round_points`."""
    s.to_move, s.phase, s.ending = NOBODY, SHOWN, ending
    s.rounds_played += 1
    seats = extreme_hands(s, 1 if s.highest_wins else -1)
    points = 1 / count(seats) if s.highest_wins else -1
    for seat in range(s.players):
        s.round_points[seat] = points if has(seats, seat) else 0
    if not s.highest_wins:
        _raise_stakes(s)


@kernel
def _raise_stakes(s: Struct) -> None:
    """The house rules by which a round costs more than the lowest hand's one life."""
    if s.wrong_pass and s.ending == PASSED:
        s.round_points[s.passer] *= 2
    if s.after_31 == ALL_LOSE and s.ending == FORBIDDEN:
        for seat in range(s.players):  # If anyone is below 31, then so is the lowest hand.
            if not s.is_out[seat] and halves(s.hand[seat]) < THIRTY_ONE:
                s.round_points[seat] = -1


@kernel
def extreme_hands(s: Struct, sign: int) -> int:
    """The seats with the highest hand, or with `sign` -1 the lowest, as bits."""
    seats, extreme = 0, -100
    for seat in range(s.players):
        if not s.is_out[seat]:
            worth = sign * halves(s.hand[seat])
            if worth > extreme:
                seats, extreme = 0, worth
            if worth == extreme:
                seats |= 1 << seat
    return seats


@kernel
def _lose_lives(s: Struct) -> None:
    survivors = 0
    for seat in range(s.players):
        if s.lives[seat] + s.round_points[seat] > 0:
            survivors |= 1 << seat
    is_sparing = s.last_chance and not s.spared
    for seat in range(s.players):
        # A round that would put everyone out costs nobody a life.
        lost = min(int(-s.round_points[seat]), s.lives[seat]) if survivors else 0
        s.lives[seat] -= lost
        s.round_points[seat] = -lost
        if is_sparing and lost > 0 and s.lives[seat] == 0:
            s.lives[seat] = 1
            s.spared |= 1 << seat
            survivors |= 1 << seat
        s.is_out[seat] = s.lives[seat] == 0
    if count(survivors) == 1:
        end_match(s, survivors)


@kernel
def end_match(s: Struct, winners: int) -> None:
    """End the match. `winners` has a bit for each seat that shares the win."""
    s.is_over = True
    for seat in range(s.players):
        s.payoffs[seat] = ((winners >> seat) & 1) / count(winners)
