"""Our PPO behind the interface of sb3-contrib's `MaskablePPO`."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ProgressBarCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import FloatSchedule

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.sb3 import vec_env
from kaartspel.train import machine
from kaartspel.train.config import OUR_PPO, Config, scheduled
from kaartspel.train.config_files import ConfigSource, load_config, with_network
from kaartspel.train.learners import Progress
from kaartspel.train.named import Given, first_actor, run_code
from kaartspel.train.ppo.learner import PPO
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.sb3 import saving
from kaartspel.train.sb3.transitions import Transitions

# Settings that are attributes in SB3, where a user may change them between updates.
_NUMBERS = ("batch_size", "n_epochs", "gamma", "gae_lambda", "vf_coef", "max_grad_norm")
_SCHEDULES = {"learning_rate": "lr_schedule", "clip_range": "clip_range", "ent_coef": "ent_coef"}
_OWN_GAMES = (
    "it plays its own games; set rules and opponents in the config, or use stock MaskablePPO"
)


class SelfPlayPPO(MaskablePPO):
    """Our PPO as a Stable-Baselines3 model, without a run folder.

    It plays its own games. Its `env` only tells SB3 and its callbacks the spaces and the number of
    games.

    Args:
        config: A shipped config's name, a TOML file or a dict.
        overrides: Values by their dotted keys, as in `{"ppo.games": 256}`.
        agents: Objects for names that the config uses among its opponents.
        actor: A network to start from, which `load` gives.
        learner: The `PPO` to stand for, which a run with a callback gives.
        verbose: As in SB3.
        tensorboard_log: As in SB3.

    Raises:
        KaartspelError: For a bad config. `set_env`, `set_random_seed` and `use_masking=False` raise
            it too, since the config says what is played.
    """

    policy: Policy  # type: ignore[assignment]

    def __init__(
        self,
        config: ConfigSource,
        overrides: Mapping[str, Any] | None = None,
        *,
        agents: Given | None = None,
        actor: Actor | None = None,
        learner: PPO | None = None,
        verbose: int = 0,
        tensorboard_log: str | None = None,
    ) -> None:
        self.ppo = learner or _new_ppo(load_config(config, overrides), agents, actor)
        self.config, self.agent_actor, ppo = self.ppo.config, self.ppo.actor, self.ppo.settings
        self.iterations, self._predictions, self.should_stop = 0, 0, False
        schedules: Any = {key: _schedule(getattr(ppo, key)) for key in _SCHEDULES}
        super().__init__(
            Policy,  # type: ignore[arg-type]
            vec_env(self.config.game, ppo.games, self.config.seed, **self.config.first_rules()),
            **schedules,
            **ppo.model_dump(include={"n_steps", *_NUMBERS}),
            device=self.ppo.policy.device,
            verbose=verbose,
            tensorboard_log=tensorboard_log,
        )

    def _setup_model(self) -> None:
        self._setup_lr_schedule()
        self.policy, self._transitions = self.ppo.policy, Transitions(self.n_envs)
        self.rollout_buffer = [it.buffer for it in self.ppo.rollouts]  # type: ignore[assignment]
        self._last_obs = np.empty(0)  # While this is None, SB3 would reset `env`.

    def learn(  # type: ignore[override]
        self,
        total_timesteps: int,
        callback: MaybeCallback = None,
        log_interval: int | None = 1,
        tb_log_name: str = "SelfPlayPPO",
        reset_num_timesteps: bool = True,
        use_masking: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """As in SB3. The config's schedules run over `total_timesteps`.

        A `callback` gets `on_step` once for every `ppo.games` steps, after the rollout is
        collected. Returning false ends training after that iteration. Its `rewards`, `dones` and
        `infos` follow the first learning seat of each game, and `infos` has `episode`, as from
        SB3's `Monitor`.
        """
        if not use_masking:
            _refuse("use_masking=False", "the network scores only legal moves; use stock PPO")
        self.should_stop = False
        rest: Any = log_interval, tb_log_name, reset_num_timesteps, use_masking, progress_bar
        with machine.explaining_memory(), machine.torch_settings(self.config):
            return super().learn(total_timesteps, callback, *rest)

    def collect_rollouts(self, env: Any, callback: BaseCallback, *_: Any, **__: Any) -> bool:
        """A callback that says stop still lets the iteration end, so that a run can resume."""
        if self.should_stop:
            return False
        callback.on_rollout_start()
        self.iterations += 1
        self.ppo.collect(self._progress())
        for steps in self._transitions.replay(self.ppo.rollouts):
            self.num_timesteps += steps
            if self.num_timesteps % self.n_envs < steps and not self.should_stop:
                transition = self._transitions.take()
                callback.update_locals({"self": self, "env": self.env, **transition})
                self.should_stop |= not callback.on_step()
                self._update_info_buffer(transition["infos"], transition["dones"])
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        self.update()
        for name, value in self.ppo.figures().items():
            self.logger.record_mean(name, value)

    def update(self) -> None:
        """Learn from the latest rollouts, by the settings that this model's attributes have now."""
        left = self._current_progress_remaining
        now = {key: [FloatSchedule(getattr(self, it))(left)] for key, it in _SCHEDULES.items()}
        now |= {key: getattr(self, key) for key in _NUMBERS}
        self.ppo.settings = self.ppo.settings.model_copy(update=now)
        self.ppo.estimate_advantages()
        self.ppo.update(self._progress())
        self._n_updates += self.n_epochs

    def predict(self, *args: Any, **kwargs: Any) -> tuple[np.ndarray, Any]:
        self._predictions += 1
        seed = np.random.SeedSequence([self.config.seed, self._predictions]).generate_state(1)[0]
        return TrainedAgent(self.agent_actor.for_play(), seed, True).predict(*args, **kwargs)

    def save(self, path: Any, *_: Any, **__: Any) -> None:
        """Write a checkpoint to `path`, which `load` and `load_agent` read. It is not a pickle.

        It has the config, the critic and the optimizer, but no games. Raises `KaartspelError` if
        the file holds anything but an earlier saved model.
        """
        saving.save(self.ppo, path, self.num_timesteps, self.iterations)

    @classmethod
    def load(cls, path: str | Path, env: Any = None, **options: Any) -> Self:  # type: ignore[override]
        """The saved model, agent or run folder at `path`, ready to learn on.

        `options` are the constructor's, and `device`. Raises `KaartspelError` for an `env`, and for
        `overrides` of the network.
        """
        if env is not None:
            _refuse("load(env=...)", _OWN_GAMES)
        return saving.load(cls, path, **options)

    def set_parameters(self, load_path_or_dict: Any, *args: Any, **kwargs: Any) -> None:
        if not isinstance(load_path_or_dict, dict):
            load_path_or_dict = self.load(load_path_or_dict).get_parameters()
        super().set_parameters(load_path_or_dict, *args, **kwargs)
        self.agent_actor.load_state_dict(self.policy.actor.state_dict())

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        _refuse("set_env", _OWN_GAMES)

    def set_random_seed(self, seed: int | None = None) -> None:
        _refuse("set_random_seed", "all randomness follows from the config; set its seed")

    def _update_current_progress_remaining(self, num_timesteps: int, total_timesteps: int) -> None:
        self._current_progress_remaining = max(1 - num_timesteps / total_timesteps, 0)

    def _progress(self) -> Progress:
        return Progress(self.iterations, self.num_timesteps, 1 - self._current_progress_remaining)


class WithCallback:
    """The `Learner` of a run that has an SB3 callback, which sees a `SelfPlayPPO` as its model."""

    def __init__(self, ppo: PPO, callback: MaybeCallback) -> None:
        self.model, self._given = SelfPlayPPO(ppo.config, learner=ppo), callback
        self.figures, self.state_dict = ppo.figures, ppo.state_dict
        self.load_state_dict = ppo.load_state_dict

    @property
    def says_stop(self) -> bool:
        return self.model.should_stop

    @contextlib.contextmanager
    def training(self, logger: Logger, steps: int) -> Iterator[None]:
        """What SB3's `learn` does around its iterations, for a run that has made `steps` so far."""
        model, budget = self.model, self.model.config.steps or math.inf
        model.set_logger(logger)
        model.num_timesteps = steps
        total, self._callback = model._setup_learn(budget - steps, self._given, False)  # type: ignore[arg-type]
        self._callback.on_training_start({"self": model, "total_timesteps": total}, globals())
        yield
        self._callback.on_training_end()

    def iterate(self, progress: Progress) -> int:
        model = self.model
        model.iterations, model._current_progress_remaining = progress[0] - 1, 1 - progress.done
        model.collect_rollouts(model.env, self._callback)
        model.update()
        return model.num_timesteps - progress.steps


def check_callback(callback: MaybeCallback, config: Config) -> None:
    if callback:
        _check_fits(config, "a Stable-Baselines3 callback", "follow the run with on_status")
    if isinstance(callback, list | CallbackList):
        for it in callback if isinstance(callback, list) else callback.callbacks:
            check_callback(it, config)
    elif isinstance(callback, ProgressBarCallback) and not config.steps:
        raise KaartspelError(
            "ProgressBarCallback counts steps, and this budget is in minutes; give the budget as "
            "steps, or follow the run with on_status"
        )


def _new_ppo(config: Config, agents: Given | None, actor: Actor | None) -> PPO:
    _check_fits(config, "SelfPlayPPO", "use train")
    run_code(config)
    with machine.explaining_memory():
        actor = actor or first_actor(config, agents)
        return PPO(actor, with_network(config, actor.blueprint), agents)


def _check_fits(config: Config, what: str, remedy: str) -> None:
    if config.processes > 1:
        raise KaartspelError(f"{what} works in one process only; set processes = 1, or {remedy}")
    if config.algorithm != OUR_PPO:
        raise KaartspelError(f"{what} works with our PPO, not with {config.algorithm}; {remedy}")


def _schedule(values: list[float]) -> Callable[[float], float]:
    """As SB3 has them: of the share of the budget that is left."""
    return lambda left: scheduled(values, 1 - left)


def _refuse(what: str, remedy: str) -> NoReturn:
    raise KaartspelError(f"SelfPlayPPO cannot do {what}: {remedy}")
