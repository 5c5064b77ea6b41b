"""Duizenden's cards, and the fields of one game's state."""

import numpy as np

from kaartspel.envs.cards import Pack
from kaartspel.envs.loops import shared_fields

PACK = Pack("A23456789TJQK", joker=True)
RANKS = 13
JOKER = 52
CARDS = 53
QUEEN_OF_SPADES = PACK.card("QS")
POINTS = np.array(([20] + [5] * 8 + [10] * 4) * 4 + [25])
POINTS[QUEEN_OF_SPADES] = 100
RANK = np.array([*range(RANKS)] * 4 + [RANKS])  # Jokers pair with each other only.

SEATS = 6
HAND = 13
MOST_CARDS = 108  # All the cards of two packs.
MOST_MELDS = MOST_CARDS // 3

# A turn starts with DRAWING. CLAIMING lies between `take` and the use of the top card.
DRAWING, CLAIMING, LAYING, SHOWN = range(4)
PHASES = ("draw", "claim", "lay", "shown")
WENT_OUT, LAST_PAIR, DECK_SPENT = range(3)
ENDINGS = ("went_out", "last_pair", "deck_spent")

STATE = np.dtype(
    [
        *shared_fields(SEATS, MOST_CARDS),
        ("packs", np.int64),
        ("target", np.int64),
        ("reshuffles", np.int64),
        ("max_rounds", np.int64),
        ("phase", np.int64),
        ("turns", np.int64),  # Finished turns of this round.
        ("drawn", np.int64),  # The card drawn in this turn, if any.
        ("has_melded", np.bool_),  # In this turn.
        ("pile_size", np.int64),
        ("melds", np.int64),
        ("ending", np.int64),
        ("ended_by", np.int64),
        ("queens_caught", np.int64),  # Queens of spades in hand when the last round ended.
        ("totals", np.int32, (SEATS,)),
        ("table_points", np.int16, (SEATS,)),
        ("hand_size", np.int8, (SEATS,)),
        ("holds", np.int64, (SEATS,)),  # `hand` as a set of cards.
        ("ends", np.int64, (SEATS, 3)),  # The cards that fit a seat's melds: low, high, set.
        ("stand_ins", np.int64, (SEATS,)),  # The cards that a seat's jokers stand for.
        ("discarded", np.int64, (SEATS,)),  # The cards that a seat has discarded in this round.
        ("declined", np.int64, (SEATS,)),  # The top cards that a seat left lying when it drew.
        ("pile", np.int8, (MOST_CARDS,)),  # Bottom card first.
        ("melded", np.int8, (CARDS,)),
        ("recycled", np.int8, (CARDS,)),  # What the last reshuffle put in the deck.
        ("hand", np.int8, (SEATS, CARDS)),
        ("known", np.int8, (SEATS, CARDS)),  # The part of each hand that everyone saw go in.
        # A meld is a line of slots: the 14 ranks of a suit from ace to ace, or the 4 suits of a
        # rank. Melds are kept oldest first.
        ("meld_owner", np.int8, (MOST_MELDS,)),
        ("meld_is_set", np.int8, (MOST_MELDS,)),
        ("meld_line", np.int8, (MOST_MELDS,)),  # The suit of a run, the rank of a set.
        ("meld_slots", np.int16, (MOST_MELDS,)),  # The slots that are filled, as bits.
        ("meld_jokers", np.int16, (MOST_MELDS,)),  # Those of them that hold a joker.
    ],
    align=True,
)
