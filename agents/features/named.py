"""What networks see: named numbers for a position, and for each of its legal moves."""

from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np

from kaartspel.envs.seats.agent import checked_inputs
from kaartspel.envs.spec import GameSpec


def named_floats(meanings: dict[str, str] | None = None) -> np.dtype:
    """A record of float32 fields, so that kernels write features by name.

    `meanings` gives each name a line on what it measures, which the record keeps as its `metadata`.
    """
    meanings = meanings or {}
    return np.dtype([(name, np.float32) for name in meanings], metadata=meanings)


def width(record: np.dtype) -> int:
    return len(record.names or ())


def as_records(table: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return np.frombuffer(table, dtype).reshape(len(table))


class DecisionInputs(NamedTuple):
    """The inputs of positions and of their legal moves. Those of `i` begin at `starts[i]`."""

    positions: np.ndarray  # A row of inputs for each position,
    moves: np.ndarray  # and one for each move.
    actions: np.ndarray  # Each move's action number.
    starts: np.ndarray

    @classmethod
    def empty(cls, position: Sized, move: Sized, actions: np.ndarray, starts: np.ndarray) -> Self:
        """With room for a column for each of the names in `position` and in `move`."""
        positions = np.empty((len(starts) - 1, len(position)), np.float32)
        return cls(positions, np.empty((len(actions), len(move)), np.float32), actions, starts)


def move_rows(starts: np.ndarray) -> np.ndarray:
    """For each move, the position that it belongs to."""
    return np.repeat(np.arange(len(starts) - 1), starts[1:] - starts[:-1])


def moves_of(positions: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the moves of some `positions` are, and the `starts` of those moves by themselves."""
    firsts = starts[positions]
    counts = starts[positions + 1] - firsts
    own_starts = np.concatenate([[0], counts.cumsum()])
    return np.arange(own_starts[-1]) + (firsts - own_starts[:-1]).repeat(counts), own_starts


class SecondPass(Protocol):
    """A module with the slow features. They come last, and are computed only if one is read."""

    POSITION: dict[str, str]
    MOVE: dict[str, str]

    @property
    def describe(self) -> Callable[..., None]: ...


class Reader(NamedTuple):
    """A small network among the slow features that guesses a hidden hand. Each agent learns one.

    A *clue* is one fact about a possible hand, and has a row of the weights. The sum of a hand's
    clues is the hidden layer, and after a ReLU the last row turns that into the hand's log-odds.
    It learns to pick the true hand from a *lineup*: that hand first, and then some decoys.
    """

    shape: tuple[int, int]  # Of the weights.
    lineup: tuple[int, int]  # The hands in a lineup, and the clues of each.
    # (observations, states, rows, uniforms, out) fills `out`. A lineup that starts with -1 is none.
    lineups: Callable[..., None]


NO_WEIGHTS = np.empty((0, 0), np.float32)


@dataclass(frozen=True)
class Features:
    """One game's features. Checkpoints name them, so a name keeps its meaning for good.

    Training charges for the move feature `wasteful`, from 0 to 1, if there is one.
    """

    spec: GameSpec
    position: np.dtype
    move: np.dtype
    describe: Callable[..., None]  # (observations, actions, starts, positions, moves)
    more: "SecondPass | None" = None
    reader: Reader | None = None  # If so, the second pass also takes its weights.

    def names(self, more: bool = True) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Of a position's features and a move's, with or without those of the second pass."""
        position, move = self.position.names or (), self.move.names or ()
        if more or self.more is None:
            return position, move
        return position[: -len(self.more.POSITION)], move[: -len(self.more.MOVE)]

    def encode(
        self, observations: np.ndarray, masks: np.ndarray, more: bool = True
    ) -> DecisionInputs:
        """A row whose seat is not to move gets zeros, as does the second pass without `more`."""
        return self.of(*checked_inputs(self.spec, observations, masks), more)

    def of(
        self,
        observations: np.ndarray,
        actions: np.ndarray,
        starts: np.ndarray,
        more: bool = True,
        weights: np.ndarray = NO_WEIGHTS,
    ) -> DecisionInputs:
        """As `encode`, but trusting its input. Without a reader's `weights`, a formula reads."""
        choices = DecisionInputs.empty(*self.names(), actions, starts)
        self.fill(observations, choices, more, weights)
        return choices

    def fill(
        self, observations: np.ndarray, choices: DecisionInputs, more: bool, weights: np.ndarray
    ) -> None:
        arrays = (
            self.spec.layout.named(observations),
            choices.actions,
            choices.starts,
            as_records(choices.positions, self.position),
            as_records(choices.moves, self.move),
        )
        self.describe(*arrays)
        if self.more is not None and more:
            self.more.describe(*arrays, *([weights] if self.reader else []))

    def needs_more(self, position: Iterable[str], move: Iterable[str]) -> bool:
        more = self.more
        return more is not None and not (
            more.POSITION.keys().isdisjoint(position) and more.MOVE.keys().isdisjoint(move)
        )


@dataclass(frozen=True)
class Oracle:
    """What training may see of a game and agents may not: it reads whole states."""

    hidden: np.dtype = field(default_factory=named_floats)  # The critic's extra features,
    reveal: Callable[..., None] = lambda states, rows, hidden: None  # which this fills in.
    # (states, rows, out): each seat's chance of winning the match, judged by the score alone.
    win_chances: Callable[..., None] | None = None
    # Figures for card players, from positions, the moves made in them, the state after each round,
    # and the share of the seats that made those moves.
    habits: Callable[[np.ndarray, np.ndarray, np.ndarray, float], dict[str, float]] = lambda *_: {}
    endings: tuple[str, ...] = ()  # What the numbers in a state's `ending` stand for.
