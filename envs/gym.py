"""The Gymnasium environments: one game, and the native batch behind `make_vec`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from kaartspel.envs.drawing import RENDER_MODES, checked_mode
from kaartspel.envs.learner import LearnerBatch, observation_space

METADATA = {"render_modes": RENDER_MODES, "render_fps": 2}
Info = dict[str, Any]


class CardEnv(gymnasium.Env):
    """One seat of a game; `opponent` plays the others. An illegal action forfeits."""

    metadata = METADATA

    def __init__(self, game: str, render_mode: str | None = None, **keywords: Any) -> None:
        self.games = LearnerBatch(game, 1, **keywords)
        self.render_mode = checked_mode(render_mode)
        self.observation_space = observation_space(self.games.batch.spec)
        self.action_space = spaces.Discrete(self.games.batch.spec.actions)
        self._is_playing = False

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        self.games.seed(self.np_random)
        self.games.reset(self.games.rows)
        self._is_playing = True
        return self._observe(False)

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, Info]:
        if not self._is_playing:
            raise gymnasium.error.ResetNeeded("the episode is over; call reset()")
        rewards, done, illegal = self.games.step(np.reshape(action, -1), self.games.rows)
        self._is_playing = not done[0]
        observation, info = self._observe(bool(illegal[0]))
        return observation, float(rewards[0]), bool(done[0]), False, info

    def action_masks(self) -> np.ndarray:
        return self.games.observe()[1][0]

    def render(self) -> Any:
        return self.games.render(0, self.render_mode)

    def _observe(self, illegal: bool) -> tuple[np.ndarray, Info]:
        observations, masks = self.games.observe()
        seat = int(self.games.seats[0])
        # int8 is what `action_space.sample(mask)` asks for.
        info = {"action_mask": masks[0].view(np.int8), "seat": seat, "illegal_action": illegal}
        return observations[0], info


class CardVectorEnv(VectorEnv):
    """As Gymnasium expects, a finished game restarts in the next step, whose action is ignored."""

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self, game: str, num_envs: int, render_mode: str | None = None, **keywords: Any
    ) -> None:
        self.games = LearnerBatch(game, num_envs, **keywords)
        self.num_envs, self.render_mode = num_envs, checked_mode(render_mode)
        self.single_observation_space = observation_space(self.games.batch.spec)
        self.single_action_space = spaces.Discrete(self.games.batch.spec.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._done: np.ndarray | None = None

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        super().reset(seed=seed)
        chosen = (options or {}).get("reset_mask", True)
        restart = np.ones(self.num_envs, np.bool_) & (self._done is None or chosen)
        self.games.seed(self.np_random)
        self.games.reset(np.flatnonzero(restart))
        self._done = ~restart if self._done is None else self._done & ~restart
        return self._observe(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Info]:
        if self._done is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        playing = np.flatnonzero(~self._done)
        rewards, done, illegal = self.games.step(
            np.reshape(actions, self.num_envs)[playing], playing
        )
        self.games.reset(np.flatnonzero(self._done))
        self._done = done.copy()
        observations, infos = self._observe(illegal)
        return observations, rewards, done, np.zeros(self.num_envs, np.bool_), infos

    def action_masks(self) -> np.ndarray:
        return self.games.observe()[1]

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(self.games.render(row, self.render_mode) for row in range(self.num_envs))

    def _observe(self, illegal: np.ndarray) -> tuple[np.ndarray, Info]:
        observations, masks = self.games.observe()
        seats = self.games.seats.copy()
        infos = {"action_mask": masks.view(np.int8), "seat": seats, "illegal_action": illegal}
        return observations, infos | {f"_{key}": np.ones(self.num_envs, np.bool_) for key in infos}
