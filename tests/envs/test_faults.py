"""A bad rule stops the engine with an error that points to the user's code."""

import sys
from types import ModuleType

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, forgetting_games

from kaartspel.arena import tournament, tournaments
from kaartspel.common.errors import BrokenGame, KaartspelError
from kaartspel.envs import GAMES, Batch, new_game, register_variant
from kaartspel.envs.duizenden import rules
from kaartspel.envs.jit import kernel
from kaartspel.envs.loops import ALLOWED, NOBODY

# One variant has all of these faults, so that it is compiled once. Its `lives` picks one.
NO_MOVE, ENDLESS_ROUND, ENDLESS_MATCH, NO_SEAT, UNCOUNTED, WRONG_INDEX = range(1, 7)


@kernel
def refusal(s, action):
    return 1 if action or (s.starting_lives == NO_MOVE and s.laps) else ALLOWED


@kernel
def play(s, action):
    fault, s.laps = s.starting_lives, 1
    if fault in (ENDLESS_MATCH, UNCOUNTED):
        s.to_move = NOBODY
        s.rounds_played += fault == ENDLESS_MATCH
    elif fault == NO_SEAT:
        s.to_move += 1
    elif fault == WRONG_INDEX:
        s.lives[s.players + 6] = 0


@pytest.fixture(scope="module", autouse=True)
def _faulty():
    with forgetting_games():
        register_variant("faulty", "eenendertigen", refusal=refusal, play=play, worst_margin=1)
        yield


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "rule", "suspect"),
    [
        (NO_MOVE, r"must have a legal move.*round 1 of the match with seed 7\b", refusal),
        (ENDLESS_ROUND, "a round must end", play),
        (ENDLESS_MATCH, "a match must end", play),
        (NO_SEAT, "to_move must be a seat", play),
        (UNCOUNTED, "rounds_played must go up", play),
        (WRONG_INDEX, "IndexError", play),
    ],
)
def test_a_bad_rule_stops_a_batch(fault, rule, suspect):
    batch = Batch("faulty", np.full(600, 7), threads=2, lives=fault)
    with pytest.raises(BrokenGame, match=f"the game faulty is broken: .*{rule}") as caught:
        batch.step(np.zeros(600, int), skip_forced=True)
    line = suspect.py_func.__code__.co_firstlineno
    assert f"{suspect.__name__} ({__file__}, line {line})" in str(caught.value)


@pytest.mark.slow
def test_no_agent_is_asked_to_move_without_a_legal_move_or_blamed_for_it(monkeypatch):
    batch = Batch("faulty", [0], lives=NO_MOVE)
    batch.step([0])
    for ask in batch.observe, batch.choices:
        with pytest.raises(BrokenGame, match="must have a legal move"):
            ask()
    monkeypatch.setattr(tournaments, "check_briefly", lambda *_: None)  # It can miss a rare fault.
    with pytest.raises(KaartspelError, match=r"^the game faulty is broken"):
        tournament("faulty", ["random", "random"], rules={"lives": NO_MOVE}, keep_going=True)


@kernel
def misspelt(s):
    s.lives[0] = s.pazzer


@kernel
def allocating(s):
    s.lives[0] = np.zeros(3)[0]


@pytest.mark.parametrize(
    ("start", "reason"), [(misspelt, "did you mean 'passer'"), (allocating, "cannot make")]
)
def test_a_kernel_that_does_not_compile_is_told_in_two_lines(start, reason):
    register_variant(start.__name__, "eenendertigen", start=start)
    with pytest.raises(BrokenGame, match=f"{start.__name__} is broken.*{reason}") as caught:
        new_game(start.__name__)
    _, place = str(caught.value).splitlines()
    assert f"{__file__}, line {start.py_func.__code__.co_firstlineno + 2}: s.lives[0]" in place


@kernel
def deal(s):
    """The top card goes under the deck."""
    for i in range(s.deck_end - 1):
        s.deck[i], s.deck[i + 1] = s.deck[i + 1], s.deck[i]
    rules.deal(s)


@kernel
def next_round(s):
    rules.next_round(s)
    deal(s)


@pytest.mark.slow
def test_a_deal_that_shuffle_hidden_does_not_fit_gives_no_worlds():
    register_variant("burn", "duizenden", deal=deal, next_round=next_round)
    game = new_game("burn", 0)
    for moves, problem in (1, "the observation of seat 0 changes"), (100, "cannot be played"):
        for _ in range(moves):
            game.play(game.legal_moves()[-1])
        with pytest.raises(BrokenGame, match=f"(?s)worlds must keep.*{problem}.*seed 0.*at deal"):
            game.redeal(game.to_move, 0)


CELL = """
from dataclasses import replace
from kaartspel.envs import game_spec, register_game
register_game(replace(game_spec("eenendertigen"), name="mine", worst_margin={}))
"""


@pytest.mark.filterwarnings("error")
def test_a_notebooks_cell_can_run_again_and_leaves_no_variant_of_the_old_rules():
    exec(CELL.format(2), {"__name__": "__main__"})
    register_variant("of-mine", "mine")
    exec(CELL.format(3), {"__name__": "__main__"})
    assert gymnasium.make("Mine-v0").unwrapped.games.batch.spec.worst_margin == 3
    assert "of-mine" not in GAMES
    with pytest.raises(KaartspelError, match="__main__ already has a game named 'mine'; give"):
        exec(CELL.format(4), {"__name__": "another"})
    with pytest.raises(KaartspelError, match="kaartspel already has a game named 'duizenden'"):
        register_variant("duizenden", "eenendertigen")


@pytest.mark.slow
def test_a_later_cell_does_not_change_a_game_that_is_not_compiled_yet(monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", notebook := ModuleType("__main__"))
    exec((ROOT / "tests" / "kuhn.py").read_text().replace('"kuhn"', '"cell"'), vars(notebook))
    notebook.start = misspelt
    assert new_game("cell").round == 1
