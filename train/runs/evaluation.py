"""Measuring the agent in training against its yardsticks."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from kaartspel.agents.portable import PortableAgent
from kaartspel.arena.blocks import MATCHES_A_BLOCK, Block, Played
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.intervals import Estimate, ratio, share
from kaartspel.train.config import Config
from kaartspel.train.named import Given, packed

DURING, FINAL = 1, 2
SHARES = {DURING: 2 / 3, FINAL: 1 / 3}  # Of the moves that `evaluation.effort` allows.
FEWEST_MATCHES = 16
LONG = 1000  # Matches of more moves than this are too costly to play that many regardless.
OVERHEAD = 16  # Stepping a batch costs about as much as this many more matches in it.


class Evaluator:
    """The agent takes one seat, and a yardstick all the others."""

    def __init__(
        self, config: Config, given: Given | None, play: Callable[[Sequence[Block]], list[Played]]
    ) -> None:
        self.config, self.settings, self._play_blocks = config, config.mix().first, play
        agents = packed(config.evaluation.against, config.game, given)
        self.yardsticks = [Entrant(name, agent) for name, agent in agents.items()]
        self._lengths: dict[str, float] = {}

    def measure(self, agent: PortableAgent, occasion: int, steps: int) -> dict[str, Estimate]:
        """The win rate against each yardstick, after `steps` more steps of training.

        Training never sees the deals. Those `DURING` a run are the same each time, which makes its
        curves smoother, and the `FINAL` ones are fresh.
        """
        return {it.name: self.against(it, agent, occasion, steps)[0] for it in self.yardsticks}

    def against(
        self, rival: Entrant, agent: PortableAgent, occasion: int, steps: int
    ) -> tuple[Estimate, Estimate]:
        """The win rate against `rival`, and the margin a round."""
        settings = self.config.evaluation
        asked = settings.matches if occasion == DURING else settings.final_matches
        moves = SHARES[occasion] * settings.effort * steps / (len(self.yardsticks) + 1)
        moves *= 1 if rival.name in settings.against[1:] else 2  # The first picks the best agent.
        matches = asked or _affordable(moves, self._length(rival))
        played = self._play([Entrant("the agent in training", agent), rival], occasion, matches)
        wins, stakes, margins, rounds = np.hstack([np.array(it.totals)[:, :, 0] for it in played])
        return share(wins, stakes), ratio(margins, rounds)

    def _length(self, yardstick: Entrant) -> float:
        """The moves in a match against `yardstick`, with the first one in the learner's seat."""
        if yardstick.name not in self._lengths:
            (played,) = self._play([self.yardsticks[0], yardstick], DURING, 6)
            self._lengths[yardstick.name] = played.decisions / played.totals.matches[:, 0].sum()
        return self._lengths[yardstick.name]

    def _play(self, entrants: list[Entrant], occasion: int, matches: float) -> list[Played]:
        config, players = self.config, self.settings.players
        seed = int(np.random.SeedSequence([config.seed, 0, occasion]).generate_state(1)[0])
        deals = np.arange(math.ceil(matches / players))
        table = (0, 1), entrants, np.minimum(np.arange(players), 1)[None]
        fewest = 128 if config.processes == 1 else 16  # Threads pay only with many matches each.
        count = max(
            math.ceil(matches / MATCHES_A_BLOCK), min(config.workers, int(matches) // fewest), 1
        )
        blocks = [
            Block(config.game, self.settings, seed, *table, some[0], len(some))
            for some in np.array_split(deals, count)
            if len(some)
        ]
        return self._play_blocks(blocks)


def _affordable(moves: float, length: float) -> float:
    """How many matches of `length` moves each can be played for the price of `moves`."""
    return max(moves / length - OVERHEAD, FEWEST_MATCHES if length <= LONG else 1)
