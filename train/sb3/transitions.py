"""A rollout as the steps of a `VecEnv`, which is how SB3's callbacks want to hear of it."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from kaartspel.train.ppo.rollout import LEARNER, Rollout


class Transitions:
    """Each game is seen from its first learning seat."""

    def __init__(self, games: int) -> None:
        self._returns, self._lengths = np.zeros(games), np.zeros(games, np.int64)
        self._start = time.time()
        self._clear()

    def replay(self, rollouts: Sequence[Rollout]) -> Iterator[int]:
        """Take in one move in every game at a time, and give the number of steps in it."""
        paid, ended = map(np.hstack, zip(*map(_by_step_and_game, rollouts), strict=True))
        steps = np.diff(sum(rollout.sizes for rollout in rollouts))
        for row in range(len(steps)):
            self._rewards += paid[row]
            self._dones |= ended[row]
            yield int(steps[row])

    def take(self) -> dict[str, Any]:
        """`rewards`, `dones` and `infos` since the last time."""
        rewards, dones = self._rewards, self._dones
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in dones]
        seconds = round(time.time() - self._start, 6)
        for game in np.flatnonzero(dones):
            episode = {"r": self._returns[game], "l": self._lengths[game], "t": seconds}
            infos[game]["episode"] = episode
        self._returns[dones] = self._lengths[dones] = 0
        self._clear()
        return {"rewards": rewards, "dones": dones, "infos": infos}

    def _clear(self) -> None:
        self._rewards = np.zeros(len(self._returns), np.float32)
        self._dones = np.zeros(len(self._returns), np.bool_)


def _by_step_and_game(rollout: Rollout) -> tuple[np.ndarray, np.ndarray]:
    rounds, buffer, sizes, rewards = rollout.rounds, rollout.buffer, rollout.sizes, rollout.rewards
    shape = len(sizes) - 1, len(rollout.batch)
    paid, ended = np.zeros(shape, np.float32), np.zeros(shape, np.bool_)
    seats = (rollout.controllers == LEARNER).argmax(axis=1)
    for step in reversed(range(len(paid))):  # Each round says who learned until then.
        now = np.flatnonzero(rounds.steps == step)
        games = rounds.games[now]
        seats[games] = seat = rounds.learns[now].argmax(axis=1)
        took_part = ~rounds.is_out[now, seat] | (rounds.points[now, seat] != 0)
        paid[step, games] = took_part * rewards.of_rounds[now, seat]
        ended[step, games] = took_part & rewards.ends[now, seat]
        made = slice(sizes[step], sizes[step + 1])
        games = buffer.games[made]
        paid[step, games] += rewards.of_moves[made] * (buffer.seats[made] == seats[games])
    return paid, ended
