"""The manual's house rules, old and new, and what else a variant may and may not change."""

import re
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from helpers import ROOT, forgetting_games, played_out

from kaartspel.agents import CardPlanes, MoveFeatures, analyse, load_agent
from kaartspel.arena import read_records, tournament
from kaartspel.envs import (
    GAMES,
    Batch,
    IllegalMove,
    KaartspelError,
    check_game,
    game_spec,
    new_game,
    register_variant,
)
from kaartspel.envs.duizenden import rules as duizenden
from kaartspel.envs.eenendertigen import legality, state
from kaartspel.envs.engine.registry import MODULES
from kaartspel.envs.jit import kernel
from kaartspel.envs.layout import Layout, Part
from kaartspel.envs.loops import NOBODY
from kaartspel.train import SelfPlayPPO

PAGE = (ROOT / "docs/games.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"(?s)```python\n(.*?)```", PAGE)[1]
OLD_EXAMPLE = (ROOT / "tests/data/bold.py").read_text(encoding="utf-8")
# Seat 0 holds 8 and the dealer 30; with the second deck, both hold 8.
DECK, EVEN = "7H 7C 8S JC TC QC 9D 8D 9H", "7H 7C 8S 7D 7S 8H 9D TD 9H"


@pytest.fixture(scope="module")
def bold():
    """A variant is compiled each time that it is registered, so the tests share one."""
    with forgetting_games():
        exec(OLD_EXAMPLE, {"__name__": "bold"})
        yield game_spec("bold")


@pytest.fixture(autouse=True)
def _keep_only_bold(bold):
    with forgetting_games():
        yield
    GAMES["bold"] = bold


def shown(moves, deck=DECK, **rules):
    game = new_game("bold", decks=[deck], **rules)
    return game, [game.play(move) for move in ["keep", *moves]][-1]


@pytest.mark.slow
def test_the_example_is_short_and_makes_the_dealer_pay_double():
    assert len([line for line in EXAMPLE.splitlines() if line]) <= 10
    exec(EXAMPLE, {"__name__": "house"})
    game = new_game("house", decks=[EVEN])
    for move in "keep", "pass", "pass":
        game.play(move)
    assert game.scores == [2, 1]
    check_game("house", 60)


@pytest.mark.parametrize(
    ("moves", "deck", "lives", "left"),
    [
        (["pass", "pass"], DECK, 3, [1, 3]),
        (["swap 7H 9H", "pass", "pass"], DECK, 3, [2, 3]),  # The other one passed first.
        (["pass", "pass"], DECK, 1, [0, 1]),
        (["pass", "pass"], EVEN, 2, [0, 1]),
        (["pass", "pass"], EVEN, 1, [1, 1]),  # A round cannot put everyone out.
    ],
)
def test_the_first_passer_with_the_lowest_hand_loses_two_lives(moves, deck, lives, left):
    game, _ = shown(moves, deck, lives=lives)
    assert game.scores == left
    assert game.is_over == (0 in left)


def test_the_result_and_the_rewards_follow_the_rule():
    assert shown(["pass", "pass"])[1]["outcomes"][0] == "worth 8, loses 2 lives and has 1 left"
    env = gymnasium.make("Bold-v0", episode="round")
    env.reset(seed=0)
    assert env.step(state.VERBIED)[1] == -2  # An illegal action is no cheaper than that.
    assert new_game("eenendertigen").spec.worst_margin == 1


@pytest.mark.slow
def test_it_inherits_agents_encoders_and_analysis():
    plain, bold = (Batch(name, np.arange(50)) for name in ("eenendertigen", "bold"))
    for batch in plain, bold:
        batch.step(np.zeros(50, int))
    for agent in "greedy", "expert", "champion":
        own, base = (load_agent(agent, it.spec.name).act(*it.observe()) for it in (bold, plain))
        assert (own == base).all()
    for encoder in CardPlanes(), MoveFeatures():
        envs = (gymnasium.make(it, encoder=encoder) for it in ("Bold-v0", "Eenendertigen-v0"))
        assert np.array_equal(*(env.reset(seed=0)[0] for env in envs))
    for name, lives in ("eenendertigen", 1), ("bold", 2):
        game = new_game(name, decks=[DECK])
        game.play("keep")
        verdicts = {it.move: it for it in analyse(game, effort=0.2, include="pass")}
        assert verdicts["pass"].facts["points"] == pytest.approx(-lives, abs=0.3)


@pytest.mark.slow
def test_its_files_say_which_game_they_are_of():
    settings = {"steps": 1000, "ppo.games": 32, "ppo.n_steps": 16, "ppo.batch_size": 128}
    SelfPlayPPO({"game": "bold", "start_from": "champion"}, settings).learn(1000).save("agent")
    tournament("bold", ["agent", "greedy"], matches=2, record="games.jsonl")
    assert {record.game for record in read_records("games.jsonl")} == {"bold"}
    with pytest.raises(KaartspelError, match="it plays 'bold', not eenendertigen"):
        load_agent("agent", "eenendertigen")
    agent = load_agent("agent", "bold")
    assert not agent.sample
    with pytest.raises(KaartspelError, match=r"^this agent plays bold, not eenendertigen"):
        tournament("eenendertigen", [agent, "greedy"], matches=2)
    with pytest.raises(KaartspelError, match="this agent plays bold, not eenendertigen"):
        gymnasium.make_vec("Eenendertigen-v0", 8, opponent=agent).reset(seed=0)
    del GAMES["bold"]
    with pytest.raises(KaartspelError, match=r"(?s)unknown game 'bold'.*--import"):
        load_agent("agent", "eenendertigen")


@kernel
def no_early_pass(s, action):
    return 99 if action == state.PASS and s.laps == 0 else legality.refusal(s, action)


def test_a_variant_of_a_variant_can_forbid_a_move():
    register_variant("patient", "bold", refusal=no_early_pass)
    game = new_game("patient", decks=[DECK])
    game.play("keep")
    assert len(game.legal_moves()) == 9
    with pytest.raises(IllegalMove, match="pass: a house rule forbids it"):
        game.play("pass")
    for move in "swap 7H 9H", "swap JC 8D", "pass", "swap 8D JC":
        game.play(move)
    assert game.scores == [1, 3]
    check_game("patient", 20, players=3)
    assert MODULES["patient"] == __name__


@kernel
def with_a_bonus(s, action):
    duizenden.make_move(s, action)
    if s.to_move == NOBODY:
        s.round_points[s.ended_by] += 25
        duizenden.settle(s)


@pytest.mark.slow
def test_duizenden_can_pay_for_ending_the_round():
    register_variant("bonus", "duizenden", play=with_a_bonus, worst_margin=1105)
    plain, bonus = (played_out(new_game(it, 3, max_rounds=1)) for it in ("duizenden", "bonus"))
    ender = bonus.last_round["ended_by"]
    assert np.subtract(bonus.scores, plain.scores).tolist() == [25 * (ender == 0), 25 * ender]
    assert "+25 by a house rule" in bonus.last_round["outcomes"][ender]
    check_game("bonus", 8, max_rounds=2)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"layout": Layout(Part("card", (), 1, ""))}, "keeps the observations and actions"),
        ({"observe": no_early_pass}, "cannot change observe"),
        ({"pley": with_a_bonus}, "did you mean 'play'"),
        ({"play": lambda s, action: None, "worst_margin": 1}, "put @kernel above it"),
        ({"play": with_a_bonus}, "must also give worst_margin"),
    ],
)
def test_a_change_that_cannot_work_is_refused(changes, reason):
    with pytest.raises(KaartspelError, match=reason):
        register_variant("mine", "eenendertigen", **changes)
    assert "mine" not in GAMES


EDITED = """
from enum import IntEnum
from kaartspel.envs import new_game, register_variant
from kaartspel.envs.jit import kernel
from stakes import STAKE

class Extra(IntEnum):
    LIVES = {0}

@kernel
def start(s):
    s.lives[0], s.lives[1], s.lives[2] = STAKE, Extra.LIVES.value, below()

register_variant("mine", "eenendertigen", start=start)

@kernel
def below():
    return {0}

print(new_game("mine", players=3).scores)
"""


@pytest.mark.slow
def test_every_edit_counts_in_a_new_process(tmp_path):
    for lives in 4, 5:
        (tmp_path / "stakes.py").write_text(f"STAKE = {lives}")
        (tmp_path / "mine.py").write_text(EDITED.format(lives))
        printed = subprocess.check_output([sys.executable, "-B", "mine.py"], text=True)
        assert printed == f"{[lives] * 3}\n"


def test_only_the_loops_that_a_change_reaches_are_compiled_again(bold):
    base = game_spec("eenendertigen").loops
    kept = {key for key, it in bold.loops._asdict().items() if callable(it)}
    kept = {key for key in kept if getattr(bold.loops, key).compiled is getattr(base, key)}
    assert kept >= {"start", "observe", "choices"} and not kept & {"step", "trace", "replay"}
