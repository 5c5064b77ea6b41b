"""`master`: the champion, which looks ahead before it moves."""

import copy
import math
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

FAVOURITES = 5
UNLIKELY = 5e-5  # A move that the champion gives less probability is no favourite.
WEIGHING = 1.5  # The effort for weighing the worlds, as `analyse` counts it.
# The draws of each stage, and how many lines go on after it. Close calls reach the last one.
STAGES = (64, 4), (160, 3), (384, 2), (768, 2), (768, 1)
NOTABLE = 0.001  # A move has to gain this much winning chance, and a standard error besides.


class Master(Agent):
    """Races the champion's move against its other favourites, and the best move of each kind.

    Its effort is counted in playouts, so a seed gives the same moves on a slow machine.
    """

    def __init__(self, champion: TrainedAgent, seed: int | None = None, effort: float = 1) -> None:
        self.champion, self.game, self.effort = champion, champion.game, effort
        self.generator = np.random.default_rng(seed)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Master":
        twin = copy.copy(self)  # It shares the network, which never changes.
        twin.generator = copy.deepcopy(self.generator)
        return twin

    def choose(self, game: Game) -> str:
        check_plays(self.champion, game.spec)
        if len(moves := self.champion.preferences(game)) == 1:
            return next(iter(moves))
        favourites = [move for move in moves if moves[move] > UNLIKELY][:FAVOURITES]
        by_kind = {move.split()[0]: move for move in reversed(moves)}
        actions = [game.action(it) for it in dict.fromkeys([*favourites, *by_kind.values()])]
        worlds = likely_worlds(game, self.champion, self.generator, WEIGHING * self.effort)
        ways_out = knowledge_of(game.name).search.lines(worlds.take([0]), actions)
        lines, player = [*([it] for it in actions), *ways_out], Player(self.champion)
        critic = partial(estimates, self.champion)
        race = Race(worlds, lines, player, [player], self.generator, critic=critic)
        stages = [(math.ceil(draws * self.effort), room) for draws, room in STAGES]
        return game.move(lines[race.challenge(stages, NOTABLE, doubt=1)][0])
