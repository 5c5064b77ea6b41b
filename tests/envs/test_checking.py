"""`check_game` passes our games and examples, and finds each kind of fault that we plant."""

import ast
import dataclasses
import re
from types import ModuleType
from typing import Literal

import leduc as poker
import numpy as np
import pytest
from helpers import SEEDS, TABLES, forgetting_games
from hypothesis import given
from typer.testing import CliRunner

from kaartspel.arena import tournament
from kaartspel.cli.main import app
from kaartspel.envs import GAMES, KaartspelError, check_game, new_game, register_game
from kaartspel.envs.jit import kernel
from kaartspel.envs.loops import ALLOWED, NOBODY, compile_loops
from kaartspel.play.lobby import Lobby
from kaartspel.train import train

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("leduc")]


@given(TABLES, SEEDS)
def test_our_games_pass_at_any_table(table, seed):
    check_game(table[0], 8, seed, **table[1])


@pytest.mark.usefixtures("third_game")
@pytest.mark.parametrize("name", ["eenendertigen", "kuhn", "leduc"])
def test_the_command_passes_a_sound_game(name):
    done = CliRunner().invoke(app, ["check", name, "--matches", "100"], catch_exceptions=False)
    assert (done.exit_code, done.output) == (0, f"{name} passed every check in 100 matches.\n")


# One copy of Leduc has all faults of kernels, so that it is compiled once. A setting picks one.
FAULTS = {
    1: "only a stubborn player: a round must end",
    2: "list_actions gives an action",
    3: "refusal allows an action",
    4: "each once and the lowest first",
    5: "bounds of its layout, but 'chips'",
    6: "a seed and the moves must decide",
    7: "payoffs must be 0 until",
    8: "over 26 behind the others in a round, but one falls up to",
    9: "tell two deals apart only by the observation's has_pair",
    10: "deal must give the same round again",
    11: "next_round must add one",
    12: "round_points must outlast",
    13: "after the deal a seat must be to move",
    14: "tell two deals apart only by the legal moves",
}


class Faulty(poker.LeducSettings):
    fault: Literal[(0, *FAULTS)] = 0


@kernel
def next_round(s):
    poker.next_round(s)
    s.round += s.fault == 11
    s.round_points[:] = 0
    deal(s)


@kernel
def deal(s):
    poker.deal(s)
    s.reshuffled += s.fault == 10
    s.to_move += 2 * (s.fault == 13)


@kernel
def refusal(s, action):
    if s.fault == 14 and action == poker.RAISE and s.deck[1 - s.to_move] == 0:
        return 1
    return ALLOWED if s.fault == 3 else poker.refusal(s, action)


@kernel
def list_actions(s, actions):
    size = 0
    for action in range(poker.ACTIONS):
        is_listed = (poker.refusal(s, action) if s.fault == 3 else refusal(s, action)) == ALLOWED
        if is_listed or s.fault == 2:
            actions[size], size = action, size + 1
    if s.fault == 4:
        actions[0], actions[size - 1] = actions[size - 1], actions[0]
    return size


@kernel
def play(s, action):
    if s.fault == 1 and action == poker.RAISE:
        return
    poker.play(s, action)
    if s.fault == 6:
        s.deck[5] = np.random.randint(6)
    if s.to_move == NOBODY:
        s.payoffs[0] *= 1 + (s.fault == 7)
        s.round_points[0] *= 1 + (s.fault == 8)
        if s.fault == 12 and s.round == 1:
            s.is_over, s.payoffs[0], s.payoffs[1] = False, 0, 0


@kernel
def observe(s, seat, o):
    poker.observe(s, seat, o)
    o.chips[0] += s.fault == 5
    if s.fault == 9:
        o.has_pair = s.deck[1 - seat] == 0


@pytest.fixture(scope="module")
def loops():
    module = ModuleType("faulty")
    own = {it.__name__: it for it in (next_round, deal, refusal, list_actions, play, observe)}
    vars(module).update(vars(poker) | own)
    return compile_loops(module)


@pytest.fixture
def plant(leduc):
    def register(**changes):
        register_game(dataclasses.replace(GAMES["leduc"], name="faulty", **changes))

    with forgetting_games():
        yield register


@pytest.fixture
def faulty(plant, loops):
    fields = [(name, poker.STATE[name]) for name in poker.STATE.names]
    state = np.dtype([("fault", np.int64), *fields], align=True)
    plant(loops=loops, state=state, settings=Faulty, shuffle_hidden=None)


@pytest.mark.usefixtures("faulty")
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_in_a_kernel_is_found(fault):
    rule = FAULTS[fault].split(": ")[-1]
    with pytest.raises(
        KaartspelError, match=f"(?s)^the game faulty is broken: .*{rule}.*{__file__}"
    ):
        check_game("faulty", fault=fault)


@pytest.mark.usefixtures("faulty")
def test_every_choice_of_a_setting_is_tried_unless_settings_are_given():
    check_game("faulty", 100, fault=0)
    with pytest.raises(KaartspelError, match="a round must end"):
        check_game("faulty", 200)


@pytest.mark.usefixtures("faulty")
def test_the_error_has_a_seed_and_moves_that_show_the_fault():
    with pytest.raises(KaartspelError) as caught:
        check_game("faulty", fault=8)
    seed, moves = re.search(r"seed=(\d+), fault=8\) after (.*)", str(caught.value)).groups()
    game = new_game("faulty", int(seed), fault=8)
    for move in ast.literal_eval(moves):
        game.play(move)
    assert abs(game.scores[0] - game.scores[1]) > 26


def no_board(s, shared):
    return poker.view(s, shared) | {"board": []}


def any_deal(trail, seat, seed, decks):
    decks[:, 0] = np.roll(trail["deck"][0], 1)


@pytest.mark.parametrize(
    ("changes", "rule"),
    [
        ({"view": no_board}, "the seat's view and the moves do not.*observation's board"),
        ({"table": lambda view: poker.table(view)[1:]}, "the seat's table and the moves do not"),
        ({"view": lambda s, it: poker.view(s, it) | {"all": poker.hands(s)}}, "one changes all"),
        ({"view": lambda s, it: poker.view(s, it) | {"n": s["turns"]}}, "that JSON can hold"),
        ({"shuffle_hidden": any_deal}, "worlds must keep what a seat has seen.*'hand'"),
        ({"move": lambda s, action: poker.MOVES[min(action, 1)]}, "action 2 is 'call'"),
        ({"move": lambda s, action: "bet"}, "'bet', which is refused"),
        ({"shown": lambda s: {}["oops"]}, f"KeyError: 'oops' .in {__file__}, line"),
        ({"actions": 2}, "the same actions"),
    ],
)
def test_a_fault_in_the_spec_is_found(plant, changes, rule):
    plant(**changes)
    with pytest.raises(KaartspelError, match=f"^the game faulty is broken: .*{rule}"):
        check_game("faulty")


@pytest.mark.parametrize(
    "use",
    [
        lambda game: tournament(game, ["random", "random"], matches=2),
        lambda game: Lobby(game),
        lambda game: train(game, "run"),
    ],
    ids=["tournament", "play", "train"],
)
def test_a_users_game_is_checked_before_it_is_used(plant, use, tmp_path):
    plant(view=no_board)
    with pytest.raises(KaartspelError, match="an observation must show nothing"):
        use("faulty")
    assert not (tmp_path / "run").exists()
