"""The shipped encoders: the cards as planes, and the inputs that our own networks learn from."""

import functools
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from kaartspel.agents.decisions import DecisionInputs
from kaartspel.agents.features.cards import CardInputs
from kaartspel.agents.features.inputs import places_of
from kaartspel.agents.features.recipes import CardRecipe, before_format_4
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.named_features import Features
from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.cards import SUITS
from kaartspel.envs.encoders import Encoder, Encoding, Table
from kaartspel.envs.seats.agent import checked_inputs, legal_actions

Names = tuple[str, ...]
_places_of = functools.lru_cache(64)(places_of)  # It takes longer than a position's features do.


class CardPlanes(Encoder):
    """Planes by suit and rank, from 0 to 1. What is not about a card fills a whole plane."""

    def encode(self, table: Table, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        planes, shape = self._planes(table, observations), _grid(table)
        if (table.spec.layout.named(observations)["players"] != table.players).any():
            raise KaartspelError(f"these card planes are sized for {table.players} players")
        stack = np.empty((len(observations), len(planes), shape[0] * shape[1]), np.float32)
        for number, plane in enumerate(planes.values()):
            stack[:, number] = plane if plane.ndim == 2 else plane[:, None]
        return stack.reshape(len(stack), len(planes), *shape)

    def space(self, table: Table) -> spaces.Box:
        return spaces.Box(0, 1, (len(self.names(table)), *_grid(table)), np.float32)

    def names(self, table: Table) -> list[str]:
        """The planes' names at `table`. A last number is a seat, counted from the observer."""
        return list(self._planes(table, np.zeros((0, table.spec.layout.size), np.int8)))

    def _planes(self, table: Table, observations: np.ndarray) -> dict[str, np.ndarray]:
        if (planes := knowledge_of(table.game).planes) is None:
            raise KaartspelError(f"{table.game} has no card planes; use the default encoder")
        return planes(table.spec.layout.named(observations), table.players)


class MoveRows(NamedTuple):
    """Where the legal moves are: those of position `i` run from `starts[i]` to `starts[i + 1]`."""

    actions: np.ndarray
    starts: np.ndarray
    positions: np.ndarray  # The position of each move,
    rows: np.ndarray  # its row there,
    sharing: np.ndarray  # and the number of moves in that row.


class MoveFeatures(Encoder):
    """The position's features, and then a row with those of each legal move, in one flat array.

    Args:
        rows: The most rows. A hand of jokers can have a thousand moves: then those with the most
            jokers share the last row, which holds their average.
        slow: Whether to add the slower features, where a game has them.
    """

    def __init__(self, rows: int = 48, slow: bool = False) -> None:
        if not isinstance(rows, int | np.integer) or rows < 2:
            raise KaartspelError(f"rows is a whole number from 2, not {quoted(rows)}")
        self.rows, self.slow = int(rows), slow
        # Saved with a model, which so keeps its features when a later release has more.
        self._names: dict[str, tuple[Names, Names]] = {}

    def encode(self, table: Table, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        encoded = np.zeros((len(masks), self._size(table)), np.float32)
        movers = np.asarray(masks.any(axis=1)).nonzero()[0]
        if len(movers) < len(masks):
            observations, masks = observations[movers], masks[movers]
        if not len(movers):
            return encoded
        choices = self.ragged(table, observations, masks)
        where = self._place(table, choices.actions, choices.starts)
        positions, moves = self.split(table, encoded)
        positions[movers] = choices.positions
        moves[movers[where.positions], where.rows] = choices.moves
        for crowded in set(where.positions[where.sharing > 1].tolist()):
            own = slice(*choices.starts[crowded : crowded + 2])
            moves[movers[crowded], -1] = choices.moves[own][where.sharing[own] > 1].mean(axis=0)
        return encoded

    def space(self, table: Table) -> spaces.Box:
        space = spaces.Box(-np.inf, np.inf, (self._size(table),), np.float32)
        space.encoding = Encoding(self, table)  # type: ignore[attr-defined]  # For `MoveNetwork`.
        return space

    def names(self, table: Table) -> tuple[Names, Names]:
        """The names of a position's features at `table`, and those of a move's."""
        return self._names.setdefault(table.game, _features(table).names(self.slow))

    def ragged(self, table: Table, observations: np.ndarray, masks: np.ndarray) -> DecisionInputs:
        """The features of `observations` and `masks` at `table`, without padding.

        Returns:
            `positions`, with a row for each observation; `moves` and `actions`, with a row for each
            legal move; and `starts`, where each position's moves start.
        """
        features, names = _features(table), self.names(table)
        choices = features.encode(observations, masks, features.needs_more(*names))
        return _only(choices, names, features.names())

    def split(self, table: Table, encoded: Any) -> tuple[Any, Any]:
        """Views of an array or tensor that was `encoded` at `table`: its positions and its rows."""
        position, move = map(len, self.names(table))
        shape = *encoded.shape[:-1], self._rows(table), move
        return encoded[..., :position], encoded[..., position:].reshape(shape)

    def locate(self, table: Table, masks: np.ndarray) -> MoveRows:
        """The row of each legal move at `table`. It follows from the `masks` alone."""
        return self._place(table, *legal_actions(masks))

    def _place(self, table: Table, actions: np.ndarray, starts: np.ndarray) -> MoveRows:
        counts, most = starts[1:] - starts[:-1], self._rows(table)
        positions, sharing = np.arange(len(counts)).repeat(counts), np.ones(len(actions), np.int64)
        rows = (
            actions if most == table.spec.actions else np.arange(len(actions)) - starts[positions]
        )
        if not np.count_nonzero(counts > most):
            return MoveRows(actions, starts, positions, rows, sharing)
        crowded = np.flatnonzero(counts[positions] > most)
        if (crowding := knowledge_of(table.game).crowding) is not None:
            order = np.lexsort((crowding[actions[crowded]], positions[crowded]))
            rows[crowded[order]] = rows[crowded]
        left_over = crowded[rows[crowded] >= most - 1]
        rows[left_over], sharing[left_over] = most - 1, counts[positions[left_over]] - most + 1
        return MoveRows(actions, starts, positions, rows, sharing)

    def _rows(self, table: Table) -> int:
        return min(self.rows, table.spec.actions)

    def _size(self, table: Table) -> int:
        position, move = map(len, self.names(table))
        return position + self._rows(table) * move


class MoveCards(MoveFeatures):
    """As `MoveFeatures`, with as many `rows`, but each move sees only the cards around its own.

    It works for any registered game, and holds no knowledge of how to play it.
    """

    def __init__(self, rows: int = 48) -> None:
        super().__init__(rows)
        self._inputs: dict[str, CardInputs] = {}
        self._recipes: dict[str, Any] | None = {}  # Saved with a model, as plain data.

    def names(self, table: Table) -> tuple[Names, Names]:
        return self._inputs_at(table).read

    def ragged(self, table: Table, observations: np.ndarray, masks: np.ndarray) -> DecisionInputs:
        observations, actions, starts = checked_inputs(table.spec, observations, masks)
        inputs = self._inputs_at(table)
        inputs.fill(observations, choices := DecisionInputs.empty(*inputs.names, actions, starts))
        return choices if inputs.read == inputs.names else _only(choices, inputs.read, inputs.names)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_inputs": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"_inputs": {}, "_recipes": None} | state)  # 0.3.0 stored no recipes.

    def _inputs_at(self, table: Table) -> CardInputs:
        if (game := table.game) not in self._inputs:
            if self._recipes is None:
                recipe = before_format_4(game).cards
            else:
                recipe = CardRecipe(**self._recipes[game]) if game in self._recipes else None
            self._inputs[game] = inputs = CardInputs(game, recipe)
            self._recipes = (self._recipes or {}) | {game: inputs.recipe.model_dump()}
        return self._inputs[game]


def _only(
    choices: DecisionInputs, names: tuple[Names, Names], among: tuple[Names, Names]
) -> DecisionInputs:
    position, move = map(_places_of, names, among)
    return choices._replace(positions=choices.positions[:, position], moves=choices.moves[:, move])


def _grid(table: Table) -> tuple[int, int]:
    return len(SUITS), len(table.spec.pack.ranks)


def _features(table: Table) -> Features:
    features = knowledge_of(table.game).features
    if features is None:
        raise KaartspelError(f"{table.game} has no move features; use MoveCards()")
    return features
