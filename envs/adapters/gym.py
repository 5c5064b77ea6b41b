"""The Gymnasium environments: one game, and the native batch behind `make_vec`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.adapters.adjustable import Adjustable
from kaartspel.envs.adapters.fused import FusedBatch
from kaartspel.envs.adapters.learner import Infos
from kaartspel.envs.engine.drawing import RENDER_MODES, checked_mode
from kaartspel.envs.seeds import checked_seed

METADATA = {"render_modes": RENDER_MODES, "render_fps": 2}
Info = dict[str, Any]


class CardEnv(Adjustable, gymnasium.Env):
    """One seat of a game; `opponent` plays the others. An illegal action forfeits."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **keywords: Any) -> None:
        self.games = FusedBatch(game, 1, **keywords)
        self.render_mode = checked_mode(render_mode)
        self.observation_space = self.games.encoding.space()
        self.action_space = spaces.Discrete(self.games.batch.spec.actions)
        self._is_playing, self._is_shipped = False, self.games.batch.spec.is_shipped

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self.games.seed(self.np_random)
        self.games.reset(self.games.rows)
        self._is_playing = True
        self._scores = self.games.batch.scores[0]
        return self._observe(False, 0)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        if not self._is_playing:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset()")
        self.games.step(np.asarray(action).ravel())
        reward, terminated, truncated, illegal, rounds = self.games.tallies.item()[:5]
        self._is_playing = not terminated
        if rounds or not self._is_shipped:  # In our own games, only a round's end changes a score.
            self._scores = self.games.batch.scores[0]
        observation, info = self._observe(illegal, rounds)
        return observation, reward, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        return self.games.masks()[0]

    def render(self) -> Any:
        return self.games.render(0, self.render_mode)

    def _observe(self, illegal: bool, rounds: int) -> tuple[Any, Info]:
        games = self.games
        observation, mask = games.observe_first()
        points = np.zeros(games.players, np.float32)
        if rounds:
            points[:] = games.tallies["round_points"][0, : games.players]
        return observation, {
            "seat": games.seats.item(),
            "illegal_action": illegal,
            "scores": self._scores.copy(),
            "rounds_ended": rounds,
            "round_points": points,
            "action_mask": mask,
        }


class CardVectorEnv(Adjustable, VectorEnv):
    """As Gymnasium expects, a finished game restarts in the next step, whose action is ignored."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, game: str, num_envs: int, render_mode: str | None = None, **keywords: Any
    ) -> None:
        self.games = FusedBatch(game, num_envs, **keywords)
        self.num_envs, self.render_mode = num_envs, checked_mode(render_mode)
        self.single_observation_space = self.games.encoding.space()
        self.single_action_space = spaces.Discrete(self.games.batch.spec.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._done: np.ndarray | None = None
        self._everywhere = np.ones(num_envs, np.bool_)
        self._own_generators: list[np.random.Generator] = []

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Any, Info]:
        """With a list of seeds, each game gets the deals of a single environment with its seed."""
        if isinstance(seed, Sequence | np.ndarray):
            self._seed_each(seed)
        elif seed is not None:
            super().reset(seed=seed)
            self._own_generators = []
        chosen = (options or {}).get("reset_mask", True)
        restart = self._everywhere & (self._done is None or chosen)
        self.games.seed(*(self._own_generators or [self.np_random]))
        self.games.reset(np.flatnonzero(restart))
        self._done = ~restart if self._done is None else self._done & ~restart
        return self._observe(self.games.outcome(silent=slice(None))[-1])

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, Info]:
        if self._done is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        restarts = done if len(done := self._done.nonzero()[0]) else None
        self.games.step(np.asarray(actions).reshape(self.num_envs), restarts)
        rewards, terminated, truncated, infos = self.games.outcome(silent=restarts)
        self._done = terminated | truncated
        observations, infos = self._observe(infos)
        return observations, rewards, terminated, truncated, infos

    def action_masks(self) -> np.ndarray:
        return self.games.masks()

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return tuple(self._attribute(name, self.games.rows))

    def set_attr(self, name: str, values: Any) -> None:
        """As in Gymnasium's own vector environments, a list has a value for each game."""
        if not isinstance(values, list | tuple):
            self._set_attribute(name, values, self.games.rows)
            return
        if len(values) != self.num_envs:
            raise KaartspelError(f"{name} needs {self.num_envs} values, not {len(values)}")
        for value in {id(it): it for it in values}.values():
            rows = np.flatnonzero([it is value for it in values])
            self._set_attribute(name, value, rows)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self.games.render(row, self.render_mode) for row in range(self.num_envs))

    def _seed_each(self, seeds: Any) -> None:
        """None leaves a game's generator as it is."""
        if len(seeds) != self.num_envs:
            raise KaartspelError(f"give one seed or {self.num_envs}, not {len(seeds)}")
        old = self._own_generators or self.np_random.spawn(self.num_envs)
        self._own_generators = [
            generator if seed is None else np.random.default_rng(checked_seed(seed))
            for generator, seed in zip(old, seeds, strict=True)
        ]

    def _observe(self, infos: Infos) -> tuple[Any, Info]:
        observations, masks = self.games.observe()
        infos["action_mask"] = masks.view(np.int8)
        for key in list(infos):  # This is how Gymnasium says which games have the key.
            infos["_" + key] = self._everywhere.copy()
        return observations, infos
