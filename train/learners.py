"""All that a run knows of an algorithm: the `Learner` protocol."""

import contextlib
from collections.abc import Iterator, Mapping
from numbers import Integral
from typing import Any, NamedTuple, Protocol

import numpy as np

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import seeded
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import OUR_PPO, Config


class Progress(NamedTuple):
    """Where a run stands as an iteration starts."""

    iteration: int  #: The number of this iteration, from 1.
    steps: int  #: The decisions that earlier iterations made.
    done: float  #: The share of the budget that is spent, from 0 to 1, for schedules.


class Learner(Protocol):
    """An algorithm, which a run makes as `Class(actor, config, **options)`.

    `actor` is the config's network in torch. The learner changes its weights in place, and the run
    evaluates and saves it.
    """

    def iterate(self, progress: Progress) -> int:
        """Play and learn for a moment, and give the number of decisions that were made."""

    def figures(self) -> Mapping[str, float]:
        """Points for TensorBoard, by names such as `train/loss`. It is asked now and then."""

    def state_dict(self) -> Mapping[str, Any]:
        """What a resume needs besides `actor`: tensors, arrays, numbers, text, lists and dicts."""

    def load_state_dict(self, stored: Mapping[str, Any]) -> None:
        """Go on from what `state_dict` gave."""


class Diverged(KaartspelError):
    """The numbers stopped being finite."""

    def __init__(self, progress: Progress, config: Config) -> None:
        ppo, is_ours = config.ppo, config.algorithm == OUR_PPO
        own = [config.network.factory, ppo.critic_factory, ppo.own_loss] if is_ours else []
        advice = [f"check what {name} gives" for name in own if name]
        if not advice or progress.iteration > 1:  # One iteration seldom takes weights that far.
            advice.append(f"try a lower {'ppo.learning_rate' if is_ours else 'learning rate'}")
        cause = f"the loss or the weights became NaN or infinite after step {progress.steps:,}"
        super().__init__(f"{cause}; {', or '.join(advice)}")

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return KaartspelError, (str(self),)


class OwnLearner:
    """Stands in for a user's learner, so that a mistake in it is named."""

    def __init__(self, actor: Actor, config: Config) -> None:
        self._name, self._seed = config.algorithm, config.seed
        factory = import_factory(self._name)
        with self._running(0):
            self._own: Learner = factory(actor, config, **config.options)
        for method in "iterate", "figures", "state_dict", "load_state_dict":
            if not callable(getattr(self._own, method, None)):
                raise KaartspelError(f"{self._name} is no learner: it has no method {method}")

    def iterate(self, progress: Progress) -> int:
        with self._running(progress.iteration):
            steps = self._own.iterate(progress)
        if not isinstance(steps, Integral) or steps < 1:
            raise KaartspelError(f"{self._name} must return its number of decisions from iterate")
        return int(steps)

    def figures(self) -> dict[str, float]:
        with users_code(self._name):
            return {str(name): float(it) for name, it in self._own.figures().items()}

    def state_dict(self) -> Mapping[str, Any]:
        with users_code(self._name):
            return dict(self._own.state_dict())

    def load_state_dict(self, stored: Mapping[str, Any]) -> None:
        with users_code(self._name):
            self._own.load_state_dict(stored)

    @contextlib.contextmanager
    def _running(self, iteration: int) -> Iterator[None]:
        """torch's generator follows the seed and the iteration, so that a resume draws the same."""
        (seed,) = np.random.SeedSequence([self._seed, iteration]).generate_state(1)
        with users_code(self._name), seeded(int(seed)):
            yield
