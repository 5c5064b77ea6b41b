"""A game's hand-written features: named numbers for a position, and for each of its legal moves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from kaartspel.agents.decisions import DecisionInputs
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
    """One game's features. Checkpoints name them, so a name keeps its meaning for good."""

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
