"""A local best response (Lisý and Bowling, 2016): the reply to an agent that is known."""

from operator import attrgetter
from typing import Any, Self

import numpy as np

from kaartspel.agents.game_knowledge import all_different
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import best_quick_agent, load_agent
from kaartspel.agents.portable import PortableAgent
from kaartspel.agents.search.race import Race
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.players import Player, has_own_choose
from kaartspel.envs.seeds import SEEDS

SLIPS = 1e-4  # The share of the rival's moves that is put down to chance.
FRESH_DRAWS = 200  # The worlds on which a move's advantage is measured.


class Lookahead(Agent):
    """Works out the hidden cards from what `rival` would have done with each, and plays every move
    out with `rival` in all seats. If that searches too, the best quick agent stands in for it.

    `gained` adds up the *advantage* of each move: how much more margin it gets than the move that
    `rival` would have made. Over a round, these add up to what looking ahead gains on average, and
    they have far less luck in them than the round's result.
    """

    def __init__(self, rival: PortableAgent) -> None:
        self.rival, self.generator, self.gained = rival, np.random.default_rng(0), 0.0
        self._model: Agent | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # All seats add to one tally, and copies would each have to load the rival.

    def choose(self, game: Game) -> str:
        actions = np.flatnonzero(game.action_mask()).tolist()
        if len(actions) == 1:
            return game.move(actions[0])
        habit = game.action(Player(self._load(), self._seed()).choose(game))
        actions.sort(key=lambda action: action != habit)
        pick = actions[self._race(game, actions).challenge(knowledge_of(game.name).search.stages)]
        if pick != habit:  # The worlds that picked it would flatter it, so these are new.
            (race := self._race(game, [habit, pick])).run(FRESH_DRAWS)
            self.gained += race.gain(1, 0)[0]
        return game.move(pick)

    def _race(self, game: Game, actions: list[int]) -> Race:
        search, model, seed = knowledge_of(game.name).search, self._load(), self._seed()
        worlds = Batch.from_game(game, game.to_move or 0, search.pool, seed, model, SLIPS)
        # An agent that draws its moves does not play the same hands out in the same way.
        likeness = all_different if self.rival.sample else search.likeness
        lines, player = [[it] for it in actions], Player(model, seed, 1)
        return Race(worlds, lines, player, [player], self.generator, attrgetter("margin"), likeness)

    def _seed(self) -> int:
        return int(self.generator.integers(SEEDS))

    def _load(self) -> Agent:
        if self._model is None:
            game, self._model = self.rival.game, self.rival.load(0)
            if has_own_choose(self._model):
                self._model = load_agent(best_quick_agent(game), game, 0)
        return self._model
