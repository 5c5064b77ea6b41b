"""Measuring the agent in training against its yardsticks."""

import math
from concurrent.futures import Executor

import numpy as np

from kaartspel.agents import Agent
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena.blocks import MATCHES_A_BLOCK, Block, play_block
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.intervals import Estimate, share
from kaartspel.train.config import Config
from kaartspel.train.named import Given, packed

DURING, FINAL = 1, 2


class Evaluator:
    """The agent takes one seat, and a yardstick all the others."""

    def __init__(self, config: Config, given: Given | None) -> None:
        self.config, self.settings = config, config.mix().first
        agents = packed(config.evaluation.against, config.game, given)
        self.yardsticks = [Entrant(name, agent) for name, agent in agents.items()]

    def measure(
        self, agent: Agent, matches: int, occasion: tuple[int, int], threads: Executor
    ) -> dict[str, Estimate]:
        """Each `occasion` has deals of its own, which training never sees."""
        seed = int(np.random.SeedSequence([self.config.seed, 0, *occasion]).generate_state(1)[0])
        learner = Entrant("the agent in training", PortableAgent.pack(agent, self.config.game))
        rates = {}
        for yardstick in self.yardsticks:
            played = list(threads.map(play_block, self._blocks(learner, yardstick, matches, seed)))
            wins = np.concatenate([block.totals.wins[:, 0] for block in played])
            rates[yardstick.name] = share(wins / self.settings.players)
        return rates

    def _blocks(self, learner: Entrant, yardstick: Entrant, matches: int, seed: int) -> list[Block]:
        players, threads = self.settings.players, self.config.threads
        lineup = np.minimum(np.arange(players), 1)[None]
        count = threads * math.ceil(matches / MATCHES_A_BLOCK / threads)
        return [
            Block(
                self.config.game,
                self.settings,
                seed,
                (0, 1),
                [learner, yardstick],
                lineup,
                deals[0],
                len(deals),
            )
            for deals in np.array_split(np.arange(math.ceil(matches / players)), count)
            if len(deals)
        ]
