"""How a Duizenden match goes: dealing, playing a legal move, and scoring."""

from kaartspel.envs.bits import lowest
from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.duizenden import melds
from kaartspel.envs.duizenden.actions import (
    ADD,
    CARD,
    DISCARD,
    DRAW,
    JOKERS,
    KIND,
    MELD,
    REAL,
    SWAP,
    TAKE,
)
from kaartspel.envs.duizenden.legality import deck_is_spent
from kaartspel.envs.duizenden.state import (
    CARDS,
    CLAIMING,
    DECK_SPENT,
    DRAWING,
    HAND,
    JOKER,
    LAST_PAIR,
    LAYING,
    POINTS,
    QUEEN_OF_SPADES,
    RANK,
    SHOWN,
    WENT_OUT,
)
from kaartspel.envs.jit import Struct, as_int, kernel
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.seeds import mix, shuffle


@kernel
def start(s: Struct) -> None:
    """Start a match. A blank state already is one at zero points."""


@kernel
def next_round(s: Struct) -> None:
    """Shuffle the packs, and `deal`."""
    s.round += 1
    s.deck_end = 54 * s.packs
    for i in range(s.deck_end):
        s.deck[i] = min(i % 54, JOKER)
    shuffle(s.deck, s.deck_end, mix(s.seed, s.round))
    deal(s)


@kernel
def deal(s: Struct) -> None:
    """Start the round from the cards in `deck`."""
    s.deck_top = s.reshuffled = s.turns = s.melds = 0
    for card in range(CARDS):
        s.melded[card] = s.recycled[card] = 0
    starter = (s.round - 1) % s.players
    for place in range(s.players):
        seat = (starter + place) % s.players
        _clear_seat(s, seat)
        for _ in range(HAND):
            draw(s, seat)
    s.pile[0], s.pile_size = s.deck[s.deck_top], 1
    s.deck_top += 1
    start_turn(s, starter)


@kernel
def play(s: Struct, action: int) -> None:
    """Play a legal action: `make_move`, and then `settle` if that ended the round."""
    make_move(s, action)
    if s.to_move == NOBODY:
        settle(s)


@kernel
def make_move(s: Struct, action: int) -> None:
    """Play a legal action, but leave a finished round's result in `round_points`."""
    seat, kind = s.to_move, KIND[action]
    if kind == TAKE:
        s.phase = CLAIMING
        return
    if kind == DRAW:
        s.declined[seat] |= 1 << s.pile[s.pile_size - 1]
        s.drawn = draw(s, seat)
    else:
        play_cards(s, action)
    s.phase = LAYING
    if s.hand_size[seat] == 0:
        end_round(s, as_int(WENT_OUT))
    elif holds_last_pair(s, seat):
        end_round(s, as_int(LAST_PAIR))
    elif kind == DISCARD:
        end_turn(s)


@kernel
def settle(s: Struct) -> None:
    """Add the `round_points` of a finished round to the totals, which may end the match."""
    best = -(2**31)
    for seat in range(s.players):
        s.totals[seat] += int(s.round_points[seat])
        best = max(best, s.totals[seat])
    if best >= s.target or s.round == s.max_rounds:
        end_match(s, best)


@kernel
def holds_last_pair(s: Struct, seat: int) -> bool:
    """Whether the hand is exactly two cards of one rank, or two jokers, which ends the round."""
    if s.hand_size[seat] != 2:
        return False
    cards = s.holds[seat]
    others = cards & (cards - 1)
    return others == 0 or RANK[lowest(cards)] == RANK[lowest(others)]


@kernel
def _clear_seat(s: Struct, seat: int) -> None:
    s.hand_size[seat] = s.holds[seat] = s.table_points[seat] = 0
    s.stand_ins[seat] = s.discarded[seat] = s.declined[seat] = 0
    for end in range(3):
        s.ends[seat, end] = 0
    for card in range(CARDS):
        s.hand[seat, card] = s.known[seat, card] = 0


@kernel
def start_turn(s: Struct, seat: int) -> None:
    """Give the turn to `seat`, who must draw or take."""
    s.to_move, s.phase, s.drawn, s.has_melded = seat, DRAWING, NO_CARD, False


@kernel
def draw(s: Struct, seat: int) -> int:
    """Move the top card of the deck, which must have one, into a hand, and give that card."""
    card = as_int(s.deck[s.deck_top])
    s.deck_top += 1
    _receive(s, seat, card)
    return card


@kernel
def _receive(s: Struct, seat: int, card: int) -> None:
    s.hand[seat, card] += 1
    s.hand_size[seat] += 1
    s.holds[seat] |= 1 << card


@kernel
def receive_openly(s: Struct, card: int) -> None:
    """Put `card` into the mover's hand, where everyone knows it to be."""
    _receive(s, s.to_move, card)
    s.known[s.to_move, card] += 1


@kernel
def shed(s: Struct, card: int) -> None:
    """Take one copy of `card` out of the mover's hand."""
    seat = s.to_move
    # The others cannot tell copies apart, so they take it for the one that they knew of.
    if s.known[seat, card]:
        s.known[seat, card] -= 1
    s.hand[seat, card] -= 1
    s.hand_size[seat] -= 1
    if s.hand[seat, card] == 0:
        s.holds[seat] &= ~(1 << card)


@kernel
def play_cards(s: Struct, action: int) -> None:
    """Move the cards of a meld, add, swap or discard."""
    seat, kind, card = s.to_move, KIND[action], CARD[action]
    if s.phase == CLAIMING:
        for i in range(s.pile_size):
            receive_openly(s, as_int(s.pile[i]))
        s.pile_size = 0
    real = REAL[action]
    while real:
        shed(s, lowest(real))
        real &= real - 1
    for _ in range(JOKERS[action]):
        shed(s, as_int(JOKER))
    if kind == MELD:
        melds.lay(s, action)
        s.has_melded = True
    elif kind == ADD:
        melds.extend(s, action)
    elif kind == SWAP:
        melds.free_joker(s, card)
        receive_openly(s, as_int(JOKER))
    else:
        s.pile[s.pile_size] = card
        s.pile_size += 1
        s.discarded[seat] |= 1 << card


@kernel
def end_turn(s: Struct) -> None:
    """Give the turn to the next player. An empty deck is reshuffled, or ends the round."""
    if deck_is_spent(s):
        end_round(s, as_int(DECK_SPENT))
        return
    if s.deck_top == s.deck_end:
        _reshuffle(s)
    s.turns += 1
    start_turn(s, (s.to_move + 1) % s.players)


@kernel
def _reshuffle(s: Struct) -> None:
    """All of the pile but its top card becomes the deck."""
    s.reshuffled += 1
    s.deck_top, s.deck_end = 0, s.pile_size - 1
    for card in range(CARDS):
        s.recycled[card] = 0
    for i in range(s.deck_end):
        s.deck[i] = s.pile[i]
        s.recycled[s.pile[i]] += 1
    s.pile[0], s.pile_size = s.pile[s.pile_size - 1], 1
    shuffle(s.deck, s.deck_end, mix(mix(s.seed, -s.round), s.reshuffled))


@kernel
def end_round(s: Struct, ending: int) -> None:
    """End the round with `WENT_OUT`, `LAST_PAIR` or `DECK_SPENT`, and fill `round_points`."""
    s.ending, s.ended_by = ending, s.to_move
    s.to_move, s.phase, s.drawn = NOBODY, SHOWN, NO_CARD
    s.rounds_played += 1
    s.queens_caught = 0
    for seat in range(s.players):
        s.queens_caught += s.hand[seat, QUEEN_OF_SPADES]
        points = as_int(s.table_points[seat])
        for card in range(CARDS):
            points -= POINTS[card] * s.hand[seat, card]
        s.round_points[seat] = points


@kernel
def end_match(s: Struct, best: int) -> None:
    """End the match. The seats whose total is `best` share the win."""
    s.is_over = True
    winners = 0
    for seat in range(s.players):
        winners += s.totals[seat] == best
    for seat in range(s.players):
        s.payoffs[seat] = (s.totals[seat] == best) / winners
