"""Self-play PPO: sb3-contrib's `MaskablePPO` with a rollout, buffer and policy for card tables."""

import copy
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance, update_learning_rate

from kaartspel.agents.checkpoint import load_actor, save_actor
from kaartspel.agents.loading import checkpoint_path, load_agent
from kaartspel.agents.network import Actor, seeded
from kaartspel.agents.trained import TrainedAgent
from kaartspel.envs.agent import Agent
from kaartspel.envs.errors import KaartspelError
from kaartspel.envs.sb3 import vec_env
from kaartspel.train.config import Config
from kaartspel.train.lesson import FIGURES, Coefficients, Lesson
from kaartspel.train.policy import Policy
from kaartspel.train.tables import Tables

T = TypeVar("T")


class Diverged(KaartspelError):
    """The numbers stopped being finite."""


def first_actor(config: Config) -> Actor:
    if config.start_from:
        path = checkpoint_path(config.start_from, config.game)
        if path is None:
            raise KaartspelError(f"start_from needs a trained agent, not {config.start_from}")
        return load_actor(path, config.game)
    with seeded(config.seed):
        return Actor(config.game, config.network)


class SelfPlayPPO(MaskablePPO):
    """Each thread plays its own tables and computes its share of every minibatch's gradient.

    All randomness of an iteration follows from the seed, the thread and the iteration's number, so
    a resumed run needs no generator states. `env` gives SB3 and its callbacks the game's spaces.
    """

    policy: Policy  # type: ignore[assignment]

    def __init__(self, config: Config, actor: Actor) -> None:
        self.config, self.agent_actor = config, actor
        self.iterations = 0
        self.progress = 0.0  # From 0 to 1 over the budget; the schedules follow it.
        self.should_stop = False
        ppo = config.ppo
        super().__init__(
            Policy,  # type: ignore[arg-type]
            vec_env(config.game, 1, **config.variants()[0]),
            n_steps=ppo.n_steps,
            batch_size=ppo.batch_size,
            n_epochs=ppo.n_epochs,
            gamma=ppo.gamma,
            gae_lambda=ppo.gae_lambda,
            vf_coef=ppo.vf_coef,
            max_grad_norm=ppo.max_grad_norm,
            device=config.device,
        )

    def _setup_model(self) -> None:
        config = self.config
        with seeded(config.seed + 1):
            self.policy = Policy(copy.deepcopy(self.agent_actor), config.ppo, self.device)
        shares = np.array_split(np.arange(config.ppo.games), config.threads)
        self.tables = [Tables(config, len(share), self._dice(i)) for i, share in enumerate(shares)]
        self.rollout_buffer = [tables.buffer for tables in self.tables]  # type: ignore[assignment]
        self.pool = [copy.deepcopy(self.agent_actor)] if config.opponents.pool else []
        self._named = [
            [load_agent(name, config.game, config.seed) for name in config.opponents.agents]
            for _ in self.tables
        ]
        self.threads = ThreadPoolExecutor(
            config.threads, initializer=torch.set_num_threads, initargs=(1,)
        )

    def collect_rollouts(
        self, env: Any, callback: BaseCallback, buffer: Any, n_steps: int, use_masking: bool = True
    ) -> bool:
        callback.on_rollout_start()
        if self.should_stop:
            return False
        self.iterations += 1
        self._lessons = self._in_threads(self._collect, range(len(self.tables)))
        before, steps = self.num_timesteps, sum(tables.buffer.size for tables in self.tables)
        callback.update_locals(locals())
        for step in range(1, n_steps + 1):  # Callbacks count their calls, as with any VecEnv.
            self.num_timesteps = before + steps * step // n_steps
            if not self.should_stop and not callback.on_step():
                self.should_stop = True
        every = self.config.opponents.pool_every
        if self.pool and before // every < self.num_timesteps // every:
            self.pool.append(copy.deepcopy(self.policy.actor).cpu())
            del self.pool[: -self.config.opponents.pool_size]
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        ppo, lessons = self.config.ppo, self._lessons
        learning_rate = self._scheduled(ppo.learning_rate)
        coefficients = Coefficients(self._scheduled(ppo.ent_coef), self._scheduled(ppo.clip_range))
        update_learning_rate(self.policy.optimizer, learning_rate)
        minibatches = max(round(sum(len(lesson.usable) for lesson in lessons) / ppo.batch_size), 1)
        figures = []
        for _ in range(self.n_epochs):
            for lesson in lessons:
                lesson.shuffle(minibatches)
            for minibatch in range(minibatches):
                figures += self._update(minibatch, coefficients)
        self._average()
        self._n_updates += self.n_epochs
        self._record(figures, learning_rate, coefficients)

    def predict(self, *args: Any, **kwargs: Any) -> tuple[np.ndarray, Any]:
        return TrainedAgent(self.agent_actor).predict(*args, **kwargs)

    def save(self, path: Any, *_: Any, **__: Any) -> None:
        """Write the agent as a checkpoint for `load_agent`; SB3's own format is a pickle."""
        path = Path(str(path).removesuffix(".zip").removesuffix(".safetensors") + ".safetensors")
        path.parent.mkdir(parents=True, exist_ok=True)
        save_actor(path, self.agent_actor, steps=self.num_timesteps)

    def _dice(self, thread: int) -> np.random.Generator:
        return np.random.default_rng([self.config.seed, 1 + thread, self.iterations])

    def _in_threads(self, job: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        others = [self.threads.submit(job, item) for item in items[1:]]
        return [job(items[0]), *(other.result() for other in others)]

    def _collect(self, thread: int) -> Lesson:
        tables = self.tables[thread]
        tables.generator = dice = self._dice(thread)
        # One past self at a time, because every extra network makes the batches smaller.
        past = self.pool[dice.integers(len(self.pool))] if self.pool else self.agent_actor
        opponents: list[Agent] = [TrainedAgent(past, 0, sample=True), *self._named[thread]]
        for opponent in opponents:
            if hasattr(opponent, "generator"):
                opponent.generator = dice
        tables.collect(self.policy, opponents)
        lesson = Lesson(tables, self.policy, self.config.ppo)
        tables.stopwatch.lap("advantages")
        return lesson

    def _update(self, minibatch: int, coefficients: Coefficients) -> list[torch.Tensor]:
        """One step of the optimizer, on the mean of the threads' gradients."""
        shares = self._in_threads(lambda it: it.gradient(minibatch, coefficients), self._lessons)
        results = [share for share in shares if share is not None]
        if not results:
            return []
        gradient = torch.stack([gradient for gradient, _ in results]).mean(dim=0)
        length = gradient.norm().item()
        if not np.isfinite(length):
            raise Diverged(f"the loss became NaN or infinite at step {self.num_timesteps:,}")
        gradient *= min(self.max_grad_norm / (length + 1e-6), 1)
        weights = [weight for weight in self.policy.parameters() if weight.requires_grad]
        for weight, part in zip(weights, gradient.split([w.numel() for w in weights]), strict=True):
            weight.grad = part.view_as(weight)
        self.policy.optimizer.step()
        return [figures for _, figures in results]

    def _average(self) -> None:
        """Move the saved agent's weights towards the policy's; early on, most of the way."""
        share = max(1 - self.config.ppo.averaging, 10 / (9 + self.iterations))
        latest = self.policy.actor.state_dict()
        if not all(weight.isfinite().all() for weight in self.policy.state_dict().values()):
            raise Diverged(f"the weights became NaN or infinite at step {self.num_timesteps:,}")
        for name, weight in self.agent_actor.state_dict().items():
            new = latest[name].cpu()
            weight.copy_(weight.lerp(new, share) if weight.is_floating_point() else new)

    def _scheduled(self, values: list[float]) -> float:
        return float(np.interp(self.progress, np.linspace(0, 1, len(values)), values))

    def _record(self, figures: list[torch.Tensor], rate: float, coefficients: Coefficients) -> None:
        self.tables[0].stopwatch.lap("learning")
        lesson, record = self._lessons[0], self.logger.record_mean
        if figures:
            for name, value in zip(FIGURES, torch.stack(figures).mean(dim=0).tolist(), strict=True):
                record(f"train/{name}", value)
        if len(lesson.usable) > 1:
            values, returns = lesson.values[lesson.usable], lesson.returns[lesson.usable]
            record("train/explained_variance", explained_variance(values, returns))
        record("train/learning_rate", rate)
        record("train/ent_coef", coefficients.entropy)
        record("train/clip_range", coefficients.clip_range)
