"""A Stable-Baselines3 model as an agent. Only playing with it imports torch."""

import copy
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kaartspel.agents.picking import pick_best, pick_sampled
from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.encoders import Encoding, RawObservation, Table
from kaartspel.envs.engine.registry import GAMES
from kaartspel.envs.seats.agent import Agent, checked_inputs
from kaartspel.envs.seeds import checked_seed


class SB3Agent(Agent):
    """Plays a `MaskablePPO` model as it was trained: with its encoder and its `VecNormalize`.

    It takes its best move, or with `sample` draws one. It follows a model that learns on.
    """

    def __init__(self, model: Any, sample: bool = False, seed: int | None = None) -> None:
        if not hasattr(getattr(model, "policy", None), "get_distribution") or not _masks(model):
            raise KaartspelError(f"SB3Agent needs a MaskablePPO model, not {quoted(model)}")
        self.policy, self.sample = model.policy, sample
        self.encoding, self._scaling = _encoding(model.observation_space), _scaling(model)
        self.generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        observations, actions, starts = checked_inputs(
            self.encoding.table.spec, observations, masks
        )
        masks = np.asarray(masks, np.bool_)
        logits = self._logits(self._encoded(observations, masks), masks)[masks]
        if not self.sample:
            return actions[pick_best(logits, starts)]
        return actions[pick_sampled(logits, starts, self.generator.random(len(masks)))[0]]

    def __deepcopy__(self, memo: dict[int, Any]) -> "SB3Agent":
        """Copies share the network, which playing does not change."""
        twin = self.__copy__()
        for name in vars(self).keys() - {"policy", "encoding", "_scaling"}:
            setattr(twin, name, copy.deepcopy(getattr(self, name), memo))
        return twin

    def __copy__(self) -> "SB3Agent":
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Without the optimizer, or the last distribution, which drags its gradients along."""
        policy = copy.copy(self.policy)
        policy.optimizer, policy.action_dist = None, copy.copy(policy.action_dist)
        policy.action_dist.distribution = None
        return vars(self) | {"policy": policy}

    def _encoded(self, observations: np.ndarray, masks: np.ndarray) -> Any:
        encoded = self.encoding(observations, masks)
        return encoded if self._scaling is None else self._scaling.apply(encoded)

    def _logits(self, encoded: Any, masks: np.ndarray) -> np.ndarray:
        import torch

        from kaartspel.agents.networks.actor import one_thread

        self.policy.set_training_mode(False)
        with torch.no_grad(), one_thread():
            tensors, _ = self.policy.obs_to_tensor(encoded)
            return self.policy.get_distribution(tensors, masks).distribution.logits.cpu().numpy()


class _Scaling(NamedTuple):
    """What a `VecNormalize` does to observations, without its environments."""

    statistics: Any  # Running means and variances, or a dict of them.
    epsilon: float
    clip: float

    def apply(self, encoded: Any) -> Any:
        if isinstance(self.statistics, dict):
            parts = self.statistics.items()
            return encoded | {key: self._scaled(encoded[key], it) for key, it in parts}
        return self._scaled(encoded, self.statistics)

    def _scaled(self, array: np.ndarray, statistics: Any) -> np.ndarray:
        scaled = (array - statistics.mean) / np.sqrt(statistics.var + self.epsilon)
        return scaled.clip(-self.clip, self.clip).astype(np.float32)


def _masks(model: Any) -> bool:
    return hasattr(getattr(model.policy, "action_dist", None), "apply_masking")


def _encoding(space: spaces.Space) -> Encoding:
    if hasattr(space, "encoding"):
        return space.encoding
    for spec in GAMES.values():  # A space that was made anew, with the raw observation's bounds.
        bounds = spec.layout.low, spec.layout.high
        if isinstance(space, spaces.Box) and np.array_equal((space.low, space.high), bounds):
            return Encoding(RawObservation(space.dtype), Table(spec.name, spec.max_players))
    raise KaartspelError(
        "a wrapper changed this model's observations in training, and an agent cannot repeat "
        "that; write the wrapper as an Encoder, and train with encoder="
    )


def _scaling(model: Any) -> _Scaling | None:
    wrapper = model.get_vec_normalize_env()
    if wrapper is not None and wrapper.norm_obs:
        return _Scaling(wrapper.obs_rms, wrapper.epsilon, wrapper.clip_obs)
    # SB3 saves a model without its statistics, but with the last observations that it was given.
    if wrapper is None and model._last_original_obs is not None and not _is_whole(model._last_obs):
        raise KaartspelError(
            "this model was trained under VecNormalize, whose statistics are saved apart from it; "
            "load it with env=VecNormalize.load(path, env)"
        )
    return None


def _is_whole(observations: Any) -> bool:
    return isinstance(observations, np.ndarray) and not (observations % 1).any()
