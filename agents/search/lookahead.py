"""A local best response (Lisý and Bowling, 2016): the reply to an agent that is known."""

from typing import Any, Self

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import load_agent, shipped_agents
from kaartspel.agents.portable import PortableAgent
from kaartspel.agents.search.rollouts import Rollout, evened, systematic
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.players import Player, has_own_choose
from kaartspel.envs.seeds import SEEDS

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
        trial = _Trial(game, own_policy, rival, self.generator)
        return game.move(trial.best(actions, game.action(own_policy.choose(game))))

    def _load(self) -> tuple[Agent, Agent]:
        if self._agents is None:
            game, rival = self.rival.game, self.rival.load(0)
            own_policy = load_agent(shipped_agents(game)[-1], game, 0)
            self._agents = own_policy, own_policy if has_own_choose(rival) else rival
        return self._agents


class _Trial:
    def __init__(
        self, game: Game, own_policy: Agent, rival: Agent, generator: np.random.Generator
    ) -> None:
        agents, seed = knowledge_of(game.name), int(generator.integers(SEEDS))
        self.seat, self.generator = game.to_move or 0, generator
        self.search = agents.search
        self.win_chances = agents.oracle.win_chances
        self.players = [Player(own_policy, seed), Player(rival, seed, 1)]
        slips = FEW_SLIPS if self.search.is_exhaustive else MANY_SLIPS
        self.pool = Batch.from_game(game, self.seat, self.search.pool, seed, rival, slips)
        if not self.search.is_exhaustive:
            self.pool.weights = evened(self.pool.weights, len(self.pool) / 2)

    def best(self, actions: list[int], habit: int) -> int:
        """`habit`, unless another move does better by more than luck would explain."""
        lines = [[habit]] + [[it] for it in actions if it != habit]
        lines += self.search.lines(self.pool.take([0]), actions)
        for draws, kept in self.search.stages:
            worlds = self._worlds(draws)
            gains = (chances := self._play(worlds, lines)) - chances[0]
            means = gains @ worlds.weights
            shares = 1 / draws if self.search.is_exhaustive else worlds.weights
            errors = np.sqrt((gains - means[:, None]) ** 2 @ (worlds.weights * shares))
            order = np.argsort(-means[1:], kind="stable")[:kept] + 1
            order = order[means[order] + 2 * errors[order] > 0]
            pick = lines[int(np.argmax(means - self.search.caution * errors))][0]
            lines = [lines[0], *(lines[it] for it in order)]
            if len(lines) == 1:
                break
        return pick

    def _worlds(self, draws: int) -> Batch:
        """Those that play out alike are played once."""
        rows = systematic(self.pool.weights, draws, self.generator)
        keys = self.search.likeness(self.pool.states)[rows].reshape(draws, -1)
        keys = np.ascontiguousarray(keys).view(f"V{keys[0].nbytes}")[:, 0]
        _, firsts, counts = np.unique(keys, return_index=True, return_counts=True)
        worlds = self.pool.take(rows[firsts])
        worlds.weights = counts / draws
        return worlds

    def _play(self, worlds: Batch, lines: list[list[int]]) -> np.ndarray:
        """By line and world, the chance of winning the match."""
        batch = worlds.take(np.tile(np.arange(len(worlds)), len(lines)))
        rollout = Rollout(batch, self.seat, int(batch.rounds_played[0]))
        rollout.follow(lines, np.arange(len(lines)).repeat(len(worlds)))
        rollout.play(self.players)
        return rollout.results(self.win_chances).chance.reshape(len(lines), -1)
