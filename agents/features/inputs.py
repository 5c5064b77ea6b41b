"""A network's inputs, put together from the sources that its blueprint asks for."""

import copy
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, Self

import numpy as np

from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.decisions import DecisionInputs
from kaartspel.agents.features.cards import CardInputs
from kaartspel.agents.features.own import OwnInputs
from kaartspel.agents.features.recipes import Recipe
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.named_features import NO_WEIGHTS, Features
from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.loops import FIRST_CARD

READER = "reader"  # The name under which a network keeps the weights of its `Reader`.


class Source(Protocol):
    """Something that computes inputs from observations."""

    @property
    def names(self) -> tuple[Sequence[str], Sequence[str]]:
        """Of the columns of a position, and of those of a move."""

    def fill(self, observations: np.ndarray, choices: DecisionInputs) -> None:
        """Write them into the tables of `choices`."""


class _GameFeatures(NamedTuple):
    """A game's hand-written features, as a source."""

    game: str
    is_slow: bool
    weights: np.ndarray = NO_WEIGHTS

    @property
    def features(self) -> Features:
        """It is looked up, because compiled code should not end up in a pickle."""
        features = knowledge_of(self.game).features
        assert features is not None
        return features

    @property
    def names(self) -> tuple[Sequence[str], Sequence[str]]:
        return self.features.names()

    def fill(self, observations: np.ndarray, choices: DecisionInputs) -> None:
        self.features.fill(observations, choices, self.is_slow, self.weights)


class Columns:
    """Of a position or a move: the columns that are `computed`, and the `names` that are read."""

    def __init__(self, computed: list[str], names: list[str]) -> None:
        self.computed, self.names, self.places = computed, names, places_of(names, computed)

    def __len__(self) -> int:
        return len(self.names)


class Inputs:
    """The game's features come first, then the cards, then what the user adds, then the history.

    Making one runs the code that `blueprint` names. A stored network brings its `recipe`.
    """

    def __init__(self, game: str, blueprint: Blueprint, recipe: Recipe | None = None) -> None:
        self.game, self.blueprint, recipe = game, blueprint.spelled_out(game), recipe or Recipe()
        chosen = self.blueprint.position_features, self.blueprint.move_features
        self._features, self.reader = None, None
        if (features := knowledge_of(game).features) and any(chosen):
            self._features = _GameFeatures(game, features.needs_more(*chosen))
            self.reader = features.reader if self._features.is_slow else None
        self.cards = CardInputs(game, recipe.cards) if self.blueprint.cards else None
        functions = blueprint.extra_position_features, blueprint.extra_move_features
        is_own = any(functions) or blueprint.observation
        self._own = OwnInputs(game, blueprint, recipe.observation) if is_own else None
        self.recipe = Recipe(
            cards=self.cards.recipe if self.cards else None,
            observation=self._own.scales if self._own else {},
        )
        self.history_shape = blueprint.history, FIRST_CARD + game_spec(game).loops.slots
        self.position, self.move = (self._columns(side, chosen[side]) for side in (0, 1))
        self.position.computed += [f"history {it}" for it in np.ndindex(self.history_shape)]

    @property
    def has_features(self) -> bool:
        return self._features is not None

    @property
    def learned(self) -> dict[str, tuple[int, int]]:
        """The shapes, by name, of weights that the inputs learn and the network keeps for them."""
        return {READER: self.reader.shape} if self.reader else {}

    def with_weights(self, weights: Mapping[str, np.ndarray]) -> Self:
        """The same inputs, with values for the weights that are `learned`."""
        twin = copy.copy(self)
        if self._features and self.reader:
            twin._features = self._features._replace(weights=weights[READER])
        return twin

    def of(
        self,
        observations: np.ndarray,
        actions: np.ndarray,
        starts: np.ndarray,
        history: np.ndarray | None = None,
    ) -> DecisionInputs:
        """The inputs of these positions and their legal moves, which are trusted to be sound."""
        choices = DecisionInputs.empty(self.position.computed, self.move.computed, actions, starts)
        self.fill(observations, choices, history)
        return choices

    def fill(
        self, observations: np.ndarray, choices: DecisionInputs, history: np.ndarray | None = None
    ) -> None:
        """As `of`, but into the tables of `choices`."""
        if len(self._sources) == 1 and not self.blueprint.history:
            self._sources[0].fill(observations, choices)  # This saves a copy.
            return
        parts = [
            DecisionInputs.empty(*source.names, choices.actions, choices.starts)
            for source in self._sources
        ]
        for source, part in zip(self._sources, parts, strict=True):
            source.fill(observations, part)
        positions = [part.positions for part in parts]
        if history is not None and self.blueprint.history:
            positions.append(history.reshape(len(history), math.prod(self.history_shape)))
        np.concatenate(positions, axis=1, out=choices.positions)
        np.concatenate([part.moves for part in parts], axis=1, out=choices.moves)

    def history_in(self, batch: Batch, rows: np.ndarray) -> np.ndarray | None:
        """The `history` that `of` and `fill` need in these games, which must have kept it."""
        length = self.blueprint.history
        return batch.history(rows, length=length) if length else None

    @property
    def _sources(self) -> list[Source]:
        return [it for it in (self._features, self.cards, self._own) if it is not None]

    def _columns(self, side: int, chosen: list[str]) -> Columns:
        computed, read = [*self._features.names[side]] if self._features else [], [*chosen]
        if self.cards:  # A feature may have the name of a part of the observation, as `laps` does.
            prefix = "cards: " if self._features else ""
            computed += [prefix + name for name in self.cards.names[side]]
            read += [prefix + name for name in self.cards.read[side]]
        own = self._own.names[side] if self._own else []
        return Columns([*computed, *own], [*read, *own])


def places_of(names: Sequence[str], among: Sequence[str]) -> slice | np.ndarray:
    """An index for the columns `names`: a slice if possible, because that needs no copy."""
    places = {name: place for place, name in enumerate(among)}
    if len(places) < len(among):
        twice = next(name for place, name in enumerate(among) if places[name] != place)
        raise KaartspelError(f"two of the network's inputs are named {quoted(twice)}")
    for name in set(names) - set(places):
        raise KaartspelError(f"it reads the input {quoted(name)}, which the game no longer has")
    if list(names) == list(among[: len(names)]):
        return slice(len(names))
    return np.array([places[name] for name in names])
