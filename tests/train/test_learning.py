import numpy as np
import pytest
import torch
from helpers import TINY
from sb3_contrib import MaskablePPO
from stable_baselines3.common.logger import Logger

from kaartspel.agents import load_agent
from kaartspel.agents.checkpoint import save_actor
from kaartspel.agents.features import as_records
from kaartspel.agents.trained import TrainedAgent
from kaartspel.arena import tournament
from kaartspel.envs import new_game
from kaartspel.train import calibration, load_config
from kaartspel.train.advantages import END, Chains
from kaartspel.train.lesson import _log_softmax
from kaartspel.train.ppo import SelfPlayPPO, first_actor


def model_of(name, overrides):
    config = load_config(name, TINY | overrides)
    model = SelfPlayPPO(config, first_actor(config))
    model.set_logger(Logger(None, []))
    return model


def test_advantages_against_values_worked_out_by_hand():
    """Seat 0 moves twice in a row, seat 1 drops out, and seat 2 is left waiting at the end."""
    chains, game = Chains(games=1, seats=3, capacity=7), np.array([0])

    def move(decision, seat):
        chains.link(game, np.array([seat]), np.array([decision]))

    for decision, seat in enumerate([0, 0, 1, 2]):
        move(decision, seat)
    chains.pay(game, np.array([[1.0, -2.0, 0.5]]), np.array([[False, True, False]]))
    for decision, seat in enumerate([0, 2, 0], start=4):
        move(decision, seat)
    chains.pay(game, np.array([[3.0, 9.0, 0.0]]), np.array([[True, True, False]]))
    values = np.float32([1, 2, 3, 4, 5, 6, 7])

    # With gamma 0.5 and lambda 0.5: A = r + 0.5 * V' - V + 0.25 * A'.
    a6 = 3 - 7
    a4 = 0 + 3.5 - 5 + 0.25 * a6
    a1 = 1 + 2.5 - 2 + 0.25 * a4
    a0 = 0 + 1 - 1 + 0.25 * a1
    a2 = -2 - 3  # The 9 came after seat 1 was out.
    a3 = 0.5 + 3 - 4
    assert chains.advantages(values, 0.5, 0.5).tolist() == [a0, a1, a2, a3, a4, 0, a6]


def test_the_ragged_softmax_is_a_softmax():
    logits, rows = torch.tensor([1.0, 2, 3, 500, 501]), torch.tensor([0, 0, 0, 1, 1])
    expected = torch.cat([logits[:3].log_softmax(0), logits[3:].log_softmax(0)])
    assert torch.allclose(_log_softmax(logits, rows, 2), expected)


def test_every_seat_is_paid_its_own_result():
    reward = {"chance": 0, "margin": 0, "win": 1, "waste": 0}
    rules = {"scoring": "highest", "players": [2, 4]}
    model = model_of(
        "eenendertigen", {"reward": reward, "rules": rules, "threads": 1, "ppo.n_steps": 200}
    )
    tables = model.tables[0]
    tables.collect(model.policy, [])
    paid, rounds = tables.rewards.rewards, sum(map(len, tables.finished_rounds))
    assert not paid[tables.rewards.following != END].any()
    # A winner who was dealt 31 may have had no decision to pay.
    assert 0.95 * rounds < paid.sum() <= rounds + 1e-3
    assert (np.diff(tables.buffer.starts) > 1).all()


def test_waste_is_charged_to_the_move_that_made_it():
    reward = {"chance": 0, "margin": 0, "win": 1, "waste": 100}
    model = model_of("eenendertigen", {"reward": reward, "threads": 1})
    tables = model.tables[0]
    tables.collect(model.policy, [])
    buffer = tables.buffer
    made = as_records(buffer.moves[buffer.picks], tables.kit.features.move)
    assert made["wasteful"].any()
    assert ((tables.rewards.rewards < 0) == (made["wasteful"] > 0)).all()


def test_calibration_corrects_the_winning_chance_and_nothing_else(tmp_path, monkeypatch):
    """Four equal players win a quarter each, and a new network says a half."""
    monkeypatch.setattr(calibration, "BATCH_SIZE", 16)
    overrides = {"rules.players": 4, "evaluation.calibration_matches": 1000}
    config, path = load_config("eenendertigen", overrides), tmp_path / "agent.safetensors"
    save_actor(path, before := first_actor(config))
    calibration.calibrate(path, config)
    agent, game = load_agent(path, "eenendertigen"), new_game("eenendertigen", 0, players=4)
    assert TrainedAgent(before).win_chance(game) > 0.45
    assert 0.15 < agent.win_chance(game) < 0.35
    game.play("keep")
    assert agent.preferences(game) == TrainedAgent(before).preferences(game)
    once = path.read_bytes()
    calibration.calibrate(path, config)  # As after a kill that came just too early to note it.
    assert path.read_bytes() == once


def test_only_learning_seats_are_steps():
    model = model_of(
        "eenendertigen", {"opponents": {"current": 0, "agents": {"random": 1}}, "rules.players": 4}
    )
    model.learn(1, log_interval=None)
    assert 0.1 < model.num_timesteps / (32 * 16) < 0.4


@pytest.mark.parametrize(("name", "steps"), [("duizenden", 400_000), ("eenendertigen", 300_000)])
def test_self_play_learns_to_beat_greedy(name, steps):
    model = model_of(name, {"ppo.games": 256, "ppo.batch_size": 512})
    model.learn(steps, log_interval=None)
    assert isinstance(model, MaskablePPO)
    agents = [TrainedAgent(model.agent_actor), load_agent("greedy", name)]
    assert (
        tournament(name, agents, matches=300 if name == "duizenden" else 2000).agents[0].low > 0.5
    )
