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


@pytest.mark.slow
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("keywords", [{}, {"players": 4, "episode": "round"}, {"shaping": 0.5}])
def test_both_checkers_pass_without_warnings(name, keywords):
    for seed in range(8):
        env = gymnasium.make(env_id(name), **keywords).unwrapped
        env.action_space.seed(seed)
        check_env(env, skip_render_check=seed > 0)
        env.reset(seed=seed)
        sb3_check_env(env)


@pytest.mark.slow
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


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_pettingzoo_state_shows_every_hand(name):
    env = aec_env(name, players=3)
    env.reset(seed=0)
    env.step(0)
    game = new_game(name, int(env.unwrapped.batch.states["seed"][0]), players=3)
    game.play(game.move(0))
    hands = game.spec.layout.named(env.state().reshape(3, -1))["hand"]
    assert [game.spec.pack.counted(hand) for hand in hands] == game.hands()
    assert env.state() in env.state_space


def test_pettingzoo_truncates_everyone_and_renders_for_humans(capsys):
    env = aec_env("duizenden", players=3, max_episode_steps=2, render_mode="human")
    env.reset(seed=0)
    ends = []
    for _ in env.agent_iter():
        observation, _, *end, _ = env.last()
        ends.append(end)
        assert observation["action_mask"].any()
        env.step(None if any(end) else observation["action_mask"].argmax())
    assert ends == [[False, False]] * 2 + [[False, True]] * 3
    assert capsys.readouterr().out.count("Duizenden, round 1") == 3


def test_make_vec_truncates_and_restarts():
    envs = gymnasium.make_vec(env_id("duizenden"), 2, max_episode_steps=3)
    _, infos = envs.reset(seed=0)
    seeds, flags = envs.games.batch.states["seed"].copy(), []
    for _ in range(8):
        *_, terminated, truncated, infos = envs.step(infos["action_mask"].argmax(axis=1))
        flags.append((terminated.any(), truncated.all()))
    assert flags == [(False, False), (False, False), (False, True), (False, False)] * 2
    assert (envs.games.batch.states["seed"] != seeds).all()


@pytest.mark.slow
def test_make_vec_with_a_list_of_seeds_is_a_row_of_single_environments():
    keywords = {"opponent": load_agent("greedy", "eenendertigen"), "players": 8, "lives": 2}
    native, singles = (
        gymnasium.make_vec(env_id("eenendertigen"), 24, mode, **keywords, shaping=0.5)
        for mode in (None, "sync")
    )
    ours, theirs = (envs.reset(seed=[7, 7, *range(22)]) for envs in (native, singles))
    for _ in range(60):
        assert all((a == b).all() for a, b in zip(ours[:-1], theirs[:-1], strict=True))
        assert all((ours[-1][key] == theirs[-1][key]).all() for key in theirs[-1])
        actions = ours[-1]["action_mask"].argmax(axis=1)
        ours, theirs = native.step(actions), singles.step(actions)
    with pytest.raises(KaartspelError, match="one seed or 24"):
        native.reset(seed=[1, 2])


def test_info_has_the_scores_and_every_rounds_result(name):
    greedy = load_agent("greedy", name)
    keywords = {"players": 6, **SHORT[name]}
    env = gymnasium.make(env_id(name), opponent=greedy, **keywords)
    for seed in range(20 if name == "eenendertigen" else 2):
        (observation, info), done, infos = env.reset(seed=seed), False, []
        game = new_game(name, int(env.unwrapped.games.batch.states["seed"][0]), **keywords)
        start = np.array(game.scores)
        while not done:
            action = greedy.act(observation[None], info["action_mask"][None])[0]
            observation, _, done, _, info = env.step(action)
            infos.append(info)
        rounds = 0
        while not game.is_over and info["seat"] not in game.out:
            rounds += game.play(greedy.choose(game)) is not None
        assert info["scores"].tolist() == game.scores
        assert sum(it["rounds_ended"] for it in infos) == rounds
        assert (start + sum(it["round_points"] for it in infos)).tolist() == game.scores


def test_ignoring_the_mask_is_pointed_out_once(recwarn):
    env = vec_env("duizenden", 16, seed=0, max_episode_steps=1)
    env.reset()
    for _ in range(10):
        env.step(env.action_masks().argmax(axis=1))
    assert not recwarn
    with pytest.warns(UserWarning, match="mask is being ignored") as caught:
        for _ in range(20):
            env.step(np.full(16, 500))
    assert len(caught) == 1
