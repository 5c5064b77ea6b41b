"""Stock Stable-Baselines3: `MovePolicy`, and `SB3Agent`."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from helpers import DATA
from hosting import played, second_turn
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize

from kaartspel.agents import CardPlanes, MoveCards, MoveFeatures, SB3Agent
from kaartspel.agents.sb3 import MovePolicy
from kaartspel.arena import read_decisions, read_record, tournament
from kaartspel.envs import Batch, Encoder, KaartspelError, RawObservation, WithMask, new_game
from kaartspel.envs.sb3 import vec_env

GAME = "eenendertigen"


def trained(env, policy="MlpPolicy"):
    return MaskablePPO(policy, env, 1e-4, n_steps=8, batch_size=64, n_epochs=1, seed=0).learn(128)


def assert_plays_as_trained(agent, model, env):
    """In the environment that it learned in, with SB3's own `predict` as the judge."""
    env.training, moves = False, set()
    encoded = env.reset()
    for _ in range(12):
        expected, _ = model.predict(encoded, action_masks=env.action_masks(), deterministic=True)
        assert agent.act(*env.unwrapped.games.batch.observe()).tolist() == expected.tolist()
        encoded, *_ = env.step(expected)
        moves |= set(expected)
    assert len(moves) > 3


@pytest.mark.slow
@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize(
    ("game", "encoder", "policy"),
    [
        (GAME, None, "MlpPolicy"),
        (GAME, CardPlanes(), "MlpPolicy"),
        (GAME, WithMask(), "MultiInputPolicy"),
        (GAME, MoveFeatures(), MovePolicy),
        ("duizenden", MoveFeatures(), MovePolicy),
    ],
)
def test_a_model_plays_as_it_was_trained(game, encoder, policy, normalise):
    env = vec_env(game, 8, encoder=encoder)
    keys = {"norm_obs_keys": ["obs"]} if policy == "MultiInputPolicy" else {}
    env = VecNormalize(env, clip_obs=2, **keys) if normalise else env
    model = trained(env, policy)
    model.save("model")
    loaded = MaskablePPO.load("model", env=env if normalise else None)
    travelled = pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(SB3Agent(model)))))
    for agent in SB3Agent(model), SB3Agent(loaded), travelled:
        assert_plays_as_trained(agent, model, env)


def test_a_model_with_a_plain_int8_space_plays_and_learns_on():
    env = vec_env(GAME, 8, encoder=RawObservation(np.int8))
    del env.observation_space.encoding
    trained(env).save("model")
    model = MaskablePPO.load("model", vec_env(GAME, 8, encoder=RawObservation(np.int8))).learn(64)
    assert_plays_as_trained(SB3Agent(model), model, env)


def test_what_an_agent_cannot_repeat_is_refused():
    with pytest.raises(KaartspelError, match="write the wrapper as an Encoder"):
        SB3Agent(trained(VecFrameStack(vec_env(GAME, 8), 2)))
    with pytest.raises(KaartspelError, match="needs a MaskablePPO"):
        SB3Agent(PPO("MlpPolicy", vec_env(GAME, 8)))
    with pytest.raises(KaartspelError, match="encoder=MoveFeatures"):
        MaskablePPO(MovePolicy, vec_env(GAME, 8))


ENCODERS = pytest.mark.parametrize("encoder", [None, CardPlanes(), MoveFeatures()])


@pytest.mark.slow
@ENCODERS
@pytest.mark.parametrize("change", [lambda it: it / 100, lambda it: 2 * it - 1])
def test_a_wrapper_that_keeps_the_space_is_noticed(encoder, change):
    env = gymnasium.make(f"kaartspel.envs:{GAME.title()}-v0", encoder=encoder)
    env = TransformObservation(env, change, None)
    model = MaskablePPO("MlpPolicy", env, n_steps=8, batch_size=8, seed=0)
    model.learn(8).save("model")
    for it in model, MaskablePPO.load("model"):
        with pytest.raises(KaartspelError, match="write the wrapper as an Encoder"):
            SB3Agent(it)


@pytest.mark.slow
@pytest.mark.parametrize("encoder", [MoveFeatures(), MoveCards()])
def test_an_unusual_last_position_does_not_mislead_the_search_for_a_wrapper(name, encoder):
    """The dealer's blind choice sets few flags, and the melds of many jokers set fractions."""
    jokers = "* * * 3C 3H 4C 5H 7C 9H TH QS AC AD"
    game = new_game(name, 0) if name == GAME else played(second_turn(jokers), "draw")
    model = MaskablePPO("MlpPolicy", vec_env(name, 1, encoder=encoder), n_steps=64)
    seen = game.observation(game.to_move)[None], game.action_mask()[None]
    model._last_obs = model.observation_space.encoding(*seen, None)
    SB3Agent(model)
    model._last_obs /= 100
    with pytest.raises(KaartspelError, match="write the wrapper as an Encoder"):
        SB3Agent(model)


@pytest.mark.slow
@ENCODERS
def test_a_saved_model_needs_its_statistics_only_if_they_scaled_its_observations(encoder):
    env = VecNormalize(vec_env(GAME, 8, encoder=encoder, lives=9), norm_obs=False)
    (model := trained(env)).save("rewards")
    assert_plays_as_trained(SB3Agent(MaskablePPO.load("rewards")), model, env)
    trained(VecNormalize(vec_env(GAME, 8, encoder=encoder))).save("both")
    with pytest.raises(KaartspelError, match=r"VecNormalize\.load"):
        SB3Agent(MaskablePPO.load("both"))


@pytest.mark.parametrize(
    ("file", "encoder"),
    [
        ("eenendertigen-raw", RawObservation),
        ("eenendertigen-planes", CardPlanes),
        ("eenendertigen-moves", MoveFeatures),
        ("duizenden-moves", MoveFeatures),
    ],
)
def test_a_stored_model_finds_its_encoder_and_plays_as_it_did(file, encoder):
    stored = DATA / "format-2" / "sb3" / file
    agent = SB3Agent(MaskablePPO.load(stored))
    assert type(agent.encoding.encoder) is encoder
    observations, masks, actions = read_decisions(stored.with_suffix(".jsonl"), "model")
    assert agent.act(observations, masks).tolist() == actions.tolist()


@pytest.mark.slow
def test_a_model_whose_encoder_has_a_history_plays_in_a_tournament():
    class LastMoves(Encoder):
        history = 2

        def encode(self, table, observations, masks, history):
            return history.reshape(len(history), -1).astype(np.float32)

    model = trained(vec_env(GAME, 8, encoder=LastMoves()))
    tournament(GAME, {"model": SB3Agent(model), "other": "random"}, matches=2, record="r.jsonl")
    record = read_record("r.jsonl")
    game, seat = record.start(), record.agents.index("model")
    for move in record.moves:
        if game.to_move == seat:
            seen, mask = game.history(seat, 2).ravel(), game.action_mask()
            assert model.predict(seen, action_masks=mask, deterministic=True)[0] == game.action(
                move
            )
        game.play(move)


def test_copies_share_the_network_and_pickles_leave_the_environment_behind():
    env = VecNormalize(make_vec_env(f"kaartspel.envs:{GAME.title()}-v0", 8))
    agent = SB3Agent(trained(env))
    twin = copy.deepcopy(agent)
    assert twin.policy is agent.policy
    assert twin.generator is not agent.generator
    assert b"CardEnv" not in pickle.dumps(agent)
    assert agent.policy.optimizer is not None


@pytest.mark.slow
def test_sampling_follows_the_seed_alone_on_any_number_of_workers():
    model = trained(vec_env(GAME, 8, encoder=MoveFeatures()), MovePolicy)
    agent, results = SB3Agent(model, sample=True), []
    for workers in 1, 2:
        torch.manual_seed(workers)
        results.append(tournament(GAME, [agent, "random"], matches=200, workers=workers).agents)
    assert results[0] == results[1]


def test_sampling_follows_the_policy():
    model = trained(vec_env(GAME, 8))
    batch = Batch(GAME, np.zeros(4000, int))
    batch.step(np.zeros(4000, int))
    observations, masks = batch.observe()
    counts = np.bincount(SB3Agent(model, True, seed=0).act(observations, masks), minlength=14)
    expected = model.policy.get_distribution(torch.tensor(observations[:1]), masks[:1])
    assert counts / 4000 == pytest.approx(expected.distribution.probs[0].tolist(), abs=0.03)


def test_move_policy_agrees_with_a_softmax_over_all_actions_and_reaches_every_move():
    env = vec_env("duizenden", 64, seed=0, encoder=MoveFeatures(rows=6))
    policy = trained(env, MovePolicy).policy
    env.reset()
    for _ in range(9):
        encoded, *_ = env.step(env.action_masks().argmax(axis=1))
    encoded, masks = torch.tensor(encoded), env.action_masks()
    assert masks.sum(axis=1).max() > 12
    actions, values, log_probs = policy(encoded, action_masks=masks)
    again = policy.evaluate_actions(encoded, actions, torch.tensor(masks, dtype=torch.float32))
    dense = policy.get_distribution(encoded, masks)
    assert ((dense.distribution.probs > 0).numpy() == masks).all()
    expected = policy.predict_values(encoded), dense.log_prob(actions), dense.entropy()
    torch.testing.assert_close(again, expected)
    torch.testing.assert_close((values, log_probs), expected[:2])


def test_a_truncated_episode_is_bootstrapped():
    env = vec_env("duizenden", 2, seed=0, max_episode_steps=3)
    env.reset()
    steps = [env.step(env.action_masks().argmax(axis=1)) for _ in range(6)]
    assert [done.tolist() for _, _, done, _ in steps] == ([[False] * 2] * 2 + [[True] * 2]) * 2
    assert all(info["TimeLimit.truncated"] for info in steps[2][3])
