"""A *tally* is how the learner's episode stands in one game, and what its last step brought."""

import numpy as np

from kaartspel.envs.engine.matches import margin
from kaartspel.envs.jit import Struct, entry, kernel
from kaartspel.envs.spec import GameSpec


def new_tallies(size: int, spec: GameSpec) -> np.ndarray:
    fields = [
        ("reward", np.float32),
        ("terminated", np.bool_),
        ("truncated", np.bool_),
        ("illegal", np.bool_),
        ("rounds_ended", np.int64),
        ("round_points", np.float32, (spec.max_players,)),  # Summed over the rounds that ended.
        ("steps", np.int64),
        ("rounds_seen", np.int64),
        ("is_learners_turn", np.bool_),
    ]
    return np.zeros(size, np.dtype(fields, align=True))


def clear(tallies: np.ndarray, rows: np.ndarray | slice) -> None:
    """Zero the tallies in `rows`. It goes through bytes, as numpy is slow to write records."""
    np.ndarray((len(tallies), tallies.itemsize), np.uint8, tallies)[rows] = 0


@entry
def book(
    rows: np.ndarray,
    states: np.ndarray,
    tallies: np.ndarray,
    seats: np.ndarray,
    refusals: np.ndarray,
    waiting: np.ndarray,
    is_round: bool,
    weight: float,
    scale: float,
    forfeit: float,
    most_steps: int,
) -> tuple[int, int]:
    """Tally the move or the deal that each of `rows` has just had.

    `refusals` says which of the learner's actions were illegal. The rows in which an opponent
    is to move go into `waiting`. It gives how many those are, and how many episodes have ended.
    """
    waits = endings = 0
    for i in range(len(rows)):
        row = rows[i]
        s, t, seat = states[row], tallies[row], seats[row]
        if t.is_learners_turn:
            _start_step(t)
            t.truncated = t.steps >= most_steps > 0
            if refusals[i]:
                t.illegal, t.terminated, t.reward = True, True, forfeit
        if s.rounds_played != t.rounds_seen:
            _end_round(s, t, seat, is_round)
            if weight:
                t.reward += weight * (margin(s, seat) / scale)
        t.is_learners_turn = t.terminated or s.to_move == seat
        if not t.is_learners_turn:
            waiting[waits], waits = row, waits + 1
        elif t.steps and (t.terminated or t.truncated):
            endings += 1
    return waits, endings


@kernel
def _start_step(t: Struct) -> None:
    if t.steps:  # The first step also reports the rounds that ended before it.
        t.reward = t.rounds_ended = 0
        for seat in range(len(t.round_points)):
            t.round_points[seat] = 0
    t.steps += 1


@kernel
def _end_round(s: Struct, t: Struct, seat: int, is_round: bool) -> None:
    t.rounds_seen += 1
    t.rounds_ended += 1
    for other in range(s.players):
        t.round_points[other] += s.round_points[other]
    t.terminated = is_round or s.is_over or s.is_out[seat] != 0
    if t.terminated and not is_round:
        t.reward += 2 * s.payoffs[seat] - 1
