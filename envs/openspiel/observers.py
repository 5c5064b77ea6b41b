"""What OpenSpiel calls observers: objects that give a seat's view of a state."""

import functools
import operator
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from kaartspel.envs.cards import FACE_DOWN, Row
from kaartspel.envs.encoders import Encoding, row_of
from kaartspel.envs.engine.drawing import as_text, laid_out
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.openspiel.dealing import DealtRound
from kaartspel.envs.views import View

# By size and seat: the last observation that was asked for, as an array and as floats.
_LATEST: dict[tuple[int, int], tuple[np.ndarray, list[float]]] = {}


class TextObserver:
    """Gives the text that `tell(round, seat)` writes, and no tensor."""

    def __init__(self, tell: Callable[[DealtRound, int], str]) -> None:
        self._tell = tell
        self.tensor: Any = None
        self.dict: dict[str, np.ndarray] = {}

    def set_from(self, state: Any, player: int) -> None:
        pass

    def string_from(self, state: Any, player: int) -> str:
        return self._tell(state.round, player)


class EncodingObserver(TextObserver):
    """Gives what a seat sees now, both as text and as the numbers of an encoder."""

    def __init__(self, encoding: Encoding, space: spaces.Space) -> None:
        super().__init__(seat_text)
        self._encoding, self._space = encoding, space
        self.tensor = np.zeros(spaces.flatdim(space), np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = 0
        if state.round.steps:
            encoded = row_of(self._encoding(*map(np.copy, state.round.observe(player))), 0)
            self.tensor[:] = np.asarray(spaces.flatten(self._space, encoded))


def as_floats(observation: np.ndarray, seat: int) -> list[float]:
    """As `astype(float).tolist()`, which would take most of a step.

    Little changes between a seat's turns, so only those floats are made anew.
    """
    key = len(observation), seat
    # Taking it out keeps other threads off it.
    before, floats = _LATEST.pop(key, None) or (observation, observation.astype(float).tolist())
    places = (observation != before).nonzero()[0]
    for place, value in zip(places.tolist(), observation[places].tolist(), strict=True):
        floats[place] = value + 0.0
    result, _LATEST[key] = floats.copy(), (observation, floats)
    return result


def seat_text(round_: DealtRound, seat: int) -> str:
    """The table as `seat` sees it."""
    if not round_.steps:
        return "dealing"
    heading, table = as_text(_view(round_, seat)).split("\n", 1)
    return f"seat {seat}; {'the round is over' if round_.to_move == NOBODY else heading}\n{table}"


def public_text(round_: DealtRound, seat: int) -> str:
    """The table as someone without a seat sees it, so it is the same for every `seat`."""
    if not round_.steps:
        return "dealing"
    lines = ["the round is over" if round_.to_move == NOBODY else f"seat {round_.to_move} to move"]
    for by_seat in _rows(round_):
        label, groups = by_seat[0]
        if any(row != by_seat[0] for row in by_seat):
            # Sorted, because the place of an open card in a hand tells of the hidden ones.
            cards = sorted(_open_to_all(by_seat).elements())
            groups = [cards + [FACE_DOWN] * (sum(map(len, groups)) - len(cards))]
        lines.append(f"{label}: {' | '.join(map(' '.join, groups))}".rstrip())
    return "\n".join(lines)


def private_text(round_: DealtRound, seat: int) -> str:
    """The cards that `seat` sees and that not all the others do."""
    rows = _rows(round_) if round_.steps else ()
    own = (_open(by_seat[seat]) - _open_to_all(by_seat) for by_seat in rows)
    return " ".join(card for cards in own for card in cards.elements())


def _view(round_: DealtRound, seat: int) -> View:
    return round_.spec.seen(round_.read(round_.state), round_.settings, seat)


def _rows(round_: DealtRound) -> Iterator[tuple[Row, ...]]:
    """Each row of the table, as each of the seats sees it."""
    seats = range(round_.settings.players)
    return zip(*(laid_out(_view(round_, seat))[1] for seat in seats), strict=True)


def _open(row: Row) -> Counter[str]:
    return Counter(card for group in row[1] for card in group if card != FACE_DOWN)


def _open_to_all(by_seat: tuple[Row, ...]) -> Counter[str]:
    return functools.reduce(operator.and_, map(_open, by_seat))
