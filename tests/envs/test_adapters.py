import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from helpers import SHORT
from pettingzoo.test import api_test, seed_test
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env as sb3_check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from kaartspel.agents import SB3Agent, load_agent
from kaartspel.arena import tournament
from kaartspel.envs import KaartspelError, aec_env, new_game
from kaartspel.envs.sb3 import vec_env

SIZES = [("duizenden", n) for n in range(2, 7)] + [("eenendertigen", n) for n in range(2, 9)]


def env_id(name):
    return f"kaartspel.envs:{name.title()}-v0"


def episode(env, seed):
    """Every step's result, with the last legal action each time."""
    steps = [env.reset(seed=seed)]
    while len(steps) == 1 or not steps[-1][2]:
        steps.append(env.step(np.flatnonzero(steps[-1][-1]["action_mask"])[-1]))
    return steps


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("keywords", [{}, {"players": 4, "episode": "round"}, {"shaping": 0.5}])
def test_both_checkers_pass_without_warnings(name, keywords):
    for seed in range(8):
        env = gymnasium.make(env_id(name), **keywords).unwrapped
        env.action_space.seed(seed)
        check_env(env, skip_render_check=seed > 0)
        env.reset(seed=seed)
        sb3_check_env(env)


def test_the_reward_is_the_result_of_the_match(name):
    env, rewards = gymnasium.make(env_id(name), players=3, **SHORT[name]), set()
    for seed in range(40):
        _, *steps, (_, reward, _, _, info) = episode(env, seed)
        assert not any(step[1] for step in steps)
        assert reward == pytest.approx(2 * env.unwrapped.games.batch.payoffs[0, info["seat"]] - 1)
        rewards.add(reward)
    assert -1 in rewards


def test_shaping_and_round_episodes_pay_the_margin():
    def margin(env):
        totals = env.unwrapped.games.batch.states["totals"][0]
        return (totals[1] - totals[0]) / 200

    env = gymnasium.make(env_id("duizenden"), seat=1, episode="round")
    assert episode(env, 0)[-1][1] == pytest.approx(margin(env))
    env = gymnasium.make(env_id("duizenden"), seat=1, shaping=0.5, max_rounds=3)
    total = sum(step[1] for step in episode(env, 0)[1:])
    assert total == pytest.approx(0.5 * margin(env) + np.sign(margin(env)), abs=1e-5)


def test_the_seat_varies_unless_it_is_fixed(name):
    for seat, expected in (None, {0, 1, 2}), (2, {2}):
        env = gymnasium.make(env_id(name), players=3, seat=seat)
        assert {env.reset(seed=seed)[1]["seat"] for seed in range(30)} == expected


def test_reset_never_gives_a_finished_episode():
    # At this table someone often calls verbied before the seventh seat has had a turn.
    opponent = load_agent("greedy", "eenendertigen")
    keywords = {"players": 8, "seat": 6, "scoring": "highest", "opponent": opponent}
    envs = gymnasium.make_vec(env_id("eenendertigen"), 2000, **keywords)
    envs.reset(seed=0)
    assert (envs.games.batch.to_move == 6).all()


def test_an_illegal_action_forfeits_and_leaves_no_trace(name):
    env, fresh = (gymnasium.make(env_id(name), **SHORT[name]) for _ in range(2))
    _, info = env.reset(seed=1)
    assert (env.action_masks() == info["action_mask"]).all()
    _, reward, done, _, info = env.step(info["action_mask"].argmin())
    assert (reward, done, info["illegal_action"]) == (-1, True, True)
    assert data_equivalence(episode(env, 2), episode(fresh, 2), exact=True)


def test_rules_and_opponent_survive_copy_and_pickle(name):
    opponent = load_agent("greedy", name)
    env = gymnasium.make(env_id(name), players=3, opponent=opponent, **SHORT[name]).unwrapped
    env.reset(seed=0)
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)):
        assert data_equivalence(episode(twin, 4), episode(env, 4), exact=True)
        assert twin.games.batch.states["players"][0] == 3


@pytest.mark.parametrize(
    "keywords", [{"seat": 2}, {"episode": "x"}, {"opponent": "greedy"}, {"lifes": 1}]
)
def test_bad_options_are_refused(keywords):
    with pytest.raises(KaartspelError, match=next(iter(keywords))):
        gymnasium.make(env_id("eenendertigen"), **keywords)


def test_frames_keep_their_size(name):
    env = gymnasium.make(env_id(name), render_mode="rgb_array", episode="round")
    env.reset(seed=0)
    first = env.render()
    episode(env, 1)
    assert env.render().shape == first.shape
    assert (env.render() != first).any()


def test_make_vec_restarts_on_the_next_step(name):
    envs = gymnasium.make_vec(env_id(name), 16, episode="round")
    agent = load_agent("random", name, 0)
    observations, infos = envs.reset(seed=0)
    was_done, episodes = np.zeros(16, bool), 0
    for _ in range(200):
        assert observations in envs.observation_space
        observations, rewards, done, _, infos = envs.step(
            agent.act(observations, infos["action_mask"])
        )
        assert not infos["illegal_action"].any()
        assert not done[was_done].any()
        assert not rewards[was_done].any()
        assert not envs.games.batch.rounds_played[was_done].any()
        was_done, episodes = done, episodes + done.sum()
    assert episodes > 16


def test_the_sb3_batch_restarts_in_the_same_step():
    env = vec_env("eenendertigen", 4, seed=0, seat=1)
    first = env.reset()
    _, rewards, done, infos = env.step(np.array([0, 0, 0, 3]))
    assert (rewards[3], done[3], infos[3]["illegal_action"]) == (-1, True, True)
    assert (infos[3]["terminal_observation"] == first[3]).all()
    assert infos[3]["episode"]["l"] == 1
    assert env.env_method("action_masks")[3].tolist() == [True, True] + [False] * 12
    assert (vec_env("eenendertigen", 4, seed=0, seat=1).reset() == first).all()


@pytest.mark.parametrize("kind", ["native", DummyVecEnv, SubprocVecEnv])
def test_stock_maskable_ppo_trains_and_enters_a_tournament(name, kind):
    env = vec_env(name, 2) if kind == "native" else make_vec_env(env_id(name), 2, vec_env_cls=kind)
    illegal = []

    def watch(variables, _):
        illegal.extend(info["illegal_action"] for info in variables["infos"])
        return True

    model = MaskablePPO("MlpPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(64, watch)
    env.close()
    assert illegal == [False] * 64
    assert tournament(name, [SB3Agent(model), "random"], matches=2, rules=SHORT[name]).matches == 2


@pytest.mark.filterwarnings("ignore:.*(Observation|observation).*")  # Its advice against dicts.
@pytest.mark.parametrize(("name", "players"), SIZES)
def test_pettingzoo_passes_its_own_tests(name, players):
    api_test(aec_env(name, players=players, **SHORT[name]), num_cycles=300)
    seed_test(lambda: aec_env(name, players=players, **SHORT[name]), num_cycles=100)


def test_pettingzoo_ends_everyone_together_and_pays_each_once():
    env = aec_env("eenendertigen", players=4, lives=1)
    env.reset(seed=0)
    game = new_game("eenendertigen", int(env.unwrapped.batch.states["seed"][0]), players=4, lives=1)
    agent, paid = load_agent("greedy", "eenendertigen"), []
    for player in env.agent_iter():
        _, reward, done, _, _ = env.last()
        if done:
            paid.append((int(player[-1]), reward, game.is_over))
            env.step(None)
        else:
            assert (player, reward) == (f"player_{game.to_move}", 0)
            env.step(game.action(agent.choose(game)))
            game.play(agent.choose(game))
    assert sorted(it[:2] for it in paid) == [(s, 1 if s in game.winners else -1) for s in range(4)]
    assert all(is_over for _, _, is_over in paid)


def test_pettingzoo_forfeit(name):
    env = aec_env(name, players=3)
    env.reset(seed=0)
    offender = env.agent_selection
    env.step(5)
    assert env.rewards == {player: -(player == offender) for player in env.possible_agents}
    assert env.infos[offender]["illegal_action"]
    assert all(env.terminations.values())
