"""Self-play PPO: sb3-contrib's `MaskablePPO` with a rollout, buffer and policy for card tables."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn, Self, TypeVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance, update_learning_rate

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import seeded
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.sb3 import vec_env
from kaartspel.train.config_files import ConfigSource, load_config, resolved
from kaartspel.train.named import Given, first_actor, packed, run_code
from kaartspel.train.ppo import machine, saving
from kaartspel.train.ppo.loss import Coefficients
from kaartspel.train.ppo.passes import passes_for
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.transitions import Transitions
from kaartspel.train.ppo.update import gradient_of, named_loss
from kaartspel.train.ppo.worker import Worker

T = TypeVar("T")
FIRST_GAMES = 64  # A warm-up starts with this many games in each thread.


class Diverged(KaartspelError):
    """The numbers stopped being finite."""


class SelfPlayPPO(MaskablePPO):
    """The learner of `train` as a Stable-Baselines3 model, without a run folder.

    It plays its own games. Its `env` only tells SB3 and its callbacks the spaces and the number of
    games.

    Args:
        config: A shipped config's name, a TOML file or a dict.
        overrides: Values by their dotted keys, as in `{"ppo.games": 256}`.
        agents: Objects for names that the config uses among its opponents.
        actor: A network to start from, which `load` gives.
        verbose: As in SB3.
        tensorboard_log: As in SB3.

    Raises:
        KaartspelError: For a bad config. `set_env`, `set_random_seed` and `use_masking=False` raise
            it too, since the config says what is played.
    """

    batch_size: int
    policy: Policy  # type: ignore[assignment]

    def __init__(
        self,
        config: ConfigSource,
        overrides: Mapping[str, Any] | None = None,
        *,
        agents: Given | None = None,
        actor: Actor | None = None,
        verbose: int = 0,
        tensorboard_log: str | None = None,
    ) -> None:
        config = load_config(config, overrides)
        ppo, device = config.ppo, machine.checked_device(config)
        run_code(config)
        self._opponents = packed(config.opponents.agents, config.game, agents)
        self.iterations, self._predictions, self.should_stop = 0, 0, False
        # A run sets these: its own measure of the budget spent, and its work between iterations.
        self.progress: float | None = None
        self.after_update: Callable[[], None] = lambda: None
        with machine.explaining_memory():
            # The agent that is saved: a running average of the policy's actor.
            self.agent_actor = actor or first_actor(config, agents)
            self.config = resolved(
                config.model_copy(update={"network": self.agent_actor.blueprint})
            )
            machine.check_memory(config, self.agent_actor.inputs)
            super().__init__(
                Policy,  # type: ignore[arg-type]
                vec_env(config.game, ppo.games, config.seed, **config.first_rules()),
                learning_rate=_schedule(ppo.learning_rate),
                clip_range=_schedule(ppo.clip_range),
                ent_coef=_schedule(ppo.ent_coef),  # type: ignore[arg-type]
                **ppo.model_dump(include={"n_steps", "batch_size", "n_epochs", "gamma"}),
                **ppo.model_dump(include={"gae_lambda", "vf_coef", "max_grad_norm"}),
                device=device,
                verbose=verbose,
                tensorboard_log=tensorboard_log,
            )

    def _setup_model(self) -> None:
        config, opponents = self.config, list(self._opponents.values())
        self._setup_lr_schedule()
        with seeded(config.seed + 1):
            self.policy = Policy(copy.deepcopy(self.agent_actor), config.ppo, self.device)
        self.passes, self._policy_loss = passes_for(self.policy), named_loss(config.ppo.policy_loss)
        self.workers = [
            Worker(config, i, self.policy, self.passes, opponents) for i in range(config.threads)
        ]
        self.rollout_buffer = [it.rollout.buffer for it in self.workers]  # type: ignore[assignment]
        self.pool = [copy.deepcopy(self.agent_actor)] if config.opponents.pool else []
        self._last_obs = np.empty(0)  # While this is None, SB3 would reset `env`.
        self._transitions = Transitions(config.ppo.games)
        self.threads = ThreadPoolExecutor(
            config.threads, initializer=torch.set_num_threads, initargs=(1,)
        )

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
        self.should_stop, self._has_callbacks = False, bool(callback or progress_bar)
        rest: Any = log_interval, tb_log_name, reset_num_timesteps, use_masking, progress_bar
        with machine.explaining_memory(), machine.torch_settings(self.config):
            return super().learn(total_timesteps, callback, *rest)

    def collect_rollouts(
        self, env: Any, callback: BaseCallback, buffer: Any, n_steps: int, use_masking: bool = True
    ) -> bool:
        """A callback that says stop still lets the iteration end, so that a run can resume."""
        if self.should_stop:
            return False
        callback.on_rollout_start()
        self.iterations += 1
        self.passes.refresh()  # The weights may have been loaded since the last update.
        settings = (
            self.iterations,
            self.pool,
            float(self.gamma),
            float(self.gae_lambda),
            self._grown,
        )
        self._in_threads(lambda worker: worker.collect(*settings), self.workers)
        before, every = self.num_timesteps, self.config.opponents.pool_every
        if self._has_callbacks:
            self._tell(callback)
        else:
            self.num_timesteps += sum(worker.rollout.buffer.size for worker in self.workers)
        if self.pool and before // every < self.num_timesteps // every:
            self.pool.append(copy.deepcopy(self.policy.actor).cpu())
            del self.pool[: -self.config.opponents.pool_size]
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        """Learn from the latest rollouts, in `n_epochs` passes of shuffled minibatches."""
        remaining, workers = self._current_progress_remaining, self.workers
        clip, entropy = (FloatSchedule(it)(remaining) for it in (self.clip_range, self.ent_coef))
        coefficients = Coefficients(clip, entropy, float(self.vf_coef), 1 - remaining)
        update_learning_rate(self.policy.optimizer, self.lr_schedule(remaining))
        usable = sum(len(worker.targets.usable) for worker in workers)
        # In a warm-up a minibatch shrinks less than the rollout, as each has a fixed cost.
        size = self.batch_size * self._grown**0.75
        count, figures = max(round(usable / size), 1), []
        for _ in range(self.n_epochs if usable else 0):
            shuffled = self._in_threads(lambda worker: worker.minibatches(count), workers)
            figures += [self._update(it, coefficients) for it in zip(*shuffled, strict=True)]
        self._average()
        self._n_updates += self.n_epochs
        self._record(figures, coefficients)
        self.after_update()

    def predict(self, *args: Any, **kwargs: Any) -> tuple[np.ndarray, Any]:
        self._predictions += 1
        seed = np.random.SeedSequence([self.config.seed, self._predictions]).generate_state(1)[0]
        return TrainedAgent(self.agent_actor.for_play(), seed, True).predict(*args, **kwargs)

    def save(self, path: Any, *_: Any, **__: Any) -> None:
        """Write a checkpoint to `path`, which `load` and `load_agent` read. It is not a pickle.

        It has the config, the critic and the optimizer, but no games. Raises `KaartspelError` if
        the file holds anything but an earlier saved model.
        """
        saving.save(self, path)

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
        spent = num_timesteps / total_timesteps if self.progress is None else self.progress
        self._current_progress_remaining = max(1 - spent, 0)

    @property
    def _grown(self) -> float:
        """The share of the games that is in play. A new network gains most from quick updates."""
        config = self.config
        if not config.ppo.warm_up or config.start_from:
            return 1
        fewest = FIRST_GAMES * config.threads / config.ppo.games
        return min(max(self.iterations / config.ppo.warm_up, fewest), 1)

    def _in_threads(self, job: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
        mine, *theirs = zip(*arguments, strict=True)
        others = [self.threads.submit(job, *it) for it in theirs]
        return [job(*mine), *(other.result() for other in others)]

    def _tell(self, callback: BaseCallback) -> None:
        """As with any `VecEnv`, `on_step` comes once for every `n_envs` steps."""
        rollouts, rewards = zip(*((it.rollout, it.rewards) for it in self.workers), strict=True)
        for steps in self._transitions.replay(rollouts, rewards):
            self.num_timesteps += steps
            if self.num_timesteps % self.n_envs < steps and not self.should_stop:
                transition = self._transitions.take()
                callback.update_locals({"self": self, "env": self.env, **transition})
                self.should_stop |= not callback.on_step()
                self._update_info_buffer(transition["infos"], transition["dones"])

    def _update(
        self, minibatch: Sequence[np.ndarray], coefficients: Coefficients
    ) -> dict[str, float]:
        """One step of the optimizer, and its figures. `minibatch` has each thread's decisions."""
        parts = self.workers, coefficients, self._policy_loss, self._in_threads
        (gradient, figures), size = gradient_of(minibatch, *parts), max(sum(map(len, minibatch)), 1)
        if not self.policy.descend(gradient / size, float(self.max_grad_norm)):
            raise Diverged(f"the loss became NaN or infinite at step {self.num_timesteps:,}")
        self.passes.refresh()
        return {name: total / size for name, total in figures.items()}

    def _average(self) -> None:
        """Move the saved agent's weights towards the policy's; early on, most of the way."""
        share = max(1 - self.config.ppo.averaging, 10 / (9 + self.iterations))
        if not self.policy.flat.isfinite().all():
            raise Diverged(f"the weights became NaN or infinite at step {self.num_timesteps:,}")
        latest = self.policy.actor.state_dict()
        averaged = {  # All before any is written, because weights may be tied.
            name: it.lerp(latest[name].cpu(), share) if it.is_floating_point() else latest[name]
            for name, it in self.agent_actor.state_dict().items()
        }
        self.agent_actor.load_state_dict(averaged)

    def _record(self, figures: list[dict[str, float]], coefficients: Coefficients) -> None:
        worker, record = self.workers[0], self.logger.record_mean
        worker.rollout.stopwatch.lap("learning")
        for minibatch in figures:
            for name, value in minibatch.items():
                record(f"train/{name}", value)
        usable, _, values, returns, _ = worker.targets
        if len(usable) > 1:
            record("train/explained_variance", explained_variance(values[usable], returns[usable]))
        record("train/learning_rate", self.policy.optimizer.param_groups[0]["lr"])
        record("train/ent_coef", coefficients.ent_coef)
        record("train/clip_range", coefficients.clip_range)


_OWN_GAMES = (
    "it plays its own games; set rules and opponents in the config, or use stock MaskablePPO"
)


def _refuse(what: str, remedy: str) -> NoReturn:
    raise KaartspelError(f"SelfPlayPPO cannot do {what}: {remedy}")


def _schedule(values: list[float]) -> Callable[[float], float]:
    """As SB3 has them: of the share of the budget that remains."""
    return lambda remaining: float(np.interp(1 - remaining, np.linspace(0, 1, len(values)), values))
