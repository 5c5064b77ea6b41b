"""Kuhn poker: the smallest game that plugs in, and one whose best replies are known.

Both players put in a chip and get one of three cards. They may check or bet one more chip, and a
bet is called or folded. Whoever gains chips wins the match.
"""

import sys
from typing import Literal

import numpy as np

from kaartspel.envs import IllegalMove, register_game
from kaartspel.envs.cards import FACE_DOWN, Pack, move_words
from kaartspel.envs.jit import kernel
from kaartspel.envs.layout import Layout, Part
from kaartspel.envs.loops import (
    ALLOWED,
    NOBODY,
    compile_loops,
    same_action,
    shared_fields,
)
from kaartspel.envs.seeds import mix, shuffle
from kaartspel.envs.spec import GameSpec, Settings

NAME, PACK = "kuhn", Pack("JQK", suits="S")
MOVES = ["check", "bet", "fold", "call"]
CHECK, BET, FOLD, CALL, ACTIONS = range(5)
STATE = np.dtype(
    [*shared_fields(2, cards=3), ("turns", np.int8), ("has_bet", np.bool_)], align=True
)
LAYOUT = Layout(
    Part("card", (), 2, "Your card."),
    Part("turns", (), 3, "The moves so far."),
    Part("has_bet", (), 1, "Whether someone has bet."),
)
OBSERVATION, same_move = LAYOUT.dtype, same_action


class KuhnSettings(Settings):
    players: Literal[2] = 2


@kernel
def start(s):
    s.deck_top, s.deck_end = 2, 3


@kernel
def next_round(s):
    s.round += 1
    for card in range(3):
        s.deck[card] = card
    shuffle(s.deck, 3, mix(s.seed, s.round))
    deal(s)


@kernel
def deal(s):
    """Seat `i` holds `deck[i]`."""
    s.to_move, s.turns, s.has_bet = 0, 0, False


@kernel
def refusal(s, action):
    return ALLOWED if (action >= FOLD) == s.has_bet else 1 + s.has_bet


@kernel
def list_actions(s, actions):
    actions[0], actions[1] = (FOLD, CALL) if s.has_bet else (CHECK, BET)
    return 2


@kernel
def play(s, action):
    s.turns, s.to_move = s.turns + 1, 1 - s.to_move
    if action == BET:
        s.has_bet = True
    elif action != CHECK or s.turns == 2:
        winner = s.to_move if action == FOLD else int(s.deck[1] > s.deck[0])
        chips = 2 if action == CALL else 1
        s.round_points[winner], s.round_points[1 - winner], s.payoffs[winner] = chips, -chips, 1
        s.to_move, s.is_over, s.rounds_played = NOBODY, True, 1


@kernel
def observe(s, seat, o):
    o.card, o.turns, o.has_bet = s.deck[seat], s.turns, s.has_bet


def shuffle_hidden(trail, seat, seed, decks):
    own, steps = trail["deck"][0, seat], np.random.default_rng(seed).integers(1, 3, len(decks))
    decks[:, 0, [seat, 1 - seat, 2]] = (own + np.outer(steps, [0, 1, 2])) % 3


def action(s, move):
    verb, rest = move_words(move)
    if rest or verb not in MOVES:
        raise IllegalMove(f"the moves are {', '.join(MOVES)}")
    return MOVES.index(verb)


def hands(s):
    return [PACK.listed([card]) for card in s["deck"][:2]]


def shown(s):
    chips = s["round_points"].astype(int).tolist()
    outcomes = [f"{it:+} chips" for it in chips]
    told = {"hands": hands(s), "scores": chips, "outcomes": outcomes}
    return {"round": 1, "ending": "settled", "ended_by": None, **told}


def table(view):
    cards = [view["hand"] if seat == view["seat"] else [FACE_DOWN] for seat in range(2)]
    return [("{0}", [cards[0]]), ("{1}", [cards[1]])]


register_game(
    GameSpec(
        name=NAME,
        version=0,
        settings=KuhnSettings,
        max_players=2,
        pack=PACK,
        state=STATE,
        layout=LAYOUT,
        actions=ACTIONS,
        loops=compile_loops(sys.modules[__name__]),
        round_scale=1,
        worst_margin=4,
        refusals={1: ("no_bet", "nobody has bet"), 2: ("answer", "call the bet, or fold")},
        action=action,
        move=lambda s, action: MOVES[action],
        scores=lambda s: s["round_points"],
        hands=hands,
        view=lambda s, shared: shared | {"hand": hands(s)[shared["seat"]]},
        shown=shown,
        table=table,
        shuffle_hidden=shuffle_hidden,
    )
)
