"""A Stable-Baselines3 model as an agent. Only playing with it imports torch."""

import copy
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kaartspel.agents.picking import pick_best, pick_sampled
from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.batch import Batch
from kaartspel.envs.encoders import Encoding, RawObservation, Table
from kaartspel.envs.engine.history import history_length
from kaartspel.envs.engine.registry import GAMES
from kaartspel.envs.seats.agent import Agent, checked_inputs
from kaartspel.envs.seeds import checked_seed

_WRAPPED = (
    "a wrapper changed this model's observations in training, and an agent cannot repeat that; "
    "write the wrapper as an Encoder, and train with encoder="
)
_FEWEST_COUNTS = 8  # Fewer flags and counts than this may all be out of range by chance.


class SB3Agent(Agent):
    """Plays a `MaskablePPO` model as it was trained: with its encoder and its `VecNormalize`.

    Args:
        model: The model. If it learns on, so does the agent.
        sample: Draw each move, and do not just take the best.
        seed: Decides the moves that it draws.

    Raises:
        KaartspelError: For another algorithm, or if a wrapper changed the observations.
    """

    def __init__(self, model: Any, sample: bool = False, seed: int | None = None) -> None:
        if not hasattr(getattr(model, "policy", None), "get_distribution") or not _masks(model):
            raise KaartspelError(f"SB3Agent needs a MaskablePPO model, not {quoted(model)}")
        self.policy, self.sample = model.policy, sample
        self.encoding = _encoding(model.observation_space)
        self._scaling = _scaling(model, self.encoding)
        self.history = history_length(self.encoding.encoder)
        self.generator = np.random.default_rng(checked_seed(seed))

    def act(self, observations: np.ndarray, masks: np.ndarray, history: Any = None) -> np.ndarray:
        observations, actions, starts = checked_inputs(
            self.encoding.table.spec, observations, masks
        )
        masks = np.asarray(masks, np.bool_)
        logits = self._logits(self._encoded(observations, masks, history), masks)[masks]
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
        """Pickles leave out the optimizer, and the last distribution with its gradients."""
        policy = copy.copy(self.policy)
        policy.optimizer, policy.action_dist = None, copy.copy(policy.action_dist)
        policy.action_dist.distribution = None
        return vars(self) | {"policy": policy}

    def _encoded(self, observations: np.ndarray, masks: np.ndarray, history: Any) -> Any:
        encoded = self.encoding(observations, masks, history)
        return encoded if self._scaling is None else self._scaling.apply(encoded)

    def _logits(self, encoded: Any, masks: np.ndarray) -> np.ndarray:
        import torch

        from kaartspel.agents.networks.layers import one_thread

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
    for spec in GAMES.values():  # A space that was made anew may still have the raw bounds.
        bounds = spec.layout.low, spec.layout.high
        if isinstance(space, spaces.Box) and np.array_equal((space.low, space.high), bounds):
            return Encoding(RawObservation(space.dtype), Table(spec.name, spec.max_players))
    raise KaartspelError(_WRAPPED)


def _scaling(model: Any, encoding: Encoding) -> _Scaling | None:
    """What the model's `VecNormalize` does. Refuses a model whose input we cannot reproduce.

    SB3 saves a model without its wrappers, but with the last observations that it was given, and
    under `VecNormalize` also with some from before their scaling. Those show what a wrapper did.
    """
    wrapper, unscaled = model.get_vec_normalize_env(), model._last_original_obs
    last = model._last_obs if unscaled is None else unscaled
    if _is_unchanged(last, encoding) is False:
        raise KaartspelError(_WRAPPED)
    if wrapper is not None:
        parts = (wrapper.obs_rms, wrapper.epsilon, wrapper.clip_obs) if wrapper.norm_obs else None
        return _Scaling(*parts) if parts else None
    if unscaled is not None and not _is_unchanged(model._last_obs, encoding):
        raise KaartspelError(
            "this model was trained under VecNormalize, whose statistics are saved apart from it; "
            "load it with env=VecNormalize.load(path, env)"
        )
    return None


def _is_unchanged(given: Any, encoding: Encoding) -> bool | None:
    """Whether `given` looks like the output of `encoding`, or None if that cannot be told."""
    if given is None:
        return None
    if type(encoding.encoder) is RawObservation:
        layout = encoding.table.spec.layout
        return bool(((given % 1 == 0) & (layout.low <= given) & (given <= layout.high)).all())
    return _resembles(given, _examples(encoding))


def _resembles(given: Any, examples: Any) -> bool | None:
    """Judges by the flags and counts, which any scaling takes off their few whole values."""
    if isinstance(examples, dict):
        verdicts = {_resembles(given[key], part) for key, part in examples.items()}
        return False if False in verdicts else None if None in verdicts else True
    if given.shape[1:] != examples.shape[1:]:  # SB3 itself transposes pictures.
        return None
    is_count = (examples % 1 == 0).all(axis=0) & examples.any(axis=0)
    counts = is_count & (given != 0)
    # Nearly all have to be fractions, because a rare move may have some where others have flags.
    if counts.sum() >= 3 and (given[counts] % 1 == 0).mean() < 0.1:
        return False
    fits = ((examples.min(axis=0) <= given) & (given <= examples.max(axis=0)))[counts]
    # Most have to fit, not all: under other rules than the examples', some counts run higher.
    return bool(fits.mean() > 0.5) if len(fits) >= _FEWEST_COUNTS else None


def _examples(encoding: Encoding) -> Any:
    """The encoded positions of some games, each after another number of random moves."""
    table, generator = encoding.table, np.random.default_rng(0)
    batch = Batch(table.game, np.arange(256), players=table.players)
    batch.keep_history(history_length(encoding.encoder))
    for first in range(0, len(batch), 4):
        rows = first + np.flatnonzero(~batch.is_over[first:])
        batch.step(batch.random_actions(rows, generator.random(len(rows))), rows)
    return encoding.observe(batch)[0]
