"""A game's loops for one match, whose state is an array of one. They trust their input."""

import functools

import numpy as np

from kaartspel.envs import loops
from kaartspel.envs.spec import GameSpec, Settings

ROW = np.zeros(1, np.int64)


def started(spec: GameSpec, settings: Settings, seed: int) -> np.ndarray:
    states = np.frombuffer(spec.blank(settings).copy(), spec.state)
    spec.loops.start(states, ROW, np.array([seed]))
    return states


def observe(spec: GameSpec, states: np.ndarray, seat: int) -> tuple[np.ndarray, np.ndarray]:
    """The observation and the mask of `seat`, each as a batch of one."""
    observations = np.empty((1, spec.layout.size), np.int8)
    masks = np.empty((1, spec.actions), np.bool_)
    spec.loops.observe(states, ROW, _boxed(seat), observations, masks)
    return observations, masks


def legal_actions(spec: GameSpec, states: np.ndarray) -> list[int]:
    return observe(spec, states, loops.NOBODY)[1][0].nonzero()[0].tolist()


def play(spec: GameSpec, states: np.ndarray, action: int, reach: int = loops.STOP_AT_SHOW) -> int:
    """Play `action` unless the rules refuse it, and give their answer, which is 0 if not."""
    refusals = np.empty(1, np.int64)
    spec.loops.step(states, ROW, _boxed(action), refusals, reach)
    return refusals.item()


@functools.lru_cache(4096)
def _boxed(number: int) -> np.ndarray:
    return np.array([number], np.int64)
