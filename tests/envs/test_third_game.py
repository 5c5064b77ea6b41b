"""A game that is registered with one call gets all that does not need features."""

import gymnasium
import kuhn
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from helpers import ROOT
from pettingzoo.test import api_test
from sb3_contrib import MaskablePPO
from typer.testing import CliRunner

from kaartspel.agents import Agent, SB3Agent, load_agent
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena import tournament
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.replies import look_ahead
from kaartspel.cli.main import app
from kaartspel.envs import GAMES, Batch, IllegalMove, KaartspelError, aec_env, new_game
from kaartspel.envs.sb3 import vec_env

SPEC = GAMES.pop("kuhn")  # Other tests count on the two games that we ship.


@pytest.fixture(autouse=True)
def _registered(monkeypatch):
    monkeypatch.setitem(GAMES, "kuhn", SPEC)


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


def test_the_adapters():
    check_env(gymnasium.make("Kuhn-v0").unwrapped)
    api_test(aec_env("kuhn"))
    assert gymnasium.make_vec("Kuhn-v0", 5).reset(seed=0)[0].shape == (5, 3)
    env = vec_env("kuhn", 64, opponent=Timid(), seed=0)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, learning_rate=3e-3, seed=0).learn(2048)
    assert tournament("kuhn", [SB3Agent(model), Timid()], matches=600).agents[0].low > 0.55


def test_tournaments_and_replay():
    results = tournament("kuhn", ["random", "random"], matches=20, record="r.jsonl", workers=2)
    assert results.matches == 20
    told = CliRunner().invoke(app, ["replay", "r.jsonl"], catch_exceptions=False).output
    assert "chips" in told
    assert "Won by" in told
    for missing in "greedy", "champion":
        with pytest.raises(KaartspelError, match=f"kuhn has no {missing}; it has random"):
            load_agent(missing, "kuhn")


def test_the_lookahead_finds_the_known_best_reply():
    """Betting wins unless the rival has the king: two times in three. Checking wins half."""
    rival = Entrant("timid", PortableAgent.pack(Timid(), "kuhn"))
    rate = look_ahead(rival, kuhn.KuhnSettings(), seed=0, matches=400).win_rate
    assert 0.6 < rate.low < 2 / 3 < rate.high
