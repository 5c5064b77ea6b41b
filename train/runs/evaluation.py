"""Measuring the agent in training against its yardsticks."""

import math
from concurrent.futures import Executor

import numpy as np

from kaartspel.agents import Agent
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena.blocks import MATCHES_A_BLOCK, Block, Played, play_block
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.intervals import Estimate, share
from kaartspel.train.config import Config
from kaartspel.train.named import Given, packed

DURING, FINAL = 1, 2
SHARES = {DURING: 2 / 3, FINAL: 1 / 3}  # Of the moves that `evaluation.effort` allows.
FEWEST_MATCHES = 16
LONG = 1000  # Matches of more moves than this are too costly to play that many regardless.
OVERHEAD = 16  # Stepping a batch costs about as much as this many more matches in it.


class Evaluator:
    """The agent takes one seat, and a yardstick all the others."""

    def __init__(self, config: Config, given: Given | None) -> None:
        self.config, self.settings = config, config.mix().first
        agents = packed(config.evaluation.against, config.game, given)
        self.yardsticks = [Entrant(name, agent) for name, agent in agents.items()]
        self._lengths: dict[str, float] = {}

    def measure(
        self, agent: Agent, occasion: int, steps: int, threads: Executor
    ) -> dict[str, Estimate]:
        """The win rate against each yardstick, after `steps` more steps of training.

        Training never sees the deals. Those `DURING` a run are the same each time, which makes its
        curves smoother, and the `FINAL` ones are fresh.
        """
        config, rates = self.config, {}
        asked = config.evaluation.matches if occasion == DURING else config.evaluation.final_matches
        learner = Entrant("the agent in training", PortableAgent.pack(agent, config.game))
        # The first yardstick picks the best agent, so it gets twice the moves of any other.
        moves = SHARES[occasion] * config.evaluation.effort * steps / (len(self.yardsticks) + 1)
        for number, yardstick in enumerate(self.yardsticks):
            own = moves if number else 2 * moves
            matches = asked or _affordable(own, self._length(yardstick, threads))
            played = self._play([learner, yardstick], occasion, matches, threads)
            wins = np.concatenate([block.totals.wins[:, 0] for block in played])
            rates[yardstick.name] = share(wins / self.settings.players)
        return rates

    def _length(self, yardstick: Entrant, threads: Executor) -> float:
        """The moves in a match against `yardstick`, with the first one in the learner's seat."""
        if yardstick.name not in self._lengths:
            (played,) = self._play([self.yardsticks[0], yardstick], DURING, 6, threads)
            self._lengths[yardstick.name] = played.decisions / played.totals.matches[:, 0].sum()
        return self._lengths[yardstick.name]

    def _play(
        self, entrants: list[Entrant], occasion: int, matches: float, threads: Executor
    ) -> list[Played]:
        config, players = self.config, self.settings.players
        seed = int(np.random.SeedSequence([config.seed, 0, occasion]).generate_state(1)[0])
        deals = np.arange(math.ceil(matches / players))
        table = (0, 1), entrants, np.minimum(np.arange(players), 1)[None]
        # Threads pay only if each gets many matches.
        count = max(
            math.ceil(matches / MATCHES_A_BLOCK), min(config.threads, int(matches) // 128), 1
        )
        blocks = [
            Block(config.game, self.settings, seed, *table, some[0], len(some))
            for some in np.array_split(deals, count)
            if len(some)
        ]
        return list(threads.map(play_block, blocks))


def _affordable(moves: float, length: float) -> float:
    """How many matches of `length` moves each can be played for the price of `moves`."""
    return max(moves / length - OVERHEAD, FEWEST_MATCHES if length <= LONG else 1)
