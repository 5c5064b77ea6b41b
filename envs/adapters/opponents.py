"""Who plays the other seats in each game of a learner's batch."""

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.seats.agent import Agent, RandomAgent
from kaartspel.envs.seats.players import Player, check_plays


def illegal_action(player: Player) -> KaartspelError:
    return KaartspelError(f"the opponent {player.agent!r} played an illegal action")


class OtherSeats:
    """The opponent of each game. Every agent that joins gets a number, its *key*."""

    def __init__(self, batch: Matches, agent: Agent | None) -> None:
        self._batch, self._joined = batch, 0
        self._seed: tuple[object, ...] = ()
        self._players: dict[int, Player] = {}
        # By game: the key of who plays it now, and of who plays its next deal.
        self._now, self._next = np.zeros((2, len(batch)), np.int64)
        self.replace(agent, np.arange(len(batch)))

    def agent(self, row: int) -> Agent:
        return self._players[self._next[row]].agent

    def replace(self, agent: Agent | None, rows: np.ndarray) -> None:
        """An agent that needs the moves so far takes over at the next deal, and any other now."""
        key = self._joined
        player = Player(RandomAgent() if agent is None else agent, key, *self._seed)
        check_plays(player.agent, self._batch.spec)
        self._joined += 1
        self._players[key], self._next[rows] = player, key
        self._batch.keep_history(player.history)
        if player.needs_games:
            self._batch.keep_games(rows[:0])
        elif not player.history:
            self._now[rows] = key
        self._forget_unseated()

    def seed(self, *seed: object) -> None:
        """Play from here on follows from `seed`, whoever came and went before."""
        self._seed, self._joined = seed, len(self._players)
        if (keys := sorted(self._players))[-1] >= len(keys):  # The keys are made 0, 1, 2 and so on.
            self._players = {number: self._players[key] for number, key in enumerate(keys)}
            self._now, self._next = np.searchsorted(keys, [self._now, self._next])
        for key, player in self._players.items():
            player.seed(key, *seed)

    def deal(self, rows: np.ndarray) -> None:
        if self.only is None:
            self._now[rows] = self._next[rows]
            self._forget_unseated()

    def move(self, rows: np.ndarray) -> None:
        batch = self._batch
        for key, player in self._players.items():
            own = rows if self.only else rows[self._now[rows] == key]
            if len(own) and np.count_nonzero(batch.play(player.act(batch, own), own)):
                raise illegal_action(player)

    def _forget_unseated(self) -> None:
        seated = np.union1d(self._now, self._next).tolist()
        self._players = {key: self._players[key] for key in seated}
        # The opponent in all games, if they have the same one.
        self.only = self._players[seated[0]] if len(seated) == 1 else None
