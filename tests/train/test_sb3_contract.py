import os
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import DATA, TINY
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CheckpointCallback,
    ProgressBarCallback,
    StopTrainingOnMaxEpisodes,
)

from kaartspel.agents import load_agent
from kaartspel.envs import KaartspelError, new_game
from kaartspel.envs.sb3 import vec_env
from kaartspel.train import SelfPlayPPO, read_curves, train

GAME = "eenendertigen"
AGAINST_RANDOM = TINY | {"opponents": {"current": 0, "agents": {"random": 1}}}
pytestmark = pytest.mark.filterwarnings("ignore:rich is experimental")


class Listener(BaseCallback):
    def _on_training_start(self):
        self.heard, self.rates = [], []

    def _on_step(self):
        self.heard.append([self.locals[key] for key in ("rewards", "dones", "infos")])
        return True

    def _on_rollout_start(self):
        self.rates.append(self.model.policy.optimizer.param_groups[0]["lr"])


def test_load_gives_back_what_was_saved_and_learns_on():
    model = SelfPlayPPO(GAME, TINY | {"opponents.pool": 1, "ppo.gamma": 0.9}).learn(2000)
    model.save("models/mine")
    loaded = SelfPlayPPO.load("models/mine")
    assert (loaded.num_timesteps, loaded.gamma) == (model.num_timesteps, 0.9)
    for of in (
        (lambda it: it.policy.state_dict()),
        (lambda it: it.policy.optimizer.state_dict()["state"]),
    ):
        torch.testing.assert_close(of(loaded), of(model), rtol=0, atol=0)
    game = new_game(GAME, 0)
    game.play("keep")
    seen = {"observation": game.observation(game.to_move), "action_masks": game.action_mask()}
    action, _ = loaded.predict(**seen, deterministic=True)
    assert game.move(int(action)) == load_agent("models/mine.safetensors", GAME).choose(game)
    assert len({int(loaded.predict(**seen)[0]) for _ in range(30)}) > 1
    assert loaded.learn(1000, reset_num_timesteps=False).num_timesteps >= model.num_timesteps + 1000
    loaded.set_parameters("models/mine")
    assert torch.equal(loaded.policy.flat, model.policy.flat)


@pytest.mark.parametrize("version", ["format-2", "format-3"])
def test_a_stored_model_learns_on(version):
    model = SelfPlayPPO.load(DATA / version / f"{GAME}-model")
    assert model.policy.optimizer.state[model.policy.flat]["step"] > 0
    assert model.learn(1, reset_num_timesteps=False).num_timesteps > 1000


def test_load_takes_any_agents_checkpoint():
    model = SelfPlayPPO.load(DATA / "format-1" / f"{GAME}-run", overrides=TINY)
    assert model.config.network.move_layers == [8]
    assert -1 <= evaluate_policy(model.learn(1), model.get_env(), n_eval_episodes=4)[0] <= 1


def test_load_of_a_run_has_its_rules_and_refuses_another_network():
    train(GAME, "run", overrides=TINY | {"rules": {"players": 4, "lives": 1}, "steps": 1000})
    for path in "run", "run/latest", min(Path("run/snapshots").iterdir()):
        settings = SelfPlayPPO.load(path).ppo.rollouts[0].batch.settings
        assert (settings.players, settings.lives) == (4, 1)
    with pytest.raises(KaartspelError, match="brings its own network"):
        SelfPlayPPO.load("run", overrides={"network.move_layers": [7]})


def test_save_replaces_nothing_but_a_saved_model():
    train(GAME, "run", overrides=TINY | {"steps": 1000})
    before = {path: path.read_bytes() for path in Path("run").glob("*.safetensors")}
    model = SelfPlayPPO(GAME, TINY)
    for path in "run/resume", "run/best", "run/":
        with pytest.raises(KaartspelError, match=r"other than a saved model|is a folder"):
            model.save(path)
    assert {path: path.read_bytes() for path in Path("run").glob("*.safetensors")} == before
    model.save("model")
    model.save("model")
    assert load_agent("model", GAME).game == GAME


def test_a_bare_learn_moves_the_schedules():
    model = SelfPlayPPO(GAME, TINY | {"ppo.learning_rate": [0.004, 0]})
    model.learn(4 * 512, callback := Listener())
    assert callback.rates[1:] == pytest.approx([0.003, 0.002, 0.001])
    assert callback.locals["total_timesteps"] == 4 * 512


@pytest.mark.slow
def test_callbacks_hear_each_games_rewards_and_episodes():
    """A round is a whole match here, which pays 1 to its winner and a half for a tie."""
    reward = {"chance": 0, "margin": 0, "win": 1, "charges": {"wasteful": 0}}
    overrides = AGAINST_RANDOM | {"reward": reward, "rules.scoring": "highest", "steps": 15_000}
    run = train(GAME, "run", overrides=overrides, callback=(callback := Listener()))
    rewards, dones, infos = map(np.array, zip(*callback.heard, strict=True))
    assert rewards.shape == dones.shape == infos.shape == (run.steps // 32, 32)
    assert callback.locals["total_timesteps"] == 15_000
    assert not rewards[~dones].any()
    assert ["episode" in info for info in infos.flat] == dones.ravel().tolist()
    assert [info["episode"]["r"] for info in infos[dones]] == rewards[dones].tolist()
    assert rewards[-100:][dones[-100:]].mean() > 0.65  # The learner's seat, not the other.


def test_stopping_after_a_number_of_episodes():
    callback = StopTrainingOnMaxEpisodes(5)
    run = train(GAME, "run", overrides=TINY | {"steps": 10**6}, callback=callback)
    assert 5 * 32 <= callback.n_episodes < 6 * 32
    assert run.steps < 10_000 and not run.final


@pytest.mark.slow
@pytest.mark.parametrize("overrides", [TINY, AGAINST_RANDOM], ids=["self-play", "an opponent"])
def test_the_progress_bar_counts_the_runs_steps(overrides):
    run = train(GAME, "run", overrides=overrides, callback=(callback := ProgressBarCallback()))
    assert (callback.pbar.total, callback.pbar.n) == (6000, run.steps // 32 * 32)


def test_a_bare_learn_logs_the_mean_reward_of_episodes():
    model = SelfPlayPPO(GAME, AGAINST_RANDOM, tensorboard_log="logs").learn(1500)
    os.rename(model.logger.dir, "tensorboard")
    assert {"rollout/ep_rew_mean", "train/loss"} <= set(read_curves("."))


def test_settings_that_are_attributes_in_sb3_can_be_changed():
    model = SelfPlayPPO(GAME, TINY)
    model.lr_schedule, model.ent_coef, before = lambda _: 0, 0.25, model.policy.flat.clone()
    assert torch.equal(model.learn(1).policy.flat, before)
    assert model.logger.name_to_value["train/ent_coef"] == 0.25


def test_callbacks_change_nothing_that_is_learned():
    heard, alone = (SelfPlayPPO(GAME, AGAINST_RANDOM).learn(1500, it) for it in (Listener(), None))
    assert torch.equal(heard.policy.flat, alone.policy.flat)


def test_the_checkpoint_callback():
    callback = [CheckpointCallback(save_freq=64, save_path="saved")]
    train(GAME, "run", overrides=TINY, callback=callback)
    names = sorted(os.listdir("saved"))
    assert names == [f"rl_model_{steps}_steps.safetensors" for steps in (2048, 4096, 6144)]
    assert load_agent(f"saved/{names[0]}", GAME).choose(new_game(GAME)) in ("keep", "switch")


def test_sb3_contribs_evaluation_callback():
    env = vec_env(GAME, 2, seed=0)
    callback = MaskableEvalCallback(env, eval_freq=96, best_model_save_path="top")
    train(GAME, "run", overrides=TINY, callback=callback)
    assert len(read_curves("run")["eval/mean_reward"][0]) == 2
    assert load_agent("top/best_model.safetensors", GAME).game == GAME


@pytest.mark.parametrize(
    ("attempt", "remedy"),
    [
        (lambda model: model.set_env(vec_env(GAME, 32)), "set rules and opponents in the config"),
        (lambda model: model.load("saved", env=model.env), "stock MaskablePPO"),
        (lambda model: model.load("saved", custom_objects={}), "overrides="),
        (lambda model: model.learn(1, use_masking=False), "stock PPO"),
        (lambda model: model.set_random_seed(1), "set its seed"),
        (lambda _: train(GAME, "run", callback=[ProgressBarCallback()]), "budget as steps"),
    ],
)
def test_what_cannot_work_is_refused_with_its_remedy(attempt, remedy):
    with pytest.raises(KaartspelError, match=remedy):
        attempt(SelfPlayPPO(GAME, TINY))
