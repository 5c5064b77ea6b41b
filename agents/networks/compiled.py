"""Our own network as kernels. It plays without torch, and makes the passes of training faster."""

import itertools
from collections.abc import Callable, Mapping, Sequence

import numpy as np

from kaartspel.agents.blueprint import CHANCE_LAYERS
from kaartspel.agents.decisions import DecisionInputs
from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.networks.perceptron import NO_SUMMARIES, Layer, Perceptron, Places, Summaries
from kaartspel.common.errors import KaartspelError

Weights = Mapping[str, np.ndarray]  # By the names that they have in torch's `state_dict`.
Gradients = dict[str, np.ndarray]  # By the same names.
_MISFIT = "its weights do not fit its network"


class NamedPerceptron:
    """The compiled form of the torch perceptron `name`, which reads the `columns` of its inputs.

    With `first`, that layer comes before the others. It has no bias, as summaries take its place.
    """

    def __init__(
        self, weights: Weights, name: str, sizes: Sequence[int], columns: Places, first: str = ""
    ) -> None:
        # torch numbers the ReLUs too, so the layers are numbers 0, 2, 4 and so on.
        stems = [first] * bool(first) + [f"{name}.{2 * i}" for i in range(len(sizes))]
        self.names: list[str] = []
        self._layers: list[Layer] = []
        for stem, shape in zip(stems, itertools.pairwise(sizes), strict=False):
            self.names += [f"{stem}.weight", f"{stem}.bias"]
            no_bias = {self.names[-1]: np.zeros(shape[1])}
            bias = _checked(no_bias if stem == first else weights, self.names[-1], shape[1:])
            self._layers.append((_checked(weights, self.names[-2], shape), bias))
        self._perceptron = Perceptron(self._layers, columns)
        self.forward = self._perceptron.forward

    def refresh(self) -> None:
        """Call this when the arrays of `weights` have changed in place."""
        self._perceptron.load(self._layers)

    def traced(
        self, inputs: np.ndarray, summaries: Summaries = NO_SUMMARIES
    ) -> tuple[np.ndarray, Callable[[np.ndarray], tuple[Gradients, np.ndarray]]]:
        """As `Perceptron.traced`, with the gradients by name."""
        outputs, to_layers = self._perceptron.traced(inputs, summaries)

        def backward(deltas: np.ndarray) -> tuple[Gradients, np.ndarray]:
            layers, at_summaries = to_layers(deltas)
            return dict(zip(self.names, itertools.chain(*layers), strict=True)), at_summaries

        return outputs, backward


class CompiledNetwork:
    """Computes what an `Actor` with these `weights` does."""

    def __init__(self, inputs: Inputs, weights: Weights) -> None:
        self.game, self.blueprint = inputs.game, inputs.blueprint
        position, move, move_layers = inputs.position, inputs.move, self.blueprint.move_layers
        sizes = [len(position), *self.blueprint.position_layers, move_layers[0]]
        self._summary = NamedPerceptron(weights, "scorer.summary", sizes, position.places)
        sizes = [len(move), *move_layers, 1]
        self._score = NamedPerceptron(weights, "scorer.score", sizes, move.places, "scorer.move")
        sizes = [len(position), *CHANCE_LAYERS, 1]
        self.chance = NamedPerceptron(weights, "chance", sizes, position.places)
        self.parts = self._summary, self._score, self.chance
        learned = {name: _checked(weights, name, shape) for name, shape in inputs.learned.items()}
        self.inputs = inputs.with_weights(learned)
        if weights.keys() - {*learned, *(name for part in self.parts for name in part.names)}:
            raise KaartspelError(_MISFIT)

    def logits(self, choices: DecisionInputs) -> np.ndarray:
        summaries = Summaries(self._summary.forward(choices.positions), choices.starts)
        return self._score.forward(choices.moves, summaries)[:, 0]

    def traced_logits(
        self, positions: np.ndarray, moves: np.ndarray, starts: np.ndarray
    ) -> tuple[np.ndarray, Callable[[np.ndarray], Gradients]]:
        """The logits, and a function that carries a gradient back from them to the weights."""
        summaries, to_summary = self._summary.traced(positions)
        logits, to_score = self._score.traced(moves, Summaries(summaries, starts))

        def backward(deltas: np.ndarray) -> Gradients:
            gradients, at_summaries = to_score(deltas)
            return gradients | to_summary(at_summaries)[0]

        return logits, backward

    def win_chances(self, positions: np.ndarray) -> np.ndarray:
        logits = self.chance.forward(positions)[:, 0]
        return 0.5 + 0.5 * np.tanh(logits / 2)  # This is the sigmoid, and cannot overflow.


def _checked(weights: Weights, name: str, shape: tuple[int, ...]) -> np.ndarray:
    if name not in weights or weights[name].shape != shape:
        raise KaartspelError(_MISFIT)
    return weights[name]
