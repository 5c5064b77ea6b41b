"""What one Eenendertigen seat knows, as an array."""

import numpy as np

from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.eenendertigen.state import BLIND, CARDS, MOST_LIVES, SEATS, halves
from kaartspel.envs.jit import Struct, as_int, inlined, kernel
from kaartspel.envs.layout import Layout, Part
from kaartspel.envs.loops import place_of
from kaartspel.envs.vectors import mark

LAYOUT = Layout(
    Part("players", (), SEATS, "The table size, with those who are out."),
    Part("highest_wins", (), 1, 'Whether `scoring` is `"highest"`.'),
    Part("starting_lives", (), MOST_LIVES, "The setting `lives`."),
    Part("max_laps", (), 100, "The lap limit."),
    Part("always_wash", (), 1, 'Whether `vuile_was` is `"always"`.'),
    Part("swap_all", (), 1, "Whether `swap all` is allowed."),
    Part(
        "phase", (), 3, "0 the dealer chooses, 1 swapping, 2 the last lap, 3 over.", holds="choice"
    ),
    Part("laps", (), 100, "Laps finished before anyone passed."),
    Part("dealer", (), SEATS - 1, "The dealer's seat.", holds="choice"),
    Part(
        "to_move",
        (),
        SEATS - 1,
        "The seat to move, or -1 once the game is over.",
        low=-1,
        holds="choice",
    ),
    Part(
        "passer",
        (),
        SEATS - 1,
        "The seat that passed first or called verbied, or -1.",
        low=-1,
        holds="choice",
    ),
    Part("deck_size", (), CARDS, "Cards not dealt."),
    Part("worth", (), 64, "Twice the worth of your hand; 0 while you cannot see one."),
    Part("lives", (SEATS,), MOST_LIVES, "Each seat's lives.", by_seat=True),
    Part(
        "hand_slots",
        (3,),
        CARDS,
        "1 + each of your cards, in the order that swaps use; or 0.",
        holds="cards",
    ),
    Part(
        "pot_slots",
        (3,),
        CARDS,
        "1 + each card of the pot, in that order; 0 while face down.",
        holds="cards",
    ),
    Part(
        "last_swaps",
        (SEATS, 2),
        CARDS,
        "1 + the cards a seat last gave and took; or 0.",
        holds="cards",
        by_seat=True,
    ),
    Part("hand", (CARDS,), 1, "Your cards.", holds="counts"),
    Part("pot", (CARDS,), 1, "The pot.", holds="counts"),
    Part("aside", (CARDS,), 1, "Cards put aside as vuile was.", holds="counts"),
    Part(
        "known",
        (SEATS, CARDS),
        1,
        "Cards that everyone knows a seat to hold.",
        holds="counts",
        by_seat=True,
    ),
    Part(
        "passed_on",
        (SEATS, CARDS),
        3,
        "The sum of 1 if a seat left a card in the pot in this round, and 2 if it gave it away.",
        holds="flags",
        by_seat=True,
    ),
)


@kernel
def sees_hand(s: Struct, seat: int) -> bool:
    return s.hand[seat, 0] != NO_CARD and not (s.phase == BLIND and seat == s.dealer)


@inlined
def observe(s: Struct, seat: int, o: Struct) -> None:
    """Fill the zeroed observation `o`, with seats counted clockwise from `seat`."""
    o.players, o.highest_wins, o.starting_lives = s.players, s.highest_wins, s.starting_lives
    o.max_laps, o.always_wash, o.swap_all = s.max_laps, s.always_wash, s.swap_all
    o.phase, o.laps, o.deck_size = s.phase, s.laps, CARDS - s.deck_top
    o.dealer, o.to_move = place_of(s, seat, s.dealer), place_of(s, seat, s.to_move)
    o.passer = place_of(s, seat, s.passer)
    if sees_hand(s, seat):
        o.worth = halves(s.hand[seat])
        for i in range(3):
            card = np.uint8(s.hand[seat, i])
            o.hand_slots[i], o.hand[card] = card + 1, 1
    if s.phase != BLIND:
        for i in range(3):
            card = np.uint8(s.pot[i])
            o.pot_slots[i], o.pot[card] = card + 1, 1
    if s.aside:
        mark(o.aside, as_int(s.aside))
    for other in range(s.players):
        place = np.uint8(place_of(s, seat, other))
        o.lives[place] = s.lives[other]
        for i in range(2):
            o.last_swaps[place, i] = s.last_swap[other, i] + 1
        mark(o.known[place], as_int(s.known[other]))
        mark(o.passed_on[place], as_int(s.declined[other]), as_int(s.given[other]))
