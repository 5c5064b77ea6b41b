"""The agent in an environment's other seats."""

import sys

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3.common.env_util import make_vec_env

from kaartspel.envs import Agent, KaartspelError
from kaartspel.envs.sb3 import vec_env
from kaartspel.envs.seats.agent import RandomAgent
from kaartspel.envs.seeds import SEEDS

ID = "kaartspel.envs:Eenendertigen-v0"


class Counting(RandomAgent):
    rows = 0

    def act(self, observations, masks):
        self.rows += len(masks)
        return super().act(observations, masks)


def play(env, steps=12):
    for _ in range(steps):
        env.step(np.stack(env.env_method("action_masks")).argmax(axis=1))


@pytest.mark.parametrize("way", ["set_attr", "env_method", "make_vec_env"])
def test_a_new_opponent_takes_over_in_sb3(way):
    old, new = Counting(), Counting()
    if way == "make_vec_env":
        env = make_vec_env(ID, 1, seed=0)
        env.env_method("set_wrapper_attr", "opponent", old)
    else:
        env = vec_env("eenendertigen", 4, seed=0, opponent=old)
    env.reset()
    play(env)
    before = old.rows
    if way == "set_attr":
        env.set_attr("opponent", new)
    else:
        env.env_method("set_wrapper_attr", "opponent", new)
    play(env)
    assert old.rows == before > 0
    assert new.rows > 0
    assert env.get_attr("opponent")[0] is new


def test_each_game_can_have_its_own_opponent():
    class Passing(Agent):
        def act(self, observations, masks):
            return masks.argmax(axis=1)

    class Swapping(Agent):
        def act(self, observations, masks):
            return 13 - masks[:, ::-1].argmax(axis=1)

    agents = [Passing(), Swapping(), Passing()]
    sb3 = vec_env("eenendertigen", 3, seed=0, seat=1, opponent=agents[0])
    sb3.set_attr("opponent", agents[1], indices=[1])
    envs = gymnasium.make_vec(ID, 3, seat=1)
    envs.set_attr("opponent", agents)
    assert envs.get_attr("opponent") == tuple(agents)
    for env in sb3, envs:
        env.reset(**({"seed": 0} if env is envs else {}))
        observations = env.step(np.zeros(3, int))[0]
        parts = envs.games.batch.spec.layout.named(observations)
        assert parts["passer"].tolist() == [1, -1, 1]


def test_a_searching_opponent_takes_over_at_the_next_deal():
    class Searching(Agent):
        def choose(self, game):
            lengths.append(len(game.moves))
            return game.legal_moves()[0]

    lengths, old = [], Counting()
    env = vec_env("eenendertigen", 4, seed=0, opponent=old, episode="round")
    env.reset()
    play(env, 1)
    env.set_attr("opponent", Searching())
    play(env)
    before = old.rows
    play(env)
    assert old.rows == before
    assert min(lengths) == 0 < max(lengths)


def test_what_cannot_take_effect_is_refused():
    env = vec_env("eenendertigen", 4)
    env.set_attr("shaping", 0.5)
    assert env.unwrapped.games.options.shaping == 0.5
    for name, value, indices in ("opponent", "greedy", None), ("lives", 1, None), ("shaping", 1, 0):
        with pytest.raises(KaartspelError, match=name):
            env.set_attr(name, value, indices)


@pytest.mark.parametrize("later", [False, True])
def test_the_opponents_stream_is_its_own_and_shows_no_seed(later):
    class Greedy(RandomAgent):
        """Uses up numbers, which must not change the deals."""

        def act(self, observations, masks):
            self.generator.random(self.appetite)
            return masks.argmax(axis=1)

    def deals(appetite, seed):
        opponent = Greedy()
        opponent.appetite = appetite
        env = gymnasium.make(ID, seat=0, opponent=None if later else opponent)
        if later:
            env.reset(seed=1)
            env.set_wrapper_attr("opponent", opponent)
        seeds = [
            env.reset(seed=it) and int(env.unwrapped.games.batch.states["seed"][0])
            for it in (seed, None)
        ]
        return seeds, opponent.generator

    seeds, generator = deals(0, 123)
    assert deals(5, 123)[0] == seeds
    assert deals(0, 123)[1].random() == generator.random() != deals(0, 124)[1].random()
    entropy = generator.bit_generator.seed_seq.entropy
    assert entropy > 2**128
    assert not set(seeds) & set(np.random.default_rng(entropy).integers(SEEDS, size=100).tolist())


def test_only_a_numpy_generator_is_replaced():
    opponent = Counting()
    opponent.act = lambda observations, masks: masks.argmax(axis=1)
    opponent.generator = own = torch.Generator()
    gymnasium.make(ID, seat=0, opponent=opponent).reset(seed=0)
    assert opponent.generator is own


@pytest.mark.parametrize("opponent", ["expert", RandomAgent])
def test_an_opponent_must_be_an_agent(opponent):
    with pytest.raises(KaartspelError, match="is not an agent"):
        gymnasium.make(ID, opponent=opponent)


def test_an_opponent_cannot_end_the_program():
    class Quitter(Agent):
        def act(self, observations, masks):
            sys.exit(0)

    with pytest.raises(KaartspelError, match=r"called sys.exit.*test_opponents.py, line"):
        gymnasium.make(ID, opponent=Quitter(), seat=0).reset(seed=0)
