"""Our own network with fixed weights, which plays without torch."""

import itertools
from collections.abc import Mapping, Sequence

import numpy as np

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.features.named import DecisionInputs
from kaartspel.agents.networks.blueprint import CHANCE_LAYERS
from kaartspel.agents.networks.perceptron import Layer, Perceptron, Summaries
from kaartspel.common.errors import KaartspelError

_MISFIT = "its weights do not fit its network"


class CompiledNetwork:
    """Computes what an `Actor` does, from `weights` that go by the names in its `state_dict`."""

    def __init__(self, inputs: Inputs, weights: Mapping[str, np.ndarray]) -> None:
        self.game, self.blueprint, left = inputs.game, inputs.blueprint, dict(weights)
        position, move, move_layers = inputs.position, inputs.move, self.blueprint.move_layers
        sizes = [len(position), *self.blueprint.position_layers, move_layers[0]]
        self._summary = Perceptron(_layers(left, "scorer.summary", sizes), position.places)
        first = _take(left, "scorer.move.weight", (len(move), sizes[-1])), np.zeros(sizes[-1])
        score = [first, *_layers(left, "scorer.score", [*move_layers, 1])]
        self._score = Perceptron(score, move.places)
        chance = _layers(left, "chance", [len(position), *CHANCE_LAYERS, 1])
        self._chance = Perceptron(chance, position.places)
        learned = {name: _take(left, name, shape) for name, shape in inputs.learned.items()}
        self.inputs = inputs.with_weights(learned)
        if left:
            raise KaartspelError(_MISFIT)

    def logits(self, choices: DecisionInputs) -> np.ndarray:
        summaries = Summaries(self._summary.forward(choices.positions), choices.starts)
        return self._score.forward(choices.moves, summaries)[:, 0]

    def win_chances(self, positions: np.ndarray) -> np.ndarray:
        logits = self._chance.forward(positions)[:, 0]
        return 0.5 + 0.5 * np.tanh(logits / 2)  # This is the sigmoid, and cannot overflow.


def _layers(weights: dict[str, np.ndarray], name: str, sizes: Sequence[int]) -> list[Layer]:
    """torch numbers the ReLUs too, so the layers are numbers 0, 2, 4 and so on."""
    return [
        (
            _take(weights, f"{name}.{2 * i}.weight", shape),
            _take(weights, f"{name}.{2 * i}.bias", shape[1:]),
        )
        for i, shape in enumerate(itertools.pairwise(sizes))
    ]


def _take(weights: dict[str, np.ndarray], name: str, shape: tuple[int, ...]) -> np.ndarray:
    if name not in weights or weights[name].shape != shape:
        raise KaartspelError(_MISFIT)
    return weights.pop(name)
