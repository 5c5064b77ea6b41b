"""Measuring the agent in training against its yardsticks."""

import functools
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


class Evaluator:
    """The agent takes one seat, and a yardstick all the others."""

    def __init__(self, config: Config, given: Given | None) -> None:
        self.config, self.settings = config, config.mix().first
        agents = packed(config.evaluation.against, config.game, given)
        self.yardsticks = [Entrant(name, agent) for name, agent in agents.items()]

    def measure(
        self, agent: Agent, occasion: int, steps: int, threads: Executor
    ) -> dict[str, Estimate]:
        """The win rate against each yardstick, after `steps` more steps of training.

        Training never sees the deals. Those `DURING` a run are the same each time, which makes its
        curves smoother, and the `FINAL` ones are fresh.
        """
        config, players, rates = self.config, self.settings.players, {}
        asked = config.evaluation.matches if occasion == DURING else config.evaluation.final_matches
        seed = int(np.random.SeedSequence([config.seed, 0, occasion]).generate_state(1)[0])
        learner = Entrant("the agent in training", PortableAgent.pack(agent, config.game))
        # The first yardstick picks the best agent, so it gets twice the moves of any other.
        moves = SHARES[occasion] * config.evaluation.effort * steps / (len(self.yardsticks) + 1)
        for number, yardstick in enumerate(self.yardsticks):
            play = functools.partial(self._play, [learner, yardstick], seed, threads)
            played = play(0, first := math.ceil((asked or FEWEST_MATCHES) / players))
            if not asked:  # The first deals have shown how long a match is.
                each = sum(it.decisions for it in played) / first
                played += play(first, int((1 if number else 2) * moves / each))
            wins = np.concatenate([block.totals.wins[:, 0] for block in played])
            rates[yardstick.name] = share(wins / players)
        return rates

    def _play(
        self, entrants: list[Entrant], seed: int, threads: Executor, first: int, end: int
    ) -> list[Played]:
        """Play the deals from `first` up to `end`, with the learner in each seat."""
        config, deals, players = self.config, np.arange(first, end), self.settings.players
        table = (0, 1), entrants, np.minimum(np.arange(players), 1)[None]
        matches = len(deals) * players
        # Threads pay only if each gets many matches.
        count = max(math.ceil(matches / MATCHES_A_BLOCK), min(config.threads, matches // 128), 1)
        blocks = [
            Block(config.game, self.settings, seed, *table, some[0], len(some))
            for some in np.array_split(deals, count)
            if len(some)
        ]
        return list(threads.map(play_block, blocks))
