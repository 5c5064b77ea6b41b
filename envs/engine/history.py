"""A round's last public moves, for the agents and encoders that ask for them.

A *history* is an int16 array by game and move, with the newest move first. A move is its seat,
counted clockwise from the observer, its kind among `spec.loops.kinds`, and then its cards. There is
-1 wherever there is no card, or no move.
"""

from collections.abc import Callable

import numpy as np

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.jit import entry
from kaartspel.envs.loops import FIRST_CARD, KIND, NO_MOVE, SEAT
from kaartspel.envs.spec import GameSpec

LONGEST = 1024
NOT_KEPT = -2  # Stands for moves that were made before a batch was asked to keep them.


def history_length(asker: object) -> int:
    """How many moves an agent or an encoder asks for with its attribute `history`; 0 for none."""
    length = getattr(asker, "history", 0)
    # An agent may have notes of its own under this name, and those are no request.
    return checked_length(length) if _is_whole(length) else 0


def history_for(asker: object, source: Callable[[int], np.ndarray]) -> dict[str, np.ndarray]:
    """The keywords to call `asker` with: none, or the `history` that `source(length)` gives."""
    length = history_length(asker)
    return {"history": source(length)} if length else {}


def checked_length(length: int) -> int:
    if not _is_whole(length) or not 0 <= length <= LONGEST:
        raise KaartspelError(f"a history has 0 to {LONGEST} moves, not {quoted(length)}")
    return int(length)


def checked_history(spec: GameSpec, history: object, rows: int, length: int) -> np.ndarray:
    """`history` as int16. Raises `KaartspelError` unless it is one of `spec` with this size."""
    shape, moves = (rows, length, FIRST_CARD + spec.loops.slots), np.asarray(history)
    if moves.shape != shape or moves.dtype.kind not in "if":
        raise KaartspelError(
            f"this needs the last {length} moves as `history`, an array of shape {shape} such as "
            f"`Batch.history` gives, not {'None' if history is None else moves.shape}"
        )
    bounds = [spec.max_players, len(spec.loops.kinds), *[len(spec.pack.names)] * spec.loops.slots]
    if not ((moves >= NO_MOVE) & (moves < bounds) & (moves % 1 == 0)).all():
        raise KaartspelError(f"this history has seats, kinds or cards that {spec.name} has not")
    return np.ascontiguousarray(moves, np.int16)


def moves_along(spec: GameSpec, trail: np.ndarray, actions: np.ndarray) -> np.ndarray:
    """Each of `actions` as a move, newest first, given the states that they were played in."""
    steps, seats = np.arange(len(actions) + 1), trail["to_move"][: len(actions)].copy()
    observations = np.empty((len(actions), spec.layout.size), np.int8)
    masks = np.empty((len(actions), spec.actions), np.bool_)
    spec.loops.observe(trail, steps[:-1], seats, observations, masks)
    kinds, cards = np.empty_like(actions), np.empty((len(actions), spec.loops.slots), np.int64)
    spec.loops.involved(observations, actions, steps, kinds, cards)
    return np.column_stack([seats, kinds, cards])[::-1].astype(np.int16)


def padded(moves: np.ndarray, length: int) -> np.ndarray:
    """The newest `length` of one round's `moves`, with rows of -1 if there are fewer."""
    history = np.full((length, moves.shape[1]), NO_MOVE, np.int16)
    history[: len(moves)] = moves[:length]
    return history


def seen_by(history: np.ndarray, observers: np.ndarray, players: np.ndarray) -> np.ndarray:
    """Count the seats in each row of `history` from its observer, in place, and give it."""
    if not _count_from(history, observers, players):
        raise KaartspelError(
            "some of this round's moves were not kept; call keep_history() before they are made"
        )
    return history


@entry
def _count_from(history: np.ndarray, observers: np.ndarray, players: np.ndarray) -> bool:
    for i in range(len(history)):
        for move in history[i]:
            if move[KIND] == NOT_KEPT:
                return False
            if move[KIND] != NO_MOVE:
                move[SEAT] += players[i] * (move[SEAT] < observers[i]) - observers[i]
    return True


def _is_whole(number: object) -> bool:
    return isinstance(number, int | np.integer) and not isinstance(number, bool)
