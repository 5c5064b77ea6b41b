"""What only training may see of a decision: the hidden cards, for the critic and for a reader."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.named_features import as_records, width
from kaartspel.envs.batch import Batch


class Hidden(NamedTuple):
    """Each has a row for every decision."""

    for_critic: list[np.ndarray]  # Side by side, these have a column for each of the `names`.
    lineups: np.ndarray  # What a `Reader` learns from.


class HiddenInputs:
    """Sees all hands, and tells the critic of them in the terms that the actor's `inputs` use.

    For features, those are the game's hidden features. For cards, it is the next player's view.
    """

    def __init__(self, inputs: Inputs, tells_critic: bool) -> None:
        self._reader, self._cards = inputs.reader, inputs.cards if tells_critic else None
        self._oracle = knowledge_of(inputs.game).oracle
        self._reveals = tells_critic and inputs.has_features and width(self._oracle.hidden) > 0
        self.names = [f"hidden {it}" for it in self._oracle.hidden.names or () if self._reveals]
        if self._cards:
            self._private = self._cards.private_columns()
            self.names += [f"next: {self._cards.names[0][it]}" for it in self._private]
        self.lineup = inputs.reader.lineup if inputs.reader else (1, 1)

    def look(
        self, batch: Batch, rows: np.ndarray, seen: np.ndarray, generator: np.random.Generator
    ) -> Hidden:
        """At the games in `rows`, whose movers have the observations `seen`."""
        hidden = Hidden([], np.full((len(rows), *self.lineup), -1, np.int16))
        if self._reveals:
            features = np.empty((len(rows), width(self._oracle.hidden)), np.float32)
            self._oracle.reveal(batch.states, rows, as_records(features, self._oracle.hidden))
            hidden.for_critic.append(features)
        if self._cards:
            theirs, _ = batch.observe(rows, _next_seats(batch, rows))
            hidden.for_critic.append(self._cards.positions(theirs).take(self._private, axis=1))
        if self._reader:
            named, uniforms = batch.spec.layout.named(seen), generator.random(len(rows))
            self._reader.lineups(named, batch.states, rows, uniforms, hidden.lineups)
        return hidden


def _next_seats(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """In each of `rows`, the first player after the mover who is still in."""
    players, seats = batch.states["players"][rows], batch.to_move[rows]
    is_passed = np.ones(len(rows), np.bool_)
    while is_passed.any():
        seats = (seats + is_passed) % players
        is_passed = batch.is_out[rows, seats]
    return seats
