"""What one Duizenden seat knows, as an array."""

import numpy as np

from kaartspel.envs.duizenden.state import CARDS, JOKER, MOST_CARDS, SEATS
from kaartspel.envs.jit import Struct, as_int, inlined, kernel
from kaartspel.envs.layout import Layout, Part, copy_plane, write_wide
from kaartspel.envs.loops import place_of
from kaartspel.envs.vectors import mark

LAYOUT = Layout(
    Part("players", (), SEATS, "The table size."),
    Part("packs", (), 2, "The number of packs."),
    Part(
        "target",
        (2,),
        100,
        "The total that ends the match, as hundreds and the rest.",
        holds="wide",
    ),
    Part("max_rounds", (2,), 99, "The round limit, as hundreds and the rest.", holds="wide"),
    Part("reshuffles", (), 10, "The reshuffles allowed a round."),
    Part("round", (2,), 99, "The round, from 1, as hundreds and the rest.", holds="wide"),
    Part("reshuffles_left", (), 10, "The reshuffles left in this round."),
    Part("starter", (), SEATS - 1, "The seat that started this round.", holds="choice"),
    Part(
        "to_move",
        (),
        SEATS - 1,
        "The seat to move, or -1 once the game is over.",
        low=-1,
        holds="choice",
    ),
    Part(
        "phase",
        (),
        3,
        "0 draw or take, 1 use the taken top card, 2 lay or discard, 3 over.",
        holds="choice",
    ),
    Part("laps", (), 127, "Times that play has gone round; 0 in everyone's first turn."),
    Part("has_melded", (), 1, "Whether the mover has laid a meld in this turn."),
    Part("drawn", (), CARDS, "1 + the card that you drew in this turn, or 0.", holds="cards"),
    Part("deck_size", (), MOST_CARDS, "Cards in the deck."),
    Part("pile_size", (), MOST_CARDS, "Cards in the pile."),
    Part("hand_sizes", (SEATS,), MOST_CARDS, "Cards in each hand.", by_seat=True),
    Part(
        "totals",
        (SEATS, 2),
        127,
        "Totals, as hundreds (at least -128) and the rest.",
        low=-128,
        holds="wide",
        by_seat=True,
    ),
    Part(
        "table_points",
        (SEATS, 2),
        99,
        "Points in each seat's melds, as hundreds and the rest.",
        holds="wide",
        by_seat=True,
    ),
    Part("hand", (CARDS,), 4, "Copies of each card in your hand.", holds="counts"),
    Part(
        "pile", (MOST_CARDS,), CARDS, "1 + each card of the pile, top first; then 0.", holds="cards"
    ),
    Part("melded", (CARDS,), 4, "Copies of each card in all melds.", holds="counts"),
    Part(
        "recycled",
        (CARDS,),
        4,
        "Copies of each card that the last reshuffle put in the deck.",
        holds="counts",
    ),
    Part(
        "known",
        (SEATS, CARDS),
        4,
        "Copies of each card that everyone knows a seat to hold.",
        holds="counts",
        by_seat=True,
    ),
    Part(
        "ends",
        (SEATS, JOKER),
        7,
        "The sum of 1 if a card fits below a seat's run, 2 above one, and 4 in a set.",
        holds="flags",
        by_seat=True,
    ),
    Part(
        "stand_ins",
        (SEATS, JOKER),
        1,
        "Whether a joker in a seat's melds stands for the card.",
        holds="flags",
        by_seat=True,
    ),
    Part(
        "passed_on",
        (SEATS, CARDS),
        3,
        "The sum of 1 if a seat left a card on the pile in this round, and 2 if it discarded it.",
        holds="flags",
        by_seat=True,
    ),
)


@kernel
def observe(s: Struct, seat: int, o: Struct) -> None:
    """Fill the zeroed observation `o`, with seats counted clockwise from `seat`."""
    o.players, o.packs, o.reshuffles = s.players, s.packs, s.reshuffles
    write_wide(o.target, s.target)
    write_wide(o.max_rounds, s.max_rounds)
    write_wide(o.round, s.round)
    o.reshuffles_left = s.reshuffles - s.reshuffled
    o.starter = (s.round - 1 - seat) % s.players
    o.to_move = place_of(s, seat, s.to_move)
    o.phase, o.laps, o.has_melded = s.phase, min(s.turns // s.players, 127), s.has_melded
    o.drawn = s.drawn + 1 if seat == s.to_move else 0
    o.deck_size, o.pile_size = s.deck_end - s.deck_top, s.pile_size
    for depth in range(s.pile_size):
        o.pile[depth] = s.pile[np.uint64(s.pile_size - 1 - depth)] + 1
    copy_plane(o.hand, s.hand[seat])
    copy_plane(o.melded, s.melded)
    if s.reshuffled:
        copy_plane(o.recycled, s.recycled)
    for other in range(s.players):
        _observe_seat(s, other, place_of(s, seat, other), o)


@inlined
def _observe_seat(s: Struct, seat: int, place: int, o: Struct) -> None:
    o.hand_sizes[place] = s.hand_size[seat]
    write_wide(o.totals[place], as_int(s.totals[seat]))
    write_wide(o.table_points[place], as_int(s.table_points[seat]))
    copy_plane(o.known[place], s.known[seat])
    mark(o.ends[place], s.ends[seat, 0], s.ends[seat, 1], s.ends[seat, 2])
    mark(o.stand_ins[place], s.stand_ins[seat])
    mark(o.passed_on[place], s.declined[seat], s.discarded[seat])
