"""A game that is registered with one call gets all that does not need features."""

import dataclasses
from pathlib import Path

import gymnasium
import kuhn
import numpy as np
import pyspiel
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import ROOT, forgetting_games
from open_spiel.python import policy
from open_spiel.python.algorithms import cfr, expected_game_score
from pettingzoo.test import api_test
from sb3_contrib import MaskablePPO
from typer.testing import CliRunner

from kaartspel.agents import Agent, CardPlanes, MoveFeatures, SB3Agent, load_agent
from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.game_knowledge import Knowledge
from kaartspel.agents.games import register_knowledge
from kaartspel.agents.networks.actor import Actor, save_actor
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena import tournament
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.replies import look_ahead
from kaartspel.cli.main import app
from kaartspel.envs import (
    GAMES,
    Batch,
    IllegalMove,
    KaartspelError,
    aec_env,
    new_game,
    openspiel,
    register_game,
    register_variant,
)
from kaartspel.envs.sb3 import vec_env

pytestmark = pytest.mark.usefixtures("third_game")


class Timid(Agent):
    """Never bets, and calls only with the king."""

    def act(self, observations, masks):
        calls = kuhn.LAYOUT.named(observations)["card"] == 2
        return np.where(masks[:, kuhn.CHECK], kuhn.CHECK, kuhn.FOLD + calls)


def test_it_is_short():
    assert len((ROOT / "tests" / "kuhn.py").read_text().splitlines()) < 150


def test_game_and_batch():
    game = new_game("kuhn", decks=["QS KS"])
    with pytest.raises(IllegalMove, match="nobody has bet"):
        game.play("call")
    assert [game.play(move) for move in ("check", "Bet", "call")][-1]["scores"] == [-2, 2]
    batch = Batch("kuhn", np.arange(50))
    assert all(batch.step(np.full(50, action)).all() for action in (kuhn.BET, kuhn.FOLD))
    assert (batch.payoffs == [1, 0]).all()


@pytest.mark.filterwarnings("ignore:.*(Observation|observation).*")
def test_the_libraries_own_checks_pass():
    check_env(gymnasium.make("Kuhn-v0").unwrapped)
    assert gymnasium.make_vec("Kuhn-v0", 5).reset(seed=0)[0].shape == (5, 3)
    api_test(aec_env("kuhn"), num_cycles=20)
    openspiel.register("kuhn")
    pyspiel.random_sim_test(pyspiel.load_game("kaartspel_kuhn"), 10, True, False)


@pytest.mark.slow
def test_stock_ppo_learns_to_beat_random_play():
    model = MaskablePPO("MlpPolicy", vec_env("kuhn", 64), 0.01, n_steps=8, n_epochs=2, seed=0)
    results = tournament("kuhn", [SB3Agent(model.learn(3000)), "random"], matches=2000)
    assert results.agents[0].low > 0.55


def test_cfr_finds_the_known_value_of_the_game():
    game = openspiel.load_game("kuhn")
    assert len(policy.TabularPolicy(game).state_lookup) == 4 * len(kuhn.PACK.names)
    solver = cfr.CFRPlusSolver(game)
    for _ in range(40):
        solver.evaluate_and_update_policy()
    values = expected_game_score.policy_value(
        game.new_initial_state(), [solver.average_policy()] * 2
    )
    assert values[0] / 2 == pytest.approx(-1 / 18, abs=0.003)  # A margin is twice the chips won.


@pytest.mark.parametrize(
    ("encoder", "lacking"), [(CardPlanes(), "planes"), (MoveFeatures(), "features")]
)
def test_an_encoder_that_the_game_lacks_is_refused(encoder, lacking):
    with pytest.raises(KaartspelError, match=f"kuhn has no .* {lacking}"):
        vec_env("kuhn", 2, encoder=encoder)


@pytest.mark.slow
def test_tournaments_and_replay():
    results = tournament("kuhn", ["random", "random"], matches=20, record="r.jsonl", workers=2)
    assert results.matches == 20
    told = CliRunner().invoke(app, ["replay", "r.jsonl"], catch_exceptions=False).output
    assert "chips" in told
    assert "Won by" in told
    for missing in "greedy", "champion":
        with pytest.raises(KaartspelError, match=f"kuhn has no {missing}; it has random"):
            load_agent(missing, "kuhn")


def test_its_checkpoints_say_that_they_sample():
    save_actor(Path("agent.safetensors"), Actor("kuhn", Blueprint()))
    assert load_agent("agent", "kuhn").sample
    for flags, drew in ([], True), (["--no-sample"], False):
        command = ["tournament", "kuhn", "agent", "random", "--matches", "2", *flags]
        assert ("Sampled their moves: agent." in CliRunner().invoke(app, command).output) == drew


def test_a_spec_can_ask_for_wins_and_best_moves():
    with forgetting_games():
        register_variant("earnest", "kuhn", played_for="wins", samples=False)
        save_actor(Path("agent.safetensors"), Actor("earnest", Blueprint()))
        results = tournament("earnest", ["agent", "random"], matches=2)
    assert (results.ranked_by, results.agents[0].sampled) == ("win_rate", False)


def test_it_can_bring_a_heuristic(monkeypatch):
    def loves_to_bet(observations, actions, starts, scores):
        scores[:] = actions == kuhn.BET

    monkeypatch.setattr("kaartspel.agents.games.KNOWLEDGE", {})
    register_knowledge("kuhn", Knowledge({"greedy": loves_to_bet}))
    assert load_agent("greedy", "kuhn").choose(new_game("kuhn")) == "bet"


@pytest.mark.slow
def test_the_lookahead_finds_the_known_best_reply():
    """Betting wins unless the rival has the king: two times in three. Checking wins half."""
    rival = Entrant("timid", PortableAgent.pack(Timid(), "kuhn"))
    rate = look_ahead(rival, kuhn.KuhnSettings(), seed=0, matches=400).win_rate
    assert 0.6 < rate.low < 2 / 3 < rate.high


@pytest.mark.parametrize("name", ["my game", "Mine", "a/b", "", "kuhn"])
def test_a_name_that_cannot_be_used_registers_nothing(name):
    before = dict(GAMES), set(gymnasium.registry)
    with pytest.raises(KaartspelError, match="name"):
        register_game(dataclasses.replace(GAMES["kuhn"], name=name))
    assert (GAMES, set(gymnasium.registry)) == before
