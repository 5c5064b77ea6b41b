"""Racing moves against each other: all are played out on the same worlds, in stages, and those that
fall behind are dropped."""

from collections.abc import Callable, Container, Iterable, Sequence
from operator import attrgetter

import numpy as np

from kaartspel.agents.game_knowledge import Playouts, all_different
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.search.rollouts import Critic, RestOfRound, systematic
from kaartspel.envs.batch import Batch
from kaartspel.envs.seats.players import Player

MOST_ROWS = 8192  # Games that are played out at once, which bounds the memory.
HOPELESS = 2.4  # A line that is this many standard errors behind the best is dropped.
EVEN = 0.1  # Lines last equally long if the critic's share in their playouts differs by less.


class Race:
    """Each of `lines` is the next actions of the seat that is to move in all of `worlds`.

    After its line, `own` plays on for that seat. The `rivals` take turns, draw by draw, at having
    all other seats. `score` says what a playout is worth. Of the worlds that have the same
    `likeness`, one is played for all. A `critic` takes luck out of a `gain` in the chance of
    winning. A line is known by its place in `lines`.
    """

    def __init__(
        self,
        worlds: Batch,
        lines: Sequence[Sequence[int]],
        own: Player,
        rivals: Sequence[Player],
        generator: np.random.Generator,
        score: Callable[[Playouts], np.ndarray] = attrgetter("chance"),
        likeness: Callable[[np.ndarray], np.ndarray] = all_different,
        critic: Critic | None = None,
    ) -> None:
        self.worlds, self.lines, self.generator, self._score = worlds, lines, generator, score
        self.running = list(range(len(lines)))  # The lines that have not been dropped, best first.
        self.draws = np.empty(0, np.int64)  # The rows of `worlds` that have been played.
        self._players = list(dict.fromkeys([own, *rivals]))
        for player in self._players:
            worlds.keep_history(player.history)
        self._rivals = np.array([self._players.index(it) for it in rivals])
        self._likeness = likeness(worlds.states).reshape(len(worlds), -1)
        self._playouts: dict[int, Playouts] = {}
        self._critic, self._stop_early = critic, False

    def run(self, count: int) -> int:
        """Play the running lines on `count` more worlds, drawn by weight. Gives the decisions."""
        draws, decisions = systematic(self.worlds.weights, count, self.generator), 0
        self.draws = np.concatenate([self.draws, draws])
        for some in np.array_split(draws, -(-count * len(self.running) // MOST_ROWS)):
            for line, new in zip(self.running, self._play(some), strict=True):
                old = [self._playouts[line]] if line in self._playouts else []
                self._playouts[line] = Playouts(*map(np.concatenate, zip(*old, new, strict=True)))
                decisions += int(new.decisions.sum())
        self.running = sorted(self.running, key=lambda it: self.cost(it)[0])
        return decisions

    def playouts(self, line: int) -> Playouts:
        """One for each of the draws until the line was dropped."""
        return self._playouts[line]

    def scores(self, line: int) -> np.ndarray:
        return self._score(self._playouts[line])

    def gain(self, line: int, over: int) -> tuple[float, float]:
        """How much better `line` did on the draws that both played, and the standard error of that.

        A world that was drawn several times tells no more than it did once, so it counts as one.
        """
        own, other = self.scores(line), self.scores(over)
        shared = min(len(own), len(other))
        gains = own[:shared] - other[:shared] + self._correction(line, over, shared)
        by_world = np.bincount(self.draws[:shared], gains - gains.mean())
        return float(gains.mean()), float(np.sqrt((by_world**2).sum()) / shared)

    def cost(self, line: int) -> tuple[float, float]:
        """How far `line` is behind the best, and the standard error of that."""
        return self.gain(self.running[0], line)

    def drop(self, room: int, spared: Container[int], notable: float = 0) -> None:
        """Drop the lines that can no longer beat the best by `notable`.

        Of the rest, the first `room` go on, and so do those that are `spared`.
        """
        best, *others = self.running
        costs = zip(others, map(self.cost, others), strict=True)
        close = [best, *(it for it, (cost, error) in costs if cost + notable <= HOPELESS * error)]
        self.running = [it for place, it in enumerate(close) if place < room or it in spared]

    def challenge(
        self, stages: Iterable[tuple[int, int]], notable: float = 0, doubt: float = 0
    ) -> int:
        """The best line if it beats the first, the habit, or else 0.

        It has to gain more than `notable` plus `doubt` standard errors. Each stage is a number of
        draws, and how many lines go on after them.
        """
        for draws, room in stages:
            self.run(draws)
            self.drop(room, [0], notable)
            if len(self.running) == 1:
                break
            self.running += [] if 0 in self.running else [0]  # The winner is measured against it.
            # If they last equally long, the critic's errors favour no line, and can stay unknown.
            judged = [self.playouts(it).judged.mean() for it in self.running]
            self._stop_early = np.ptp(judged) < EVEN
        cost, error = self.cost(0)
        return self.running[0] if cost > notable + doubt * error else 0

    def _correction(self, line: int, over: int, draws: int) -> np.ndarray:
        """By draw, what the critic's estimates add to the gain.

        A critic that is too hopeful would favour the line whose rounds last longer. So its errors
        in both lines are taken off again, as far as one line was judged more often than the other.
        """
        both = self._playouts[line], self._playouts[over]
        own, other = (it.correction[:draws] for it in both)
        often, other_often = (it.judged[:draws].sum() for it in both)
        return own - other - (own + other) * (often - other_often) / max(often + other_often, 1e-9)

    def _play(self, draws: np.ndarray) -> list[Playouts]:
        """For each running line, a playout for each of `draws`."""
        rivals = self._rivals[np.arange(len(draws)) % len(self._rivals)]
        kinds = np.column_stack([self._likeness[draws], rivals])
        _, firsts, twins = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
        count, lines = len(firsts), [self.lines[it] for it in self.running]
        batch = self.worlds.take(np.tile(draws[firsts], len(lines)))
        known = knowledge_of(batch.spec.name)
        rest = RestOfRound(batch, known.search, self._critic)
        rest.follow(lines, np.arange(len(lines)).repeat(count))
        rest.play(self._players, np.tile(rivals[firsts], len(lines)), self._stop_early)
        results = rest.results(known.search.win_chances or known.oracle.win_chances)
        rows = (place * count + twins.ravel() for place in range(len(lines)))
        return [Playouts(*(part[it] for part in results)) for it in rows]
