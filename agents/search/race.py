"""Racing moves against each other: all are played out on the same worlds, in stages, and those that
fall behind are dropped."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.search.rollouts import Playouts, RestOfRound, all_different, systematic
from kaartspel.envs.batch import Batch
from kaartspel.envs.seats.players import Player

MOST_ROWS = 8192  # Games that are played out at once, which bounds the memory.
HOPELESS = 2  # A line that is this many standard errors behind the habit is dropped.


class Race:
    """Each of `lines` is the next actions of the seat that is to move in all of `worlds`.

    After its line, `own` plays on for that seat. The `rivals` take turns, draw by draw, at having
    all other seats. `score` says what a playout is worth. Of the worlds that have the same
    `likeness`, one is played for all. A line is known by its place in `lines`.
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
    ) -> None:
        self.worlds, self.lines, self.generator, self._score = worlds, lines, generator, score
        self.running = list(range(len(lines)))  # To drop a line, take it out of this list.
        self.draws = np.empty(0, np.int64)  # The rows of `worlds` that have been played.
        self._players = list(dict.fromkeys([own, *rivals]))
        for player in self._players:
            worlds.keep_history(player.history)
        self._rivals = np.array([self._players.index(it) for it in rivals])
        self._likeness = likeness(worlds.states).reshape(len(worlds), -1)
        self._playouts: dict[int, Playouts] = {}

    def run(self, count: int) -> int:
        """Play the running lines on `count` more worlds, drawn by weight. Gives the decisions."""
        draws, decisions = systematic(self.worlds.weights, count, self.generator), 0
        self.draws = np.concatenate([self.draws, draws])
        for some in np.array_split(draws, -(-count * len(self.running) // MOST_ROWS)):
            for line, new in zip(self.running, self._play(some), strict=True):
                old = [self._playouts[line]] if line in self._playouts else []
                self._playouts[line] = Playouts(*map(np.concatenate, zip(*old, new, strict=True)))
                decisions += int(new.decisions.sum())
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
        gains = own[:shared] - other[:shared]
        by_world = np.bincount(self.draws[:shared], gains - gains.mean())
        return float(gains.mean()), float(np.sqrt((by_world**2).sum()) / shared)

    def challenge(self, stages: Iterable[tuple[int, int]]) -> int:
        """The line that beats the first, the habit, by most, or else 0.

        Each stage is a number of draws, and how many challengers go on after them.
        """
        pick = 0
        for draws, kept in stages:
            self.run(draws)
            gains = {line: self.gain(line, 0) for line in self.running}
            pick = max(gains, key=lambda it: gains[it][0])
            leaders = sorted(self.running[1:], key=lambda it: -gains[it][0])[:kept]
            self.running = [0, *(it for it in leaders if gains[it][0] > -HOPELESS * gains[it][1])]
            if len(self.running) == 1:
                break
        return pick

    def _play(self, draws: np.ndarray) -> list[Playouts]:
        """For each running line, a playout for each of `draws`."""
        rivals = self._rivals[np.arange(len(draws)) % len(self._rivals)]
        kinds = np.column_stack([self._likeness[draws], rivals])
        _, firsts, twins = np.unique(kinds, axis=0, return_index=True, return_inverse=True)
        count, lines = len(firsts), [self.lines[it] for it in self.running]
        batch = self.worlds.take(np.tile(draws[firsts], len(lines)))
        known, seat = knowledge_of(batch.spec.name), int(batch.to_move[0])
        rest = RestOfRound(batch, seat, int(batch.rounds_played[0]), known.search.call)
        rest.follow(lines, np.arange(len(lines)).repeat(count))
        rest.play(self._players, np.tile(rivals[firsts], len(lines)))
        results = rest.results(known.search.win_chances or known.oracle.win_chances)
        rows = (place * count + twins.ravel() for place in range(len(lines)))
        return [Playouts(*(part[it] for part in results)) for it in rows]
