"""Picking one move for each position, whose moves run from `starts[i]` to `starts[i + 1]`."""

import numpy as np

from kaartspel.envs.jit import entry


@entry
def pick_best(scores: np.ndarray, starts: np.ndarray) -> np.ndarray:
    picks = starts[:-1].copy()
    for i in range(len(picks)):
        for move in range(starts[i] + 1, starts[i + 1]):
            if scores[move] > scores[picks[i]]:
                picks[i] = move
    return picks


@entry
def pick_sampled(
    logits: np.ndarray, starts: np.ndarray, uniforms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Sample from each position's softmax; give the picks, and every move's log-probability."""
    picks, log_probs = np.empty(len(uniforms), np.int64), np.empty(len(logits), np.float32)
    running = np.empty(len(logits), np.float32)
    for i in range(len(picks)):
        top, total = logits[starts[i]], np.float32(0)
        for move in range(starts[i], starts[i + 1]):
            top = max(top, logits[move])
        for move in range(starts[i], starts[i + 1]):
            total += np.exp(logits[move] - top)
            running[move] = total
        picks[i], log_total = starts[i], np.log(total)
        while picks[i] < starts[i + 1] - 1 and running[picks[i]] <= uniforms[i] * total:
            picks[i] += 1
        for move in range(starts[i], starts[i + 1]):
            log_probs[move] = logits[move] - top - log_total
    return picks, log_probs
