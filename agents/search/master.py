"""`master`: the champion, which looks ahead before it moves."""

import copy
from functools import partial
from typing import Any

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.search.beliefs import estimates, likely_worlds
from kaartspel.agents.search.race import Race
from kaartspel.envs.engine.game import Game
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.players import Player, check_plays

FAVOURITES = 4
EFFORT = 0.5  # For weighing the worlds, as `analyse` counts it.
# The draws of each stage, and how many challengers may go on. Close calls reach the last one.
STAGES = (48, 4), (96, 3), (192, 2), (320, 1), (320, 0)
NOTABLE = 0.001  # A move has to gain this much winning chance, and a standard error besides.


class Master(Agent):
    """Races the champion's move against its other favourites, and the best move of each kind.

    Its effort is counted in playouts, so a seed gives the same moves on a slow machine.
    """

    def __init__(self, champion: TrainedAgent, seed: int | None = None) -> None:
        self.champion, self.game = champion, champion.game
        self.generator = np.random.default_rng(seed)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Master":
        twin = copy.copy(self)  # It shares the network, which never changes.
        twin.generator = copy.deepcopy(self.generator)
        return twin

    def choose(self, game: Game) -> str:
        check_plays(self.champion, game.spec)
        if len(moves := list(self.champion.preferences(game))) == 1:
            return moves[0]
        by_kind = {move.split()[0]: move for move in reversed(moves)}
        actions = [
            game.action(it) for it in dict.fromkeys([*moves[:FAVOURITES], *by_kind.values()])
        ]
        worlds = likely_worlds(game, self.champion, self.generator, EFFORT)
        ways_out = knowledge_of(game.name).search.lines(worlds.take([0]), actions)
        lines, player = [*([it] for it in actions), *ways_out], Player(self.champion)
        critic = partial(estimates, self.champion)
        race = Race(worlds, lines, player, [player], self.generator, critic=critic)
        return game.move(lines[race.challenge(STAGES, NOTABLE, doubt=1)][0])
