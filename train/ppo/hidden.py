"""What only training may see of a decision: the hidden cards, for the critic and for a reader."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.features.named import as_records, named_floats, width
from kaartspel.agents.games import knowledge_of
from kaartspel.envs.batch import Batch


class Hidden(NamedTuple):
    """Each has a row for every decision."""

    for_critic: np.ndarray
    lineups: np.ndarray  # What a `Reader` learns from.


class Onlooker:
    """Sees all hands, on behalf of a network with these `inputs`."""

    def __init__(self, inputs: Inputs, tells_critic: bool) -> None:
        self._game, self._reader = inputs.game, inputs.reader
        self._features = knowledge_of(inputs.game).oracle.hidden if tells_critic else named_floats()
        self.names = [f"hidden {name}" for name in self._features.names or ()]
        self.lineup = inputs.reader.lineup if inputs.reader else (1, 1)

    def look(
        self, batch: Batch, rows: np.ndarray, seen: np.ndarray, generator: np.random.Generator
    ) -> Hidden:
        """At the games in `rows`, whose movers have the observations `seen`."""
        features = np.empty((len(rows), width(self._features)), np.float32)
        if features.size:
            oracle = knowledge_of(self._game).oracle
            oracle.reveal(batch.states, rows, as_records(features, self._features))
        lineups = np.full((len(rows), *self.lineup), -1, np.int16)
        if self._reader:
            named, uniforms = batch.spec.layout.named(seen), generator.random(len(rows))
            self._reader.lineups(named, batch.states, rows, uniforms, lineups)
        return Hidden(features, lineups)
