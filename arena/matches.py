"""Playing one group of agents on a block of deals, in every rotation of the seats."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kaartspel.arena.entrants import Entrant
from kaartspel.arena.time_limits import AgentFailure, has_time_limit
from kaartspel.common.errors import CRASHES, BrokenGame, described
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.engine.worlds import copied
from kaartspel.envs.seats.players import Player


class OutOfTime(Exception):
    """The deadline came before the matches were finished."""


class Outcomes(NamedTuple):
    """How the matches went. The arrays have a row for each match and a column for each seat."""

    payoffs: np.ndarray
    margins: np.ndarray  # Summed over the rounds, in points or lives.
    rounds: np.ndarray  # Those that the seat took part in.
    decisions: int
    scores: np.ndarray
    moves: list[list[str]]  # Each match's moves, if they were asked for.


@dataclass
class SeatedMatches:
    """One match for each of `seeds`."""

    game: str
    rules: dict[str, Any]
    seeds: np.ndarray
    seating: np.ndarray  # By match and seat, an index into `entrants`.
    entrants: Sequence[Entrant]
    players: Sequence[Player]
    controllers: np.ndarray  # By match and seat, an index into `players`.

    def play(self, keep_moves: bool = False, deadline: float = math.inf) -> Outcomes:
        """Play them all to the end. Raises `AgentFailure`, or `OutOfTime` at `deadline`."""
        batch = self._batch = Matches(self.game, self.seeds, **self.rules)
        if any(player.needs_games for player in self.players):
            batch.keep_games()
        batch.keep_history(max(player.history for player in self.players))
        margins, rounds = np.zeros((2, *self.seating.shape))
        counted, was_in = np.zeros(len(batch), np.int64), np.ones(self.seating.shape, np.bool_)
        rows, decisions = np.arange(len(batch)), 0
        moves: list[list[str]] = [[] for _ in rows] if keep_moves else []
        while len(rows):
            if time.time() > deadline:
                raise OutOfTime
            movers = self.controllers[rows, batch.to_move[rows]]
            for mover in np.flatnonzero(np.bincount(movers)).tolist():
                turns = rows[movers == mover]
                before = copied(batch.states, turns) if keep_moves else None
                actions = self._move(self.players[mover], turns)
                if before is not None:  # A move's text may depend on where the cards lay.
                    texts = map(batch.spec.move, before, actions.tolist())
                    for row, text in zip(turns.tolist(), texts, strict=True):
                        moves[row].append(text)
            decisions += len(rows)
            ended = rows[batch.rounds_played[rows] != counted[rows]]
            if len(ended):
                counted[ended] += 1
                margins[ended] += batch.round_margins(ended) * batch.spec.round_scale
                rounds[ended] += was_in[ended]
                was_in[ended] = ~batch.is_out[ended]
                rows = rows[~batch.is_over[rows]]
        scores = batch.spec.scores(batch.states)[:, : batch.settings.players]
        return Outcomes(batch.payoffs.copy(), margins, rounds, decisions, scores, moves)

    def _move(self, player: Player, rows: np.ndarray) -> np.ndarray:
        try:
            actions = self._ask(player, rows)
            legal = self._batch.step(actions, rows)
        except BrokenGame:
            raise
        except CRASHES as error:
            # A `Player` has turned an agent's exit into an error of ours.
            cause = error.__cause__ if isinstance(error.__cause__, SystemExit) else error
            problem = f"raised {described(cause)}"
            raise self._failure(self._culprit(player, rows), problem) from error
        if not legal.all():
            wrong = legal.argmin()
            raise self._failure(rows[wrong], f"played the illegal action {actions[wrong]}")
        return actions

    def _ask(self, player: Player, rows: np.ndarray) -> np.ndarray:
        """The actions in `rows`. Under a time limit, each `choose` is a call of its own."""
        if player.needs_games and len(rows) > 1 and has_time_limit():
            return np.concatenate([self._ask(player, row) for row in rows[:, None]])
        with self.entrants[self.seating[rows[0], self._batch.to_move[rows[0]]]].called():
            return player.act(self._batch, rows)

    def _culprit(self, player: Player, rows: np.ndarray) -> int:
        """A match whose position makes the agent raise on its own, or else the first one."""
        for row in rows:
            try:
                self._ask(player, np.array([row]))
            except CRASHES:
                return int(row)
        return int(rows[0])

    def _failure(self, row: int, problem: str) -> AgentFailure:
        seat, names = self._batch.to_move[row], [self.entrants[i].name for i in self.seating[row]]
        return AgentFailure(
            names[seat],
            f"{problem}\nIt was in seat {seat}, in round "
            f"{self._batch.states['round'][row]} of the deal with seed {self.seeds[row]} "
            f"(seats: {', '.join(names)}).",
        )
