"""A Stable-Baselines3 `VecEnv` over one batch of games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env import VecEnv, VecMonitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from kaartspel.envs.adapters.adjustable import Adjustable
from kaartspel.envs.adapters.fused import FusedBatch
from kaartspel.envs.encoders import row_of


class CardVecEnv(Adjustable, VecEnv):
    """As SB3 expects, a finished game restarts within the same step."""

    render_mode = None

    def __init__(self, game: str, num_envs: int, **keywords: Any) -> None:
        self.games = FusedBatch(game, num_envs, **keywords)
        actions = spaces.Discrete(self.games.batch.spec.actions)
        super().__init__(num_envs, self.games.encoding.space(), actions)

    def reset(self) -> Any:
        if self._seeds[0] is not None:
            self.games.seed(np.random.default_rng(self._seeds[0]))
        self._reset_seeds()
        self.games.reset(self.games.rows)
        observations, self._masks = self.games.encoded()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        self.games.step(self._actions)
        rewards, terminated, truncated, arrays = self.games.outcome()
        finished = (done := terminated | truncated).nonzero()[0]
        if len(finished):
            last, _ = self.games.encoded(finished)
            self.games.reset(finished)
        observations, self._masks = self.games.encoded()
        infos = _by_game(arrays, self._masks.copy())
        for place, row in enumerate(finished.tolist()):
            infos[row]["terminal_observation"] = row_of(last, place)
            infos[row]["TimeLimit.truncated"] = not terminated[row]
        return observations, rewards, done, infos

    def action_masks(self) -> np.ndarray:
        return self._masks.copy()

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        """Answers for each game what a single environment would."""
        rows = self._get_indices(indices)
        if method_name == "get_wrapper_attr":
            return self.get_attr(args[0], indices)
        if method_name == "set_wrapper_attr":
            self.set_attr(args[0], args[1], indices)
            return [True for _ in rows]
        results = getattr(self, method_name)(*args, **kwargs)
        return [results[row] for row in rows]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return self._attribute(attr_name, self._get_indices(indices))

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        self._set_attribute(attr_name, value, self.games.rows[list(self._get_indices(indices))])

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[np.ndarray | None]:
        return [None] * self.num_envs

    def close(self) -> None:
        pass


def _by_game(infos: dict[str, np.ndarray], masks: np.ndarray) -> list[dict[str, Any]]:
    """A dict for each game, with plain numbers where a game has just one."""
    columns = [array.tolist() if array.ndim == 1 else array for array in infos.values()]
    return [
        {
            "seat": seat,
            "illegal_action": illegal,
            "scores": scores,
            "rounds_ended": rounds,
            "round_points": points,
            "action_mask": mask,
        }
        for seat, illegal, scores, rounds, points, mask in zip(*columns, masks, strict=False)
    ]


def vec_env(game: str, num_envs: int, seed: int | None = None, **keywords: Any) -> VecEnv:
    """Make a Stable-Baselines3 `VecEnv` with episode statistics, in which you play one seat.

    Args:
        game: The game's name.
        num_envs: How many games are played side by side.
        seed: Decides the deals, the seats and the opponent's random moves.
        **keywords: As for `gymnasium.make`: the game's settings, `opponent`, `encoder` and so on.

    Raises:
        KaartspelError: For an unknown game or keyword, or a bad value.
    """
    env = VecMonitor(CardVecEnv(game, num_envs, **keywords))
    if seed is not None:
        env.seed(seed)
    return env
