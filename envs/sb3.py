"""A Stable-Baselines3 `VecEnv` over one batch of games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from kaartspel.envs.learner import LearnerBatch, observation_space


class CardVecEnv(VecEnv):
    """As SB3 expects, a finished game restarts within the same step."""

    render_mode = None

    def __init__(self, game: str, num_envs: int, **keywords: Any) -> None:
        self.games = LearnerBatch(game, num_envs, **keywords)
        spec = self.games.batch.spec
        super().__init__(num_envs, observation_space(spec), spaces.Discrete(spec.actions))

    def reset(self) -> np.ndarray:
        if self._seeds[0] is not None:
            self.games.seed(np.random.default_rng(self._seeds[0]))
        self._reset_seeds()
        self.games.reset(self.games.rows)
        observations, self._masks = self.games.observe()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, done, illegal = self.games.step(self._actions, self.games.rows)
        infos: list[dict[str, Any]] = [{"illegal_action": flag} for flag in illegal.tolist()]
        finished = np.flatnonzero(done)
        for row, observation in zip(finished, self.games.observe(finished)[0], strict=True):
            infos[row] |= {"terminal_observation": observation, "TimeLimit.truncated": False}
        self.games.reset(finished)
        observations, self._masks = self.games.observe()
        for info, mask in zip(infos, self._masks.copy(), strict=True):
            info["action_mask"] = mask
        return observations, rewards, done, infos

    def action_masks(self) -> np.ndarray:
        return self._masks.copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        results = getattr(self, method_name)(*args, **kwargs)
        return [results[index] for index in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """The games share their attributes, so this sets one for all of them."""
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [None] * self.num_envs

    def close(self) -> None:
        pass


def vec_env(game: str, num_envs: int, seed: int | None = None, **keywords: Any) -> VecEnv:
    """`num_envs` games with episode statistics. `keywords` are those of `gymnasium.make`."""
    env = VecMonitor(CardVecEnv(game, num_envs, **keywords))
    if seed is not None:
        env.seed(seed)
    return env
