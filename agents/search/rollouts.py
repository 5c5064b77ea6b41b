"""Playing worlds out to the end of their round."""

from collections.abc import Callable, Sequence

import numpy as np

from kaartspel.agents.game_knowledge import Playouts, Search
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.batch import Batch
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seats.players import Player

# In a long round, the luck of the last turns drowns what a move did. So a *critic* estimates the
# seat's chance in three of its turns, from this turn of the playout on.
FIRST_JUDGED, JUDGED = 4, 3
Critic = Callable[[Batch, np.ndarray], np.ndarray]  # For some rows; NaN where it cannot say.


class RestOfRound:
    """The rest of a round in every game of `batch`, which all stand at the same point of it."""

    def __init__(self, batch: Batch, search: Search, critic: Critic | None = None) -> None:
        self.batch, self.seat, self._search = batch, int(batch.to_move[0]), search
        self._rounds_played = int(batch.rounds_played[0])
        self._critic = critic if search.has_long_rounds else None
        self._estimates, self._judged = np.zeros((2, len(batch)))
        self._due = np.full(len(batch), FIRST_JUDGED)  # The first turn to be judged next.
        self._turns, self._decisions = np.zeros((2, len(batch)), np.int64)
        self._reply, self._call_turn = np.full((2, len(batch)), NO_ACTION)
        self._is_own_call = np.zeros(len(batch), bool)

    @property
    def going(self) -> np.ndarray:
        return self.batch.rounds_played == self._rounds_played

    def step(self, actions: np.ndarray, rows: np.ndarray) -> None:
        batch, movers = self.batch, self.batch.to_move[rows]
        is_reply = (self._turns[rows] == 1) & (self._reply[rows] == NO_ACTION)
        self._search.align(batch.states, rows, actions)
        if not batch.step(actions, rows).all():
            raise KaartspelError("an agent played an illegal action while looking ahead")
        self._reply[rows[is_reply]], calls = actions[is_reply], actions == self._search.call
        self._call_turn[rows[calls]] = self._turns[rows[calls]]
        self._is_own_call[rows[calls]] = movers[calls] == self.seat
        self._decisions[rows] += 1
        goes_on = batch.rounds_played[rows] == self._rounds_played
        self._turns[rows] += goes_on & (batch.to_move[rows] != movers)

    def follow(self, lines: Sequence[Sequence[int]], which: np.ndarray) -> None:
        """Play the line numbered `which` in each game."""
        table = np.full((len(lines), max(map(len, lines))), NO_ACTION)
        for row, line in zip(table, lines, strict=True):
            row[: len(line)] = line
        for actions in table[which].T:
            rows = np.flatnonzero(actions != NO_ACTION)
            self.step(actions[rows], rows)

    def play(self, players: Sequence[Player], others: np.ndarray, stop_early: bool = False) -> None:
        """`players[0]` has the seat, and `others` says for each game who has the rest.

        With `stop_early`, a game ends once the critic has judged it, and only its chance counts.
        """
        rows = np.flatnonzero(self.going)
        while len(rows):
            is_own = self.batch.to_move[rows] == self.seat
            if self._critic:
                self._judge(self._critic, rows[is_own])
            movers, actions = np.where(is_own, 0, others[rows]), np.empty(len(rows), np.int64)
            for index, player in enumerate(players):
                if (turns := movers == index).any():
                    actions[turns] = player.act(self.batch, rows[turns])
            self.step(actions, rows)
            rows = rows[
                self.going[rows] & (self._judged[rows] < (JUDGED if stop_early else np.inf))
            ]

    def results(self, win_chances: Callable[..., None] | None) -> Playouts:
        """Without `win_chances`, a match that goes on is judged by the round's margin."""
        batch, seat, rows = self.batch, self.seat, np.arange(len(self.batch))
        margins = batch.round_margins(rows)
        chances = np.zeros(margins.shape)
        if win_chances is None:
            chances += 0.5 + np.tanh(margins) / 2
        else:
            win_chances(batch.states, rows, chances)
        chance = np.where(batch.is_over, batch.payoffs[:, seat], chances[:, seat])
        chance = np.where(self.going, self._estimates / JUDGED, chance)
        scored = margins[:, seat] * batch.spec.round_scale, batch.round_points[:, seat].copy()
        course = self._turns, self._reply, self._call_turn, self._is_own_call
        judged = (self._estimates - self._judged * chance) / JUDGED, self._judged / JUDGED
        return Playouts(chance, *scored, *course, self._decisions, *judged)

    def _judge(self, critic: Critic, rows: np.ndarray) -> None:
        rows = rows[(self._turns[rows] >= self._due[rows]) & (self._judged[rows] < JUDGED)]
        estimates = critic(self.batch, rows)
        rows, estimates = rows[~np.isnan(estimates)], estimates[~np.isnan(estimates)]
        self._estimates[rows] += estimates
        self._judged[rows] += 1
        self._due[rows] = self._turns[rows] + 1


def systematic(weights: np.ndarray, count: int, generator: np.random.Generator) -> np.ndarray:
    """`count` rows in random order, each as nearly in proportion to its weight as can be."""
    running = np.cumsum(weights)
    points = (np.arange(count) + generator.random()) / count * running[-1]
    return generator.permutation(np.searchsorted(running, points).clip(max=len(weights) - 1))
