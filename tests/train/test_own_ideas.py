import os
import sys

import numpy as np
import pytest
import torch
from helpers import TINY, load_actor

from kaartspel.agents import load_agent, trust
from kaartspel.envs import KaartspelError, game_spec, new_game
from kaartspel.train import SelfPlayPPO, ppo_loss, read_curves, train

GAME = "eenendertigen"
IDEAS = """
import numpy as np
import torch

def losing(rounds):
    return -rounds.margins

def passing(positions, moves):
    return moves["passes"]

def worth(observations):
    return observations["worth"] / 64

def action_numbers(observations, actions, rows):
    return np.eye(14)[actions]

def too_few(observations):
    return np.zeros(3)

def not_finite(rounds):
    return rounds.margins * np.nan

def linear(inputs):
    return torch.nn.Linear(inputs, 1)

def entropy_alone(batch):
    return batch.entropy

def one_number(batch):
    return batch.entropy.mean()

def agent(game, seed):
    return __import__("kaartspel.agents").agents.load_agent("random", game)

class Tied(torch.nn.Module):
    def __init__(self, positions, moves):
        super().__init__()
        self.first, self.second = torch.nn.Linear(moves, moves), torch.nn.Linear(moves, moves)
        self.second.weight = self.first.weight

    def forward(self, positions, moves, rows):
        return self.second(self.first(moves).relu()).sum(1)
"""
NO_REWARD = {"reward.chance": 0, "reward.margin": 0, "reward.charges.wasteful": 0}


@pytest.fixture(autouse=True)
def ideas(tmp_path, monkeypatch):
    (tmp_path / "ideas.py").write_text(IDEAS)
    monkeypatch.syspath_prepend(tmp_path)
    yield __import__("ideas")
    del sys.modules["ideas"]


@pytest.mark.slow
def test_an_own_reward_for_rounds_is_what_is_learned():
    overrides = NO_REWARD | {"reward.per_round": "ideas:losing", "evaluation.against": "random"}
    run = train(
        GAME, "run", overrides=TINY | overrides | {"steps": 20_000, "evaluation.final_matches": 200}
    )
    assert run.final["random"].high < 0.3


@pytest.mark.slow
def test_an_own_reward_for_moves_is_learned_from_an_own_feature_alone(ideas):
    """Only the action's number tells this network which move is the pass."""
    network = {"move_features": ["wasteful"], "extra_move_features": ideas.action_numbers}
    overrides = NO_REWARD | {"reward.per_move": ideas.passing, "network": network}
    run = train(GAME, "run", overrides=TINY | overrides | {"ppo.gamma": 0.1, "steps": 10_000})
    game = new_game(GAME, 0)
    game.play("keep")
    assert run.agent.preferences(game)["pass"] > 0.8
    assert train("run", overrides={"steps": 11_000}, resume=True).steps >= 11_000


def test_a_network_gets_extra_features_and_the_observation(ideas):
    network = {
        "position_features": ["laps"],
        "extra_position_features": ideas.worth,
        "observation": True,
    }
    model = SelfPlayPPO(GAME, TINY | {"network": network}).learn(1)
    game, layout = new_game(GAME, 0), game_spec(GAME).layout
    game.play("keep")
    observation, actions = game.observation(game.to_move), np.flatnonzero(game.action_mask())
    actor = model.agent_actor
    choices = actor.inputs.of(observation[None], actions, np.array([0, len(actions)]))
    laps, worth, *scaled = actor.select(torch.from_numpy(choices.positions))[0].tolist()
    assert (laps, worth) == (0, layout.named(observation)["worth"] / 64)
    assert np.array(scaled) * layout.high == pytest.approx(observation)
    assert actor.for_play().logits(choices) == pytest.approx(actor.logits(choices), abs=1e-5)


def test_two_lambdas_are_two_rewards():
    rewards = [lambda positions, moves, pay=pay: 0 * moves["worth"] + pay for pay in (1, 2)]
    models = [SelfPlayPPO(GAME, TINY | NO_REWARD | {"reward.per_move": it}) for it in rewards]
    assert [set(it.learn(1).ppo.rollouts[0].rewards.of_moves) for it in models] == [{1}, {2}]
    assert (
        SelfPlayPPO(GAME, TINY | NO_REWARD | {"reward.per_move": rewards[1]}).config
        == models[1].config
    )


def test_a_critic_can_be_kept_from_the_hidden_cards():
    model = SelfPlayPPO(GAME, TINY | {"ppo.critic_sees_hidden": False}).learn(1000)
    assert len(model.policy.critic[0].weight) == len(model.config.network.position_features)
    assert model.rollout_buffer[0].critic_inputs.shape == model.rollout_buffer[0].positions.shape


def test_an_own_critic_learns_and_resumes(ideas):
    overrides = TINY | {"ppo.critic_factory": ideas.linear, "steps": 2000}
    train(GAME, "run", overrides=overrides)
    assert train("run", overrides={"steps": 3000}, resume=True).steps >= 3000
    model = SelfPlayPPO(GAME, overrides)
    before = model.policy.critic.weight.clone()
    assert not torch.equal(model.learn(1).policy.critic.weight, before)


@pytest.mark.slow
def test_an_own_policy_loss_is_what_is_minimised(ideas):
    """This one wants nothing but low entropy, and the default keeps plenty in so short a run."""
    entropies = []
    for loss in ideas.entropy_alone, ppo_loss:
        run = train(GAME, loss.__name__, overrides=TINY | {"ppo.policy_loss": loss})
        entropies.append(read_curves(run.folder)["train/entropy"][1][-1])
    assert entropies[0] < 0.2 < 0.5 < entropies[1]


@pytest.mark.slow
def test_tied_weights_save_and_stay_tied(ideas):
    overrides = TINY | {"network.factory": ideas.Tied, "steps": 2000}
    train(GAME, "run", overrides=overrides)
    scorer = load_actor(
        train("run", overrides={"steps": 3000}, resume=True).folder / "best.safetensors"
    ).scorer
    assert scorer.first.weight is scorer.second.weight
    assert not torch.equal(
        scorer.first.weight, SelfPlayPPO(GAME, overrides).agent_actor.scorer.first.weight
    )


@pytest.mark.parametrize(
    ("key", "code", "load"),
    [
        ("network.extra_position_features", "ideas:worth", lambda it: load_agent(it, GAME)),
        ("network.extra_move_features", "ideas:action_numbers", lambda it: load_agent(it, GAME)),
        ("reward.per_round", "ideas:losing", SelfPlayPPO.load),
        ("ppo.policy_loss", "ideas:entropy_alone", SelfPlayPPO.load),
        ("ppo.critic_factory", " ideas:linear", SelfPlayPPO.load),
        ("opponents.agents", {"ideas:agent ": 1}, SelfPlayPPO.load),
    ],
)
def test_a_checkpoint_runs_no_code_unless_trusted(key, code, load):
    SelfPlayPPO(GAME, TINY | {key: code}).save("mine")
    os.environ["KAARTSPEL_TRUST"], code = "", "".join(code).strip()
    del sys.modules["ideas"]
    with pytest.raises(KaartspelError, match=f"--trust {code}"):
        load("mine.safetensors")
    assert "ideas" not in sys.modules
    trust(code)
    load("mine.safetensors")
    __import__("ideas")


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ({"network.extra_position_features": "ideas:too_few"}, "ideas:too_few must give an array"),
        ({"network.extra_move_features": "ideas:worth"}, "ideas:worth failed: TypeError"),
        ({"reward.per_round": "ideas:not_finite"}, "ideas:not_finite must give finite"),
        ({"reward.per_round": "builtins:len"}, "builtins:len must give rewards of shape"),
        ({"ppo.policy_loss": "ideas:one_number"}, "one loss for each decision"),
        ({"ppo.policy_loss": "ideas:worth"}, r"ideas:worth failed: TypeError.*ideas.py, line"),
        ({"ppo.critic_factory": "builtins:int"}, "the critic builtins:int failed"),
    ],
)
def test_a_mistake_in_own_code_is_named(overrides, reason):
    with pytest.raises(KaartspelError, match=reason):
        SelfPlayPPO(GAME, TINY | overrides).learn(1)
