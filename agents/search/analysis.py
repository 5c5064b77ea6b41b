"""What each move costs, in the chance of winning the match."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import load_agent
from kaartspel.agents.search.rollouts import Playouts, Rollout, evened, systematic
from kaartspel.common.errors import IllegalMove, KaartspelError, quoted
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.players import Player
from kaartspel.envs.seeds import SEEDS, checked_seed

WEIGHING = 0.25  # The share of the work that goes into weighing the worlds.
EFFECTIVE_WORLDS = 600  # Weights are evened out until they count for this many.
SLIPS = 0.15  # The share of people's moves that the champion does not explain.
STAGES = 4  # After the first.
FIRST_LENGTH = 30.0  # The decisions in a rollout, until some have been played.
FEWEST_DRAWS, INCLUDED_DRAWS, MOST_ROWS = 12, 100, 8192
AMPLE_DRAWS = 80  # In a stage. While there are so many for each, only clear losers are dropped.
Z_95, Z_DROP = 1.96, 2.4


@dataclass(frozen=True)
class Verdict:
    move: str
    chance: float  # Of winning the match.
    cost: float  # The best move's chance less this one's,
    low: float  # with its 95% interval.
    high: float
    line: tuple[str, ...]  # The rest of the turn, if it is a way to end the round.
    facts: dict[str, float]  # Averages over the rollouts.


def analyse(
    game: Game, seed: int | None = 0, effort: float = 1.0, include: Iterable[str] = ()
) -> list[Verdict]:
    """Every legal move, best first, from the mover's knowledge. `effort` is about the seconds.

    The moves in `include` are followed until it is clear whether they are worse.
    """
    if game.to_move is None:
        raise IllegalMove("the game is over", "game_over")
    if not isinstance(effort, int | float) or not 0.01 <= effort <= 100:
        raise KaartspelError(f"effort is from 0.01 to 100, not {quoted(effort)}")
    race = _Race(game, np.random.default_rng(checked_seed(seed)), effort)
    race.run({game.action(move) for move in ([include] if isinstance(include, str) else include)})
    verdicts: dict[str, Verdict] = {}
    for verdict in race.verdicts():
        verdicts.setdefault(verdict.move, verdict)
    return list(verdicts.values())


@functools.cache
def _shipped(name: str, game: str, sample: bool = False) -> Agent:
    return load_agent(name, game, 0, sample)


class _Race:
    """Plays all candidates out on the same draws of the worlds, and drops them as they fall behind.

    The others are the champion in half of the draws and `expert` in the rest, so that a move is not
    rated for leading one of them into a trap.
    """

    def __init__(self, game: Game, generator: np.random.Generator, effort: float) -> None:
        self.game, self.seat, self.generator = game, game.to_move or 0, generator
        self.agents = knowledge_of(game.name)
        self.budget = effort * self.agents.search.speed(game.players - len(game.out))
        self.players = [Player(_shipped(name, game.name)) for name in ("champion", "expert")]
        self.worlds = self._likely_worlds(effort)
        actions = np.flatnonzero(game.action_mask()).tolist()
        ways_out = self.agents.search.lines(self.worlds.take([0]), actions)
        self.lines = ways_out + [[action] for action in actions]
        self.playouts: list[list[Playouts]] = [[] for _ in self.lines]
        self.draws, self.best = np.empty(0, np.int64), 0

    def run(self, included: set[int]) -> None:
        active, spent, length = list(range(len(self.lines))), WEIGHING * self.budget, FIRST_LENGTH
        for stage in range(STAGES + 1):
            share = max(self.budget - spent, 0) / (STAGES + 1 - stage)
            draws = int(share / length / len(active))
            work = self._play(active, max(draws, FEWEST_DRAWS))
            spent, length = spent + work.sum(), work.mean() + 1  # Setting one up is work too.
            room = max(len(active) // 2, 3, int(share / length / AMPLE_DRAWS))
            active = self._survivors(active, included, room if stage else len(active))
            if len({self.lines[it][0] for it in active}) == 1 and stage:
                return

    def verdicts(self) -> list[Verdict]:
        best, verdicts = float(self._chances(self.best).mean()), []
        for candidate in sorted(range(len(self.lines)), key=lambda it: it != self.best):
            (cost, error), line = self._cost(candidate), self._texts(self.lines[candidate])
            # A move that was dropped early may have done better than the best on its few draws.
            low, high, cost = cost - Z_95 * error, max(cost + Z_95 * error, 0), max(cost, 0)
            chance, facts = max(best - cost, 0), self._facts(candidate)
            verdicts.append(Verdict(line[0], chance, cost, low, high, line, facts))
        return sorted(verdicts, key=lambda verdict: verdict.cost)

    def _likely_worlds(self, effort: float) -> Batch:
        game, seed = self.game, int(self.generator.integers(SEEDS))
        count = max(round(WEIGHING * self.budget / (2 + game.moves_in_round / 2)), 200)
        model = _shipped("champion", game.name, sample=True)
        worlds = Batch.from_game(game, self.seat, min(count, 200_000), seed, model, SLIPS)
        wanted = min(EFFECTIVE_WORLDS * max(effort, 0.1), len(worlds) / 2)
        worlds.weights = evened(worlds.weights, wanted)
        return worlds

    def _play(self, active: list[int], count: int) -> np.ndarray:
        """Gives the decisions in each rollout."""
        draws, work = systematic(self.worlds.weights, count, self.generator), []
        self.draws = np.concatenate([self.draws, draws])
        for some in np.array_split(draws, -(-count * len(active) // MOST_ROWS)):
            batch = self.worlds.take(np.tile(some, len(active)))
            rollout = Rollout(batch, self.seat, int(batch.rounds_played[0]))
            rollout.follow(
                [self.lines[it] for it in active], np.arange(len(active)).repeat(len(some))
            )
            rollout.play(self.players, np.tile(np.arange(len(some)) % 2, len(active)))
            results = rollout.results(self.agents.oracle.win_chances)
            for i, candidate in enumerate(active):
                span = slice(i * len(some), (i + 1) * len(some))
                self.playouts[candidate].append(Playouts(*(part[span] for part in results)))
            work.append(results.decisions)
        return np.concatenate(work)

    def _survivors(self, active: list[int], included: set[int], room: int) -> list[int]:
        """The best of those that are not clearly behind."""
        ranked = sorted(active, key=lambda it: -self._chances(it).mean())
        self.best = ranked[0]
        survivors: list[int] = []
        for candidate in ranked:
            cost, error = self._cost(candidate)
            is_wanted = len(survivors) < room or self.lines[candidate][0] in included
            is_close = cost <= Z_DROP * error and not self._is_twin(candidate, survivors)
            is_new = self.lines[candidate][0] in included and len(self.draws) < INCLUDED_DRAWS
            if is_new or (is_wanted and is_close):
                survivors.append(candidate)
        return survivors

    def _is_twin(self, candidate: int, others: list[int]) -> bool:
        """Ways out in another order end alike, and need not all be followed."""
        line = self.lines[candidate]
        return len(line) > 1 and any(
            len(self.lines[it]) > 1 and np.array_equal(self._chances(it), self._chances(candidate))
            for it in others
        )

    def _chances(self, candidate: int) -> np.ndarray:
        return np.concatenate([it.chance for it in self.playouts[candidate]])

    def _cost(self, candidate: int) -> tuple[float, float]:
        """With its standard error, in which the draws of one world count as one."""
        if candidate == self.best:
            return 0.0, 0.0
        own = self._chances(candidate)
        losses = self._chances(self.best)[: len(own)] - own
        by_world = np.bincount(self.draws[: len(own)], losses - losses.mean())
        unseen = 0.3**2  # One more world might have gone quite differently.
        error = np.sqrt((by_world**2).sum() + unseen) / len(own)
        # Widened after few draws, as a move is dropped just when its luck is at its worst.
        return float(losses.mean()), float(error * (1 + 3 / np.sqrt(len(own))))

    def _facts(self, candidate: int) -> dict[str, float]:
        playouts = Playouts(*map(np.concatenate, zip(*self.playouts[candidate], strict=True)))
        facts = {"ends_round": playouts.turns == 0, "next_ends_round": playouts.turns == 1}
        facts |= self.agents.search.facts(playouts)
        # As with the chance, by the difference from the best move on the same draws.
        best = np.concatenate([it.margin for it in self.playouts[self.best]])
        points = best.mean() + (playouts.margin - best[: len(playouts.margin)]).mean()
        return {"points": float(points)} | {key: float(it.mean()) for key, it in facts.items()}

    def _texts(self, line: list[int]) -> tuple[str, ...]:
        if len(line) == 1:
            return (self.game.move(line[0]),)
        trial = self.game.copy()
        for action in line:
            trial.play(trial.move(action))
        return tuple(trial.moves[-len(line) :])
