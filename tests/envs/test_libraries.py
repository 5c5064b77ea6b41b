"""Tianshou and TorchRL with every seat learning. The manual's examples cover one seat."""

import numpy as np
import pytest
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.multiagent.marl import MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.utils.net.common import Net
from tianshou.utils.torch_utils import policy_within_training_step
from torchrl.envs import PettingZooWrapper, check_env_specs

from kaartspel.envs import WithMask, aec_env, game_spec
from kaartspel.envs.adapters.gym import CardEnv

SPEC = game_spec("eenendertigen")
pytestmark = pytest.mark.filterwarnings("ignore:PettingZoo in TorchRL is tested")


def table():
    return aec_env("eenendertigen", players=3, lives=1, max_laps=2)


def dqn(env):
    network = Net(state_shape=SPEC.layout.size, action_shape=SPEC.actions, hidden_sizes=[8])
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.5)
    return DQN(policy=policy, optim=AdamOptimizerFactory(lr=1e-3))


def collected_and_learned(algorithm, make):
    buffer = VectorReplayBuffer(2000, 1)
    collector = Collector(algorithm, DummyVectorEnv([make]), buffer, exploration_noise=True)
    collector.reset(gym_reset_kwargs={"seed": 0})
    with policy_within_training_step(algorithm.policy):
        returns = collector.collect(n_episode=5).returns
        algorithm.update(buffer, 32)
    assert not buffer.info.illegal_action.any()
    return returns


@pytest.mark.slow
def test_tianshou_pays_the_winner_of_three():
    env = PettingZooEnv(table())
    algorithm = MultiAgentOffPolicyAlgorithm(algorithms=[dqn(env) for _ in range(3)], env=env)
    returns = collected_and_learned(algorithm, lambda: PettingZooEnv(table()))
    assert np.sort(returns).tolist() == [[-1, -1, 1]] * 5


def test_tianshous_dqn_finds_the_mask():
    def make():
        return CardEnv("eenendertigen", encoder=WithMask(), lives=1)

    assert set(collected_and_learned(dqn(make()), make)) <= {-1, 1}


def test_torchrl_plays_on_after_a_player_drops_out():
    env = PettingZooWrapper(table(), use_mask=True, return_state=True, seed=0)
    torch.manual_seed(0)
    check_env_specs(env)
    for _ in range(3):
        rollout = env.rollout(500)["next"]
        assert rollout["terminated"][-1]
        assert sorted(rollout[f"player_{it}", "reward"].sum() for it in range(3)) == [-1, -1, 1]
        assert rollout["state"].shape[1] == 3 * SPEC.layout.size
