"""The reader's loss: the cross-entropy of picking the true hand from its lineup."""

import numpy as np

from kaartspel.envs.jit import entry, kernel

READ_COEF = 0.5


@entry
def add_reading_gradient(
    weights: np.ndarray,
    lineups: np.ndarray,
    decisions: np.ndarray,
    weight: float,
    gradient: np.ndarray,
) -> float:
    """For those of `decisions` that have a lineup, each of which counts for `weight`.

    Gives their mean loss.
    """
    hidden = np.empty((lineups.shape[1], weights.shape[1]), np.float32)
    odds, loss, found = np.empty(len(hidden)), 0.0, 0
    for decision in decisions:
        lineup = lineups[decision]
        if lineup[0, 0] < 0:
            continue
        top, total = -np.inf, 0.0
        for hand in range(len(lineup)):
            odds[hand] = _forward(weights, lineup[hand], hidden[hand])
            top = max(top, odds[hand])
        for it in odds:
            total += np.exp(it - top)
        loss, found = loss + top + np.log(total) - odds[0], found + 1
        for hand in range(len(lineup)):
            delta = READ_COEF * weight * (np.exp(odds[hand] - top) / total - (hand == 0))
            _backward(weights, lineup[hand], hidden[hand], np.float32(delta), gradient)
    return loss / found if found else np.nan


@kernel
def _forward(weights: np.ndarray, clues: np.ndarray, hidden: np.ndarray) -> np.float32:
    hidden[:] = 0
    for clue in clues:
        row = weights[clue]
        for i in range(len(hidden)):
            hidden[i] += row[i]
    odds, last = np.float32(0), weights[-1]
    for i in range(len(hidden)):
        hidden[i] = max(hidden[i], np.float32(0))
        odds += hidden[i] * last[i]
    return odds


@kernel
def _backward(
    weights: np.ndarray,
    clues: np.ndarray,
    hidden: np.ndarray,
    delta: np.float32,
    gradient: np.ndarray,
) -> None:
    """`hidden` is used up."""
    last, of_last = weights[-1], gradient[-1]
    for i in range(len(hidden)):
        of_last[i] += delta * hidden[i]
        hidden[i] = delta * last[i] if hidden[i] > 0 else 0
    for clue in clues:
        row = gradient[clue]
        for i in range(len(hidden)):
            row[i] += hidden[i]
