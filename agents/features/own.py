"""The inputs that a user adds: the results of their own functions, and the raw observation."""

from collections.abc import Callable

import numpy as np

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.features.named import Choices, move_rows
from kaartspel.agents.networks.blueprint import Blueprint
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.registry import game_spec

SAMPLES = 64  # The positions on which the functions are tried, to count their columns.


class OwnInputs:
    """Making one runs the code that `blueprint` names."""

    def __init__(self, game: str, blueprint: Blueprint) -> None:
        self.game, self.blueprint = game, blueprint
        names = blueprint.extra_position_features, blueprint.extra_move_features
        self._functions = {name: import_factory(name) for name in names if name}
        position, move = (
            [f"{name}[{i}]" for name, part in parts.items() for i in range(part.shape[1])]
            for parts in self._parts(*Batch(game, np.arange(SAMPLES)).choices()[1:])
        )
        self.names = position, move

    def fill(self, observations: np.ndarray, choices: Choices) -> None:
        for out, parts in zip(choices, self._parts(observations, *choices[2:]), strict=False):
            if sum(part.shape[1] for part in parts.values()) != out.shape[1]:
                raise KaartspelError(f"{', '.join(parts)} must always give as many columns")
            if parts:
                np.concatenate(list(parts.values()), axis=1, out=out)

    def _parts(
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
