"""Advantages that follow each seat's own decisions, however the turns interleave."""

import numpy as np

from kaartspel.envs.jit import entry

END = -1  # The seat's episode ended before its next decision.
OPEN = -2  # The rollout ended first; the decision only lends its value to the one before it.
_NONE = -1


class Chains:
    """Links each decision to the same seat's next one, and credits it with what came between."""

    def __init__(self, games: int, seats: int, capacity: int) -> None:
        self.following = np.full(capacity, OPEN)
        self.rewards = np.zeros(capacity, np.float32)
        self._latest = np.full((games, seats), _NONE)

    def link(self, games: np.ndarray, seats: np.ndarray, decisions: np.ndarray) -> None:
        previous = self._latest[games, seats]
        self.following[previous[previous != _NONE]] = decisions[previous != _NONE]
        self._latest[games, seats] = decisions

    def pay(self, games: np.ndarray, rewards: np.ndarray, ends: np.ndarray) -> None:
        """Give out `rewards`, and close the episodes marked in `ends`; both by game and seat."""
        latest = self._latest[games]
        waiting = latest != _NONE
        self.rewards[latest[waiting]] += rewards[waiting]
        self.following[latest[waiting & ends]] = END
        self._latest[games] = np.where(ends, _NONE, latest)

    def advantages(self, values: np.ndarray, gamma: float, gae_lambda: float) -> np.ndarray:
        return _gae(self.following, self.rewards, values, gamma, gae_lambda)


@entry
def _gae(
    following: np.ndarray, rewards: np.ndarray, values: np.ndarray, gamma: float, gae_lambda: float
) -> np.ndarray:
    advantages = np.zeros(len(values), np.float32)
    for now in range(len(values) - 1, -1, -1):
        then = following[now]
        if then != OPEN:
            future = 0.0 if then == END else values[then] + gae_lambda * advantages[then]
            advantages[now] = rewards[now] + gamma * future - values[now]
    return advantages
