"""A local best response (Lisý and Bowling, 2016): the reply to an agent that is known."""

from typing import Any, Self

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import load_agent, shipped_agents
from kaartspel.agents.portable import PortableAgent
from kaartspel.agents.search.race import Race
from kaartspel.agents.search.rollouts import evened
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.players import Player, has_own_choose
from kaartspel.envs.seeds import SEEDS

# The share of the rival's moves that is put down to chance. Among nearly all hands, those that do
# not fit can be ruled out. Among a few of very many, none fits, and the nearest must not take over.
FEW_SLIPS, MANY_SLIPS = 1e-4, 0.3


class Lookahead(Agent):
    """Works out the hidden cards from what `rival` would have done with each, and plays every move
    out against it. The game's best shipped agent makes its later moves in those rollouts.

    A rival that searches is too slow to play out, so that agent stands in for it too.
    """

    def __init__(self, rival: PortableAgent) -> None:
        self.rival, self.generator = rival, np.random.default_rng(0)
        self._agents: tuple[Agent, Agent] | None = None

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self  # It remembers nothing, and its copies would each have to load the agents.

    def choose(self, game: Game) -> str:
        actions = np.flatnonzero(game.action_mask()).tolist()
        if len(actions) == 1:
            return game.move(actions[0])
        own_policy, rival = self._load()
        habit, search = game.action(own_policy.choose(game)), knowledge_of(game.name).search
        actions.sort(key=lambda action: action != habit)
        race = _race(game, actions, own_policy, rival, self.generator)
        return game.move(race.lines[race.challenge(search.stages, search.caution)][0])

    def _load(self) -> tuple[Agent, Agent]:
        if self._agents is None:
            game, rival = self.rival.game, self.rival.load(0)
            own_policy = load_agent(shipped_agents(game)[-1], game, 0)
            self._agents = own_policy, own_policy if has_own_choose(rival) else rival
        return self._agents


def _race(
    game: Game, actions: list[int], own: Agent, rival: Agent, generator: np.random.Generator
) -> Race:
    """A race of `actions`, in that order, and of the ways to end the round that start with them."""
    search, seed = knowledge_of(game.name).search, int(generator.integers(SEEDS))
    slips = FEW_SLIPS if search.is_exhaustive else MANY_SLIPS
    worlds = Batch.from_game(game, game.to_move or 0, search.pool, seed, rival, slips)
    if not search.is_exhaustive:
        worlds.weights = evened(worlds.weights, len(worlds) / 2)
    lines = [[it] for it in actions] + search.lines(worlds.take([0]), actions)
    rivals = [Player(rival, seed, 1)]
    return Race(worlds, lines, Player(own, seed), rivals, generator, likeness=search.likeness)
