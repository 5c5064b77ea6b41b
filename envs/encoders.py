"""Encoders turn a seat's observation and mask into what an algorithm is given."""

import functools
from typing import Any, NamedTuple, Protocol

import cloudpickle
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike, DTypeLike

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.engine.history import checked_history, history_for, history_length
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.spec import GameSpec

_SAMPLES = 2  # The positions on which an encoder is tried.


class Table(NamedTuple):
    """What an encoder is told beforehand: the name of the `game`, and the number of `players`."""

    game: str
    players: int

    @property
    def spec(self) -> GameSpec:
        """The game's `GameSpec`."""
        return game_spec(self.game)


class Encoder(Protocol):
    """Subclass it and write `encode`. It keeps nothing between calls.

    With an attribute `history = K`, its `encode` also gets the round's last K public moves, as the
    keyword `history`. `Batch.history` says what that array holds.
    """

    def encode(self, table: Table, observations: np.ndarray, masks: np.ndarray) -> Any:
        """Turn int8 `observations` and their `masks` at this `table` into an algorithm's input.

        The mask of a seat that is not to move is empty.

        Returns:
            An array, or a dict of them, with a row for each observation.
        """
        raise KaartspelError(f"{type(self).__name__} has no encode(table, observations, masks)")

    def space(self, table: Table) -> spaces.Space:
        """The space of one row at `table`. By default it has a sample's shape, and no bounds."""
        return _space_of(_sample(self, table))


class RawObservation(Encoder):
    """The observation's own numbers. This is the default encoder.

    Args:
        dtype: A signed type. int8 is faster, but wrappers that scale it lose the result.
    """

    def __init__(self, dtype: DTypeLike = np.float32) -> None:
        self.dtype: Any = np.dtype(dtype)
        if self.dtype.kind not in "if":
            raise KaartspelError(f"an observation needs a signed type, not {self.dtype}")

    def encode(self, table: Table, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return observations.astype(self.dtype, copy=False)

    def space(self, table: Table) -> spaces.Box:
        layout, dtype = table.spec.layout, self.dtype
        return spaces.Box(layout.low.astype(dtype), layout.high.astype(dtype), dtype=dtype)


class WithMask(Encoder):
    """A dict of another encoder's result and the mask.

    Args:
        encoder: The other encoder; by default `RawObservation`.
        keys: The dict's keys. The default ones are Tianshou's.
    """

    def __init__(
        self, encoder: Encoder | None = None, keys: tuple[str, str] = ("obs", "mask")
    ) -> None:
        self.encoder, self.keys = checked_encoder(encoder), keys

    @property
    def history(self) -> int:
        return history_length(self.encoder)

    def encode(
        self, table: Table, observations: np.ndarray, masks: np.ndarray, **memory: np.ndarray
    ) -> dict[str, Any]:
        allowed = masks.astype(np.int8)
        allowed[:, 0] |= ~masks.any(axis=1)  # As in `info`, a last mask is never empty.
        encoded = self.encoder.encode(table, observations, masks, **memory)
        return dict(zip(self.keys, (encoded, allowed), strict=True))

    def space(self, table: Table) -> spaces.Dict:
        parts = Encoding(self.encoder, table).space(), mask_space(table)
        return spaces.Dict(dict(zip(self.keys, parts, strict=True)))


class Encoding(NamedTuple):
    """An encoder at one table."""

    encoder: Encoder
    table: Table

    @classmethod
    def of(cls, encoder: Encoder | None, batch: Matches) -> "Encoding":
        """`encoder` at the table of `batch`, which from now on keeps the history that it needs."""
        batch.keep_history(history_length(encoder))
        return cls(checked_encoder(encoder), Table(batch.spec.name, batch.settings.players))

    def __call__(self, observations: np.ndarray, masks: np.ndarray, history: Any = None) -> Any:
        """Encode these arrays. An encoder that asks for a `history` must be given one."""
        check = functools.partial(checked_history, self.table.spec, history, len(masks))
        memory = history_for(self.encoder, check)
        return self.encoder.encode(self.table, observations, masks, **memory)

    def observe(
        self, batch: Matches, rows: ArrayLike | None = None, seats: ArrayLike | None = None
    ) -> tuple[Any, np.ndarray]:
        """As `batch.observe`, but with the observations encoded."""
        observations, masks = batch.observe(rows, seats)
        if batch.kept_moves is None:
            return self.encoder.encode(self.table, observations, masks), masks
        memory = history_for(self.encoder, lambda length: batch.history(rows, seats, length))
        return self.encoder.encode(self.table, observations, masks, **memory), masks

    def __reduce__(self) -> tuple[Any, ...]:
        """Workers send spaces with plain pickle, which cannot find a notebook's encoder class."""
        return _unpickled, (cloudpickle.dumps(self.encoder), self.table)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Encoding":
        return self

    def space(self) -> spaces.Space:
        """The space of one row. It carries this encoding, so a saved model knows its encoder."""
        space, sample = self.encoder.space(self.table), _sample(self.encoder, self.table)
        if _form(space) != _form(_space_of(sample)):
            raise KaartspelError(
                f"{type(self.encoder).__name__} encodes {_form(_space_of(sample))}, "
                f"but its space has {_form(space)}"
            )
        space.encoding = self  # type: ignore[attr-defined]
        return space


def checked_encoder(encoder: Encoder | None) -> Encoder:
    if encoder is None:
        return RawObservation()
    if isinstance(encoder, type) or not (hasattr(encoder, "encode") and hasattr(encoder, "space")):
        raise KaartspelError(
            f"encoder must be an Encoder object, such as MoveFeatures(), not {quoted(encoder)}"
        )
    return encoder


def mask_space(table: Table) -> spaces.Box:
    """The space of a mask, in int8 because `action_space.sample(mask)` asks for that."""
    return spaces.Box(0, 1, (table.spec.actions,), np.int8)


def row_of(encoded: Any, row: int) -> Any:
    if isinstance(encoded, dict):
        return {key: row_of(part, row) for key, part in encoded.items()}
    return encoded[row]


def _unpickled(encoder: bytes, table: Table) -> Encoding:
    return Encoding(cloudpickle.loads(encoder), table)


def _sample(encoder: Encoder, table: Table) -> Any:
    batch = Matches(table.game, np.arange(_SAMPLES), players=table.players)
    return Encoding.of(encoder, batch).observe(batch)[0]


def _space_of(encoded: Any) -> spaces.Space:
    if isinstance(encoded, dict):
        return spaces.Dict({key: _space_of(part) for key, part in encoded.items()})
    if not isinstance(encoded, np.ndarray) or encoded.shape[:1] != (_SAMPLES,):
        raise KaartspelError("an encoder must return a numpy array with a row for each observation")
    shape, dtype = encoded.shape[1:], encoded.dtype.type
    if encoded.dtype.kind == "f":
        return spaces.Box(-np.inf, np.inf, shape, dtype)
    if encoded.dtype.kind == "b":
        return spaces.Box(0, 1, shape, dtype)
    return spaces.Box(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


def _form(space: spaces.Space) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _form(part) for key, part in space.items()}
    return f"{space.dtype} of shape {space.shape}"
