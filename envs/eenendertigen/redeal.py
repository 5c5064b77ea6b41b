"""Shuffling the Eenendertigen cards that one seat has not seen."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kaartspel.envs import loops
from kaartspel.envs.eenendertigen import kernels, notation
from kaartspel.envs.eenendertigen.state import BLIND, CARDS
from kaartspel.envs.errors import IllegalMove

LOOPS = loops.compile_loops(kernels)


def redeal(
    states: np.ndarray, seat: int, generator: np.random.Generator, moves: Sequence[str]
) -> np.ndarray:
    """Shuffle until the round's moves replay alike; that rules out a 31 that was never called."""
    s = states[0]
    hidden = _hidden(s, seat)
    places = np.isin(s["deck"], hidden)
    while True:
        trial = states.view(np.uint8).copy().view(states.dtype)
        trial[0]["deck"][places] = generator.permutation(hidden)
        LOOPS.deal(trial, False)
        if all(_plays(trial, move) for move in moves) and trial[0]["to_move"] == s["to_move"]:
            return trial


def _hidden(s: Any, seat: int) -> list[int]:
    public = int(np.bitwise_or.reduce(s["known"]) | s["aside"])
    seen = [] if s["phase"] == BLIND else s["pot"].tolist()
    if s["phase"] != BLIND or seat != s["dealer"]:
        seen += s["hand"][seat].tolist()
    return [card for card in range(CARDS) if card not in seen and not public >> card & 1]


def _plays(states: np.ndarray, move: str) -> bool:
    """Play `move`; say whether it was legal and the round goes on."""
    rows, refusals = np.zeros(1, np.int64), np.empty(1, np.int64)
    try:
        actions = np.array([notation.action(states[0], move)], np.int64)
    except IllegalMove:  # An earlier swap made 31 in this deal, and kept the turn.
        return False
    LOOPS.step(states, rows, actions, refusals, loops.STOP_AT_SHOW)
    return refusals[0] == loops.ALLOWED and states[0]["to_move"] != loops.NOBODY
