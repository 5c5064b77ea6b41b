"""What each move costs, in the chance of winning the match."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import load_agent
from kaartspel.agents.search.beliefs import WEIGHING, budget, estimates, likely_worlds
from kaartspel.agents.search.race import Race
from kaartspel.common.errors import IllegalMove, KaartspelError, quoted
from kaartspel.envs.engine.game import Game
from kaartspel.envs.seats.players import Player
from kaartspel.envs.seeds import checked_seed

STAGES = 5
FIRST_LENGTH = 30.0  # A guess at the decisions in a playout, until some have been played.
FEWEST_DRAWS = 12  # In a stage, however small the effort.
INCLUDED_DRAWS = 100  # A move that was asked about is not dropped before it has had this many.
AMPLE_DRAWS = 80  # While a stage has this many for each line, only clear losers are dropped.
FINALISTS = 3  # Each stage drops at most half of the lines for lack of room, and leaves this many.

Z_95 = 1.96  # The standard errors on each side of a 95% interval.
# Draws that all went alike show no spread, though a rare world may go otherwise. So an error counts
# one more world, where two moves differ by about what a round can do to the chance of winning.
UNSEEN_SWING = 0.3
# A line is dropped just when its luck is at its worst, and few draws understate their own spread.
# So an error grows by this over the root of the draws: by 87% after 12, and by 10% after 900.
WIDENING = 3


@dataclass(frozen=True)
class Verdict:
    """What `analyse` found for one move."""

    move: str  #: The move, as text.
    chance: float  #: The chance of winning the match after it.
    cost: float  #: The best move's chance less this one's.
    low: float  #: The lower end of the cost's 95% interval.
    high: float  #: The upper end of it.
    line: tuple[str, ...]  #: The move, and the rest of the turn if it is a way to end the round.
    facts: dict[str, float]  #: Averages over the playouts.


def analyse(
    game: Game, seed: int | None = 0, effort: float = 1.0, include: Iterable[str] = ()
) -> list[Verdict]:
    """Work out what each legal move costs, from what the player to move knows.

    Args:
        game: The position.
        seed: Decides the hidden cards that are tried.
        effort: From 0.01 to 100: about the seconds that it takes on one core.
        include: Moves to follow until it is clear whether they are worse than the best.

    Returns:
        A verdict for each legal move, best first.

    Raises:
        KaartspelError: If the game is over, or has no champion and `expert` to play it out.
    """
    analysis = _Analysis(game, seed, effort, np.flatnonzero(game.action_mask()).tolist())
    included = {game.action(move) for move in ([include] if isinstance(include, str) else include)}
    spared = [line for line, (first, *_) in enumerate(analysis.lines) if first in included]
    for stage, room in enumerate(analysis.stages()):
        analysis.narrow(room if stage else len(analysis.lines), spared)
        if stage and len({analysis.lines[it][0] for it in analysis.running}) == 1:
            break
    return analysis.verdicts()


def compare(
    game: Game, move: str, rival: Sequence[str], seed: int, effort: float, notable: float = 0.0
) -> list[Verdict]:
    """The verdicts of just `move` and the line `rival`, which get all of the effort, best first.

    It stops early once `move` seems to cost less than `notable`.
    """
    trial, actions = game.copy(), []
    for step in rival:
        actions.append(trial.action(step))
        trial.play(step)
    analysis = _Analysis(game, seed, effort, [game.action(move)], [actions])
    for _ in analysis.stages():
        if next(it.cost for it in analysis.verdicts() if it.move == move) < notable:
            break
    return analysis.verdicts()


@functools.cache
def shipped(name: str, game: str) -> Any:
    return load_agent(name, game, 0)


class _Analysis(Race):
    """A race of `actions`, the ways to end the round that start with them, and `more` lines.

    The others are the champion in half of the draws and `expert` in the rest, so that a move is not
    rated for leading one of them into a trap.
    """

    def __init__(
        self,
        game: Game,
        seed: int | None,
        effort: float,
        actions: list[int],
        more: Sequence[list[int]] = (),
    ) -> None:
        if game.to_move is None:
            raise IllegalMove("the game is over", "game_over")
        if not isinstance(effort, int | float) or not 0.01 <= effort <= 100:
            raise KaartspelError(f"effort is from 0.01 to 100, not {quoted(effort)}")
        self.game, self.search = game, knowledge_of(game.name).search
        self.budget = budget(game, effort)
        generator = np.random.default_rng(checked_seed(seed))
        agent = shipped("champion", game.name)
        champion, expert = Player(agent), Player(shipped("expert", game.name))
        worlds = likely_worlds(game, agent, generator, effort)
        lines = [*more, *self.search.lines(worlds.take([0]), actions), *([it] for it in actions)]
        # A comparison has to confirm a mistake, so only true results count in it.
        critic = None if more else functools.partial(estimates, agent)
        super().__init__(worlds, lines, champion, [champion, expert], generator, critic=critic)

    def stages(self) -> Iterator[int]:
        """Spend the budget. After each stage, yield how many lines the next one has room for."""
        spent, length = WEIGHING * self.budget, FIRST_LENGTH
        for stages_left in range(STAGES, 0, -1):
            share, lines = max(self.budget - spent, 0) / stages_left, len(self.running)
            draws = max(int(share / length / lines), FEWEST_DRAWS)
            spent += (work := self.run(draws))
            length = work / (draws * lines) + 1  # Setting a playout up costs about one decision.
            yield max(lines // 2, FINALISTS, int(share / length / AMPLE_DRAWS))

    def narrow(self, room: int, spared: list[int]) -> None:
        """As `drop`. Ways out in another order end alike, and need not all be followed."""
        early = [it for it in self.running if it in spared and len(self.draws) < INCLUDED_DRAWS]
        by_ending: dict[int | bytes, int] = {}
        for it in self.running:
            by_ending.setdefault(self.scores(it).tobytes() if self.lines[it][1:] else it, it)
        self.running = list(by_ending.values())
        self.drop(room, spared)
        self.running = list(dict.fromkeys([*self.running, *early]))

    def cost(self, line: int) -> tuple[float, float]:
        """With a cautious standard error, since people are told the interval."""
        (cost, error), draws = super().cost(line), len(self.scores(line))
        error = math.hypot(error, UNSEEN_SWING / draws) * (1 + WIDENING / math.sqrt(draws))
        return cost, error * (line != self.running[0])

    def verdicts(self) -> list[Verdict]:
        """For each first move, the verdict of its best line."""
        lines = sorted(range(len(self.lines)), key=lambda it: it != self.running[0])
        by_move: dict[str, Verdict] = {}
        for verdict in sorted(map(self._verdict, lines), key=lambda it: it.cost):
            by_move.setdefault(verdict.move, verdict)
        return list(by_move.values())

    def _verdict(self, line: int) -> Verdict:
        (cost, error), texts = self.cost(line), self._texts(self.lines[line])
        # A move that was dropped early may have done better than the best on its few draws.
        low, high, cost = cost - Z_95 * error, max(cost + Z_95 * error, 0), max(cost, 0)
        chance = max(float(self.scores(self.running[0]).mean()) - cost, 0)
        return Verdict(texts[0], chance, cost, low, high, texts, self._facts(line))

    def _facts(self, line: int) -> dict[str, float]:
        playouts, best = self.playouts(line), self.playouts(self.running[0]).margin
        facts = {"ends_round": playouts.turns == 0, "next_ends_round": playouts.turns == 1}
        facts |= self.search.facts(playouts)
        # As with the chance, the points follow from the difference with the best on the same draws.
        points = best.mean() + (playouts.margin - best[: len(playouts.margin)]).mean()
        return {"points": float(points)} | {key: float(it.mean()) for key, it in facts.items()}

    def _texts(self, line: Sequence[int]) -> tuple[str, ...]:
        if len(line) == 1:
            return (self.game.move(line[0]),)
        trial = self.game.copy()
        for action in line:
            trial.play(trial.move(action))
        return tuple(trial.moves[-len(line) :])
