"""Picking one move for each position of a ragged batch of scores."""

from collections.abc import Callable

import numpy as np

from kaartspel.envs.agent import Agent, legal_actions
from kaartspel.envs.errors import KaartspelError
from kaartspel.envs.jit import entry
from kaartspel.envs.registry import game_spec
from kaartspel.envs.spec import GameSpec


def checked_actions(
    spec: GameSpec, observations: np.ndarray, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """`legal_actions`, once the shapes that kernels will trust are known to be this game's."""
    rows = len(masks)
    if observations.shape != (rows, spec.layout.size) or masks.shape != (rows, spec.actions):
        raise KaartspelError(
            f"this agent plays {spec.name}: it needs observations of shape (n, {spec.layout.size}) "
            f"and masks of shape (n, {spec.actions}), not {observations.shape} and {masks.shape}"
        )
    return legal_actions(masks)


class Heuristic(Agent):
    """Plays the move that a kernel scores highest; ties go to the lowest action number."""

    def __init__(self, game: str, score: Callable[..., None]) -> None:
        self.game, self._score = game, score

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        spec = game_spec(self.game)
        actions, starts = checked_actions(spec, observations, masks)
        scores = np.empty(len(actions), np.float32)
        self._score(spec.layout.named(observations), actions, starts, scores)
        return actions[pick_best(scores, starts)]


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
    """Sample from each position's softmax; give the picks and their log-probabilities."""
    picks, log_probs = np.empty(len(uniforms), np.int64), np.empty(len(uniforms), np.float32)
    running = np.empty(len(logits), np.float32)
    for i in range(len(picks)):
        top, total = logits[starts[i]], np.float32(0)
        for move in range(starts[i], starts[i + 1]):
            top = max(top, logits[move])
        for move in range(starts[i], starts[i + 1]):
            total += np.exp(logits[move] - top)
            running[move] = total
        pick = starts[i]
        while pick < starts[i + 1] - 1 and running[pick] <= uniforms[i] * total:
            pick += 1
        picks[i], log_probs[i] = pick, logits[pick] - top - np.log(total)
    return picks, log_probs
