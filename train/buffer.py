"""One thread's rollout: a ragged list of decisions, with no padding to the action space."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.features import Choices, width
from kaartspel.agents.games import GameAgents
from kaartspel.envs.jit import entry


class Decisions(NamedTuple):
    """Some of a rollout's decisions, for the policy to learn from."""

    positions: np.ndarray
    moves: np.ndarray
    rows: np.ndarray  # For each move, its position.
    picks: np.ndarray  # For each position, the move that was made.
    log_probs: np.ndarray


class RaggedBuffer:
    def __init__(self, kit: GameAgents, capacity: int) -> None:
        self.size = 0
        self.positions = np.empty((capacity, width(kit.features.position)), np.float32)
        self.hidden = np.empty((capacity, width(kit.oracle.hidden)), np.float32)
        self.moves = np.empty((16 * capacity, width(kit.features.move)), np.float32)
        self.starts = np.zeros(capacity + 1, np.int64)
        self.picks = np.empty(capacity, np.int64)
        self.log_probs = np.empty(capacity, np.float32)

    def reserve(self, actions: np.ndarray, starts: np.ndarray) -> tuple[slice, Choices]:
        """Make room for more decisions; their features are to be written in place."""
        span, first = slice(self.size, self.size + len(starts) - 1), self.starts[self.size]
        if first + len(actions) > len(self.moves):
            moves = np.empty((3 * (first + len(actions)) // 2, self.moves.shape[1]), np.float32)
            moves[:first] = self.moves[:first]
            self.moves = moves
        self.starts[span.start : span.stop + 1] = first + starts
        self.size = span.stop
        moves = self.moves[first : first + len(actions)]
        return span, Choices(self.positions[span], moves, actions, starts)

    def gather(self, decisions: np.ndarray) -> Decisions:
        moves, rows, picks = _gather(self.moves, self.starts, self.picks, decisions)
        return Decisions(self.positions[decisions], moves, rows, picks, self.log_probs[decisions])


@entry
def _gather(
    moves: np.ndarray, starts: np.ndarray, picks: np.ndarray, decisions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    total = (starts[decisions + 1] - starts[decisions]).sum()
    gathered, rows = np.empty((total, moves.shape[1]), np.float32), np.empty(total, np.int64)
    new_picks, done = np.empty(len(decisions), np.int64), 0
    for row, decision in enumerate(decisions):
        new_picks[row] = done + picks[decision] - starts[decision]
        for move in range(starts[decision], starts[decision + 1]):
            for column in range(moves.shape[1]):
                gathered[done, column] = moves[move, column]
            rows[done] = row
            done += 1
    return gathered, rows, new_picks
