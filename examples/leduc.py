"""Leduc poker, as a game of your own. The manual's page "Add a game" walks through this file.

The pack has two jacks, two queens and two kings. Both players put in a chip and get one card. They
bet, a board card is turned up, and they bet again. A pair with the board wins, and else the higher
card. Each of those two stretches of betting is a *street*.

    kaartspel --import examples/leduc.py check leduc
    kaartspel --import examples/leduc.py train leduc
"""

import sys
from typing import Literal

import numpy as np

from kaartspel.envs import IllegalMove, register_game
from kaartspel.envs.cards import FACE_DOWN, Pack, move_words
from kaartspel.envs.jit import kernel
from kaartspel.envs.layout import Layout, Part
from kaartspel.envs.loops import ALLOWED, NOBODY, compile_loops, same_action, shared_fields
from kaartspel.envs.seeds import mix, shuffle
from kaartspel.envs.spec import GameSpec, Settings

# 1. The cards, the moves, the state and the observation.

PACK = Pack("JQK", suits="HS")
RANKS, CARDS = 3, 6
BOARD = 2  # Seat 0 holds `deck[0]`, seat 1 holds `deck[1]`, and then comes the board card.
MOVES = ["fold", "call", "raise"]  # To check is to call when there is nothing to pay.
FOLD, CALL, RAISE = range(3)
ACTIONS = len(MOVES)
RAISES = (2, 4)  # In chips, by street.

STATE = np.dtype(
    [
        *shared_fields(seats=2, cards=CARDS),
        ("street", np.int8),
        ("turns", np.int8),  # The moves made in this street.
        ("raises", np.int8),  # The raises made in this street.
        ("chips", np.int8, (2,)),  # What each seat has put in.
        ("bets", np.int8, (2, 4)),  # By street and turn: 1 + the action, or 0.
    ],
    align=True,
)
LAYOUT = Layout(
    Part("hand", (1,), CARDS, "1 + your card.", holds="cards"),
    Part("board", (1,), CARDS, "1 + the board card, or 0 while it is face down.", holds="choice"),
    Part("has_pair", (), 1, "Whether your card pairs with the board."),
    Part("chips", (2,), 13, "What you and the other have put in.", by_seat=True),
    Part("bets", (2, 4), ACTIONS, "By street and turn: 1 + the action, or 0.", holds="choice"),
)
OBSERVATION = LAYOUT.dtype


class LeducSettings(Settings):
    players: Literal[2] = 2


# 2. The rules, as kernels. `s` is the state of one match, which here is a single round.

NOTHING_TO_PAY, TWO_RAISES = 1, 2
REFUSALS = {
    NOTHING_TO_PAY: ("nothing_to_pay", "there is no bet to fold to; call to check"),
    TWO_RAISES: ("two_raises", "a street has at most two raises"),
}


@kernel
def start(s):
    s.deck_end = CARDS


@kernel
def next_round(s):
    s.round += 1
    for card in range(CARDS):
        s.deck[card] = card
    shuffle(s.deck, CARDS, mix(s.seed, s.round))
    deal(s)


@kernel
def deal(s):
    s.deck_top = 2
    s.to_move = s.street = s.turns = s.raises = 0
    s.chips[:] = 1
    s.bets[:] = 0


@kernel
def refusal(s, action):
    if action == FOLD and s.raises == 0:
        return NOTHING_TO_PAY
    if action == RAISE and s.raises == 2:
        return TWO_RAISES
    return ALLOWED


@kernel
def list_actions(s, actions):
    size = 0
    for action in range(ACTIONS):
        if refusal(s, action) == ALLOWED:
            actions[size] = action
            size += 1
    return size


@kernel
def play(s, action):
    seat, other = s.to_move, 1 - s.to_move
    s.bets[s.street, s.turns] = 1 + action
    s.turns += 1
    s.to_move = other
    if action == FOLD:
        end_round(s, 1 if other == 0 else -1)
    elif action == RAISE:
        s.chips[seat] = s.chips[other] + RAISES[s.street]
        s.raises += 1
    elif s.turns > 1:  # A call ends the street, unless it is the street's first move.
        s.chips[seat] = s.chips[other]
        if s.street == 0:
            s.deck_top += 1
            s.street, s.to_move, s.turns, s.raises = 1, 0, 0, 0
        else:
            end_round(s, np.sign(strength(s, 0) - strength(s, 1)))


@kernel
def strength(s, seat):
    rank = s.deck[seat] % RANKS
    return RANKS if rank == s.deck[BOARD] % RANKS else rank


@kernel
def end_round(s, result):
    """`result` is 1 if seat 0 wins, -1 if seat 1 does, and 0 if they split the pot."""
    won = result * min(s.chips[0], s.chips[1])
    s.round_points[0], s.round_points[1] = won, -won
    s.payoffs[0], s.payoffs[1] = (1 + result) / 2, (1 - result) / 2
    s.to_move, s.is_over = NOBODY, True
    s.rounds_played += 1


@kernel
def observe(s, seat, o):
    o.hand[0] = 1 + s.deck[seat]
    if s.street == 1:
        o.board[0] = 1 + s.deck[BOARD]
        o.has_pair = strength(s, seat) == RANKS
    o.chips[0], o.chips[1] = s.chips[seat], s.chips[1 - seat]
    for street in range(2):
        for turn in range(4):
            o.bets[street, turn] = s.bets[street, turn]


same_move = same_action  # An action means the same, whatever the hidden cards are.

# 3. The game for people, in plain Python. Here a state's fields are read as `s["chips"]`.


def read_move(s, move):
    verb, rest = move_words(move)
    if rest or verb not in MOVES:
        raise IllegalMove(f"the moves are {', '.join(MOVES)}")
    return MOVES.index(verb)


def hands(s):
    return [PACK.listed([card]) for card in s["deck"][:2]]


def view(s, shared):
    board = PACK.listed([s["deck"][BOARD]]) if s["street"] else []
    return shared | {"hand": hands(s)[shared["seat"]], "board": board, "chips": s["chips"].tolist()}


def table(view):
    rows = [("board", [view["board"] or [FACE_DOWN]])]
    for seat, chips in enumerate(view["chips"]):
        hand = view["hand"] if seat == view["seat"] else [FACE_DOWN]
        rows.append((f"{{{seat}}}, in for {chips}", [hand]))
    return rows


def shown(s):
    won = s["round_points"].astype(int).tolist()
    return {
        "round": 1,
        "ending": "showdown" if s["chips"][0] == s["chips"][1] else "fold",
        "ended_by": None,
        "hands": hands(s),
        "scores": won,
        "outcomes": [f"{chips:+} chips" for chips in won],
    }


# 4. Other deals that a seat cannot tell from the true one, for agents that search.


def shuffle_hidden(trail, seat, seed, decks):
    s = trail[-1]
    seen = [seat, BOARD] if s["street"] else [seat]
    places = [place for place in range(CARDS) if place not in seen]
    decks[:, 0] = s["deck"]
    unseen = np.sort(decks[:, 0, places])  # Sorted, so that their true order leaves no trace.
    decks[:, 0, places] = np.random.default_rng(seed).permuted(unseen, axis=1)


# 5. Putting it together.

register_game(
    GameSpec(
        name="leduc",
        version=0,
        settings=LeducSettings,
        max_players=2,
        pack=PACK,
        state=STATE,
        layout=LAYOUT,
        actions=ACTIONS,
        loops=compile_loops(sys.modules[__name__]),
        round_scale=2,  # A margin is your chips less the other's, so rewards come out in chips.
        worst_margin=26,
        refusals=REFUSALS,
        action=read_move,
        move=lambda s, action: MOVES[action],
        scores=lambda s: s["round_points"],
        hands=hands,
        view=view,
        shown=shown,
        table=table,
        shuffle_hidden=shuffle_hidden,
    )
)
