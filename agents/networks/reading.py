"""The passes through a `Reader`, the small network that learns to guess a hidden hand."""

import numpy as np

from kaartspel.envs.jit import entry


@entry
def read(weights: np.ndarray, lineups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A `Reader`'s hidden layer for each hand of the `lineups`, and the hand's log-odds."""
    hidden = np.zeros((*lineups.shape[:2], weights.shape[1]), np.float32)
    log_odds = np.zeros(lineups.shape[:2], np.float32)
    for i, hand in np.ndindex(log_odds.shape):
        units, total = hidden[i, hand], np.float32(0)
        for clue in lineups[i, hand]:
            for unit in range(len(units)):
                units[unit] += weights[clue, unit]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * weights[-1, unit]
        log_odds[i, hand] = total
    return hidden, log_odds


@entry
def read_back(
    weights: np.ndarray, lineups: np.ndarray, hidden: np.ndarray, deltas: np.ndarray
) -> np.ndarray:
    """The gradient of a `Reader`'s weights, from that of its log-odds."""
    gradient, back = np.zeros_like(weights), np.empty(weights.shape[1], np.float32)
    for i, hand in np.ndindex(deltas.shape):
        for unit in range(len(back)):
            passed = deltas[i, hand] * np.float32(hidden[i, hand, unit] > 0)
            gradient[-1, unit] += passed * hidden[i, hand, unit]
            back[unit] = passed * weights[-1, unit]
        for clue in lineups[i, hand]:
            for unit in range(len(back)):
                gradient[clue, unit] += back[unit]
    return gradient
