"""Our own network's forward pass as a kernel, which needs no torch and releases the GIL."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.features.named import Choices
from kaartspel.agents.networks.blueprint import CHANCE_LAYERS
from kaartspel.agents.networks.products import LANES, add_product, padded
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.jit import entry

CHUNK = 32  # Rows that go through all layers together, within the CPU's first cache.
Layer = tuple[np.ndarray, np.ndarray]  # Weights, input-major, and biases.


class Perceptron(NamedTuple):
    """Layers with a ReLU between them, each stored as its biases and then its weights."""

    numbers: np.ndarray
    sizes: np.ndarray  # The inputs, and each layer's outputs.

    @classmethod
    def of(cls, layers: Sequence[Layer]) -> "Perceptron":
        sizes = [len(layers[0][0]), *(padded(len(bias)) for _, bias in layers)]
        blocks = [np.zeros((1 + i, o), np.float32) for i, o in itertools.pairwise(sizes)]
        for block, (weight, bias) in zip(blocks, layers, strict=True):
            block[0, : len(bias)], block[1 : 1 + len(weight), : len(bias)] = bias, weight
        return cls(np.concatenate([block.ravel() for block in blocks]), np.array(sizes))

    def __call__(self, inputs: np.ndarray, width: int = 1) -> np.ndarray:
        """The first `width` outputs for each row."""
        nothing, out = np.empty((0, 0), np.float32), np.empty((len(inputs), width), np.float32)
        forward(*self, inputs, nothing, np.empty(0, np.int64), out)
        return out


class CompiledNetwork:
    """`Actor` with fixed `weights`, which go by the names in its `state_dict`."""

    def __init__(self, inputs: Inputs, weights: Mapping[str, np.ndarray]) -> None:
        self.game, self.inputs, self.blueprint = inputs.game, inputs, inputs.blueprint
        blueprint, position, move, left = (
            self.blueprint,
            inputs.position,
            inputs.move,
            dict(weights),
        )
        width = blueprint.move_layers[0]
        summary = _take(left, "scorer.summary", [len(position), *blueprint.position_layers, width])
        first = _take_array(left, "scorer.move.weight", (len(move), width)), np.zeros(width)
        score = [first, *_take(left, "scorer.score", [*blueprint.move_layers, 1])]
        chance = _take(left, "chance", [len(position), *CHANCE_LAYERS, 1])
        if inputs.reader:
            self.inputs = inputs.reading_with(_take_array(left, "reader", inputs.reader.shape))
        if left:
            raise KaartspelError("its weights do not fit its network")
        self._summary = _on_all_features(summary, position.places)
        self._score = _on_all_features(score, move.places)
        self._chance = _on_all_features(chance, position.places)

    def logits(self, choices: Choices) -> np.ndarray:
        summaries = self._summary(choices.positions, self._summary.sizes[-1])
        logits = np.empty((len(choices.moves), 1), np.float32)
        forward(*self._score, choices.moves, summaries, choices.starts, logits)
        return logits[:, 0]

    def win_chances(self, positions: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(self._chance(positions)[:, 0] / 2)


def _take(weights: dict[str, np.ndarray], name: str, sizes: Sequence[int]) -> list[Layer]:
    return [
        (
            _take_array(weights, f"{name}.{2 * i}.weight", shape),
            _take_array(weights, f"{name}.{2 * i}.bias", shape[1:]),
        )
        for i, shape in enumerate(itertools.pairwise(sizes))
    ]


def _take_array(weights: dict[str, np.ndarray], name: str, shape: tuple[int, ...]) -> np.ndarray:
    if name not in weights or weights[name].shape != shape:
        raise KaartspelError("its weights do not fit its network")
    return weights.pop(name)


def _on_all_features(layers: list[Layer], columns: list[int]) -> Perceptron:
    """Give no weight to the features that the network was not built on."""
    (weight, bias), *rest = layers
    spread = np.zeros((max(columns) + 1, len(bias)), np.float32)
    spread[columns] = weight
    return Perceptron.of([(spread, bias), *rest])


@entry
def forward(
    numbers: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    summaries: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Given `summaries`, number `i` is the first layer's bias from row `starts[i]` on."""
    widest = 0
    for size in sizes:
        widest = max(widest, size)
    buffers, position = np.empty((2, CHUNK * widest), np.float32), 0
    terms = np.empty(widest, np.int64)
    for first in range(0, len(inputs), CHUNK):
        x, offset = inputs[first : first + CHUNK], 0
        for layer in range(len(sizes) - 1):
            size, width = sizes[layer], sizes[layer + 1]
            block = numbers[offset : offset + (1 + size) * width].reshape(1 + size, width)
            y = buffers[layer % 2][: len(x) * width].reshape(len(x), width)
            source, index = (summaries, position) if len(starts) and layer == 0 else (block, 0)
            for row in range(len(y)):
                while len(starts) and layer == 0 and starts[position + 1] <= first + row:
                    index = position = position + 1
                for column in range(width):
                    y[row, column] = source[index, column]
            # A ReLU leaves many zeros too, but a narrow layer is quicker than looking for them.
            add_product(x, block[1:], y, terms, width > LANES)
            flat = y.reshape(-1)
            for i in range(len(flat) if layer < len(sizes) - 2 else 0):
                flat[i] = max(flat[i], np.float32(0))
            x, offset = y, offset + block.size
        for row in range(len(x)):
            for column in range(out.shape[1]):
                out[first + row, column] = x[row, column]
