"""The inputs that a user adds: the results of their own functions, and the raw observation."""

import math
from collections.abc import Callable

import numpy as np

from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.decisions import DecisionInputs, move_rows
from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.features.recipes import parts_named
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.registry import game_spec

SAMPLES = 64  # The positions on which the functions are tried, to count their columns.


class OwnInputs:
    """Making one runs the code that `blueprint` names. `scales` is a recipe's `observation`."""

    def __init__(self, game: str, blueprint: Blueprint, scales: dict[str, float]) -> None:
        self.game, self.blueprint, layout = game, blueprint, game_spec(game).layout
        scales = scales or {it.name: max(-it.low, it.high, 1) for it in layout.parts}
        self.scales = scales if blueprint.observation else {}
        parts_named(layout, list(self.scales))  # They have to be there.
        names = blueprint.extra_position_features, blueprint.extra_move_features
        self._functions = {name: import_factory(name) for name in names if name}
        position, move = (
            [f"{name}[{i}]" for name, part in parts.items() for i in range(part.shape[1])]
            for parts in self._parts(*Batch(game, np.arange(SAMPLES)).choices()[1:])
        )
        self.names = position, move

    def fill(self, observations: np.ndarray, choices: DecisionInputs) -> None:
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
            scaled = (named[it] / np.float32(scale) for it, scale in self.scales.items())
            positions["observation"] = np.column_stack([_by_row(it) for it in scaled])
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


def _by_row(array: np.ndarray) -> np.ndarray:
    return array.reshape(len(array), math.prod(array.shape[1:]))


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
