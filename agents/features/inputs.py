"""A network's inputs: the game's features, and after those the columns that a blueprint adds."""

import contextlib
import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Self

import numpy as np

from kaartspel.agents.factories import import_factory
from kaartspel.agents.features.named import NO_WEIGHTS, Choices, move_rows
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.networks.blueprint import Blueprint
from kaartspel.common.errors import CRASHES, KaartspelError, described
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.registry import game_spec

READER = "reader"


def places_of(names: Sequence[str], among: Sequence[str]) -> slice | np.ndarray:
    """An index for the columns `names`: a slice if possible, because that needs no copy."""
    if list(names) == list(among[: len(names)]):
        return slice(len(names))
    places = {name: place for place, name in enumerate(among)}
    return np.array([places[name] for name in names])


class Columns:
    """Those of a position or of a move: all that are computed, and those that the network reads."""

    def __init__(self, features: np.dtype, chosen: list[str], added: list[str]) -> None:
        self.computed, self.names = [*(features.names or ()), *added], [*chosen, *added]
        self.places = places_of(self.names, self.computed)

    def __len__(self) -> int:
        return len(self.names)


class Inputs:
    """Making one runs the code that `blueprint` names."""

    def __init__(self, game: str, blueprint: Blueprint) -> None:
        self.game, self.blueprint = game, blueprint.spelled_out(game)
        names = blueprint.extra_position_features, blueprint.extra_move_features
        self._functions = {name: import_factory(name) for name in names if name}
        self._is_extended = blueprint.observation or any(names)
        added: list[list[str]] = [[], []]
        if self._is_extended:
            samples = self._added(*Batch(game, np.arange(64)).choices()[1:])
            added = [
                [f"{name}[{i}]" for name, part in parts.items() for i in range(part.shape[1])]
                for parts in samples
            ]
        features = knowledge_of(game).features
        self.position = Columns(features.position, self.blueprint.position_features, added[0])
        self.move = Columns(features.move, self.blueprint.move_features, added[1])
        self._needs_more = features.needs_more(self.position.names, self.move.names)
        self.reader, self._weights = features.reader if self._needs_more else None, NO_WEIGHTS

    @property
    def learned(self) -> dict[str, tuple[int, int]]:
        """The shapes, by name, of weights that the inputs learn and the network keeps for them."""
        return {READER: self.reader.shape} if self.reader else {}

    def with_weights(self, weights: Mapping[str, np.ndarray]) -> Self:
        """The same inputs, with values for those that are `learned`."""
        twin = copy.copy(self)
        twin._weights = weights.get(READER, NO_WEIGHTS)
        return twin

    def of(self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> Choices:
        """As `Features.of`."""
        positions = np.empty((len(observations), len(self.position.computed)), np.float32)
        moves = np.empty((len(actions), len(self.move.computed)), np.float32)
        choices = Choices(positions, moves, actions, starts)
        self.fill(observations, choices)
        return choices

    def fill(self, observations: np.ndarray, choices: Choices) -> None:
        features, more = knowledge_of(self.game).features, (self._needs_more, self._weights)
        if not self._is_extended:
            features.fill(observations, choices, *more)
            return
        plain = features.of(observations, choices.actions, choices.starts, *more)
        added = self._added(observations, choices.actions, choices.starts)
        for out, first, parts in zip(choices[:2], plain[:2], added, strict=True):
            if first.shape[1] + sum(part.shape[1] for part in parts.values()) != out.shape[1]:
                raise KaartspelError(f"{', '.join(parts)} must always give as many columns")
            np.concatenate([first, *parts.values()], axis=1, out=out)

    def _added(
        self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray
    ) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray]]:
        blueprint, layout = self.blueprint, game_spec(self.game).layout
        named, positions, moves = layout.named(observations), {}, {}
        if name := blueprint.extra_position_features:
            positions[name] = self._columns(name, len(named), named)
        if blueprint.observation:
            bounds = np.maximum(-np.float32(layout.low), layout.high)
            positions["observation"] = observations / bounds
        if name := blueprint.extra_move_features:
            moves[name] = self._columns(name, len(actions), named, actions, move_rows(starts))
        return positions, moves

    def _columns(self, name: str, rows: int, *arguments: np.ndarray) -> np.ndarray:
        columns = numbers_from(name, self._functions[name], *map(_read_only, arguments))
        if columns.ndim not in (1, 2) or len(columns) != rows:
            raise KaartspelError(
                f"{name} must give an array of shape ({rows},) or ({rows}, k), not {columns.shape}"
            )
        return columns[:, None] if columns.ndim == 1 else columns


@contextlib.contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turn whatever goes wrong inside into an error that names the user's code."""
    try:
        yield
    except CRASHES as error:
        raise KaartspelError(f"{name} failed: {described(error)}") from error


def numbers_from(name: str, function: Callable[..., object], *arguments: object) -> np.ndarray:
    """What a user's function gives, as finite float32."""
    with users_code(name):
        numbers = np.asarray(function(*arguments), np.float32)
    if not np.isfinite(numbers).all():
        raise KaartspelError(f"{name} must give finite numbers")
    return numbers


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
