"""A perceptron, which is layers with a ReLU between them, with its passes as kernels.

They need no torch, release the GIL, and are faster than torch for networks as small as ours.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from kaartspel.agents.networks.products import LANES, add_product, padded
from kaartspel.envs.jit import FALSE, as_int, entry, kernel

CHUNK = 64  # This many rows go through all layers together, within the CPU's first cache.
Layer = tuple[np.ndarray, np.ndarray]  # The weights, with a row for each input, and the biases.
Backward = Callable[[np.ndarray], tuple[list[Layer], np.ndarray]]
Places = slice | np.ndarray  # Some columns of a table.


class Summaries(NamedTuple):
    """A vector for each position, which takes the place of the first bias for all of its moves."""

    vectors: np.ndarray
    starts: np.ndarray  # The moves of position `i` are the rows from `starts[i]` on.


NO_SUMMARIES = Summaries(np.empty((0, 0), np.float32), np.empty(0, np.int64))


class Perceptron:
    """Its first layer reads the `columns` of a table of inputs, and gives no weight to the rest."""

    def __init__(self, layers: Sequence[Layer], columns: Places) -> None:
        inputs = columns.stop if isinstance(columns, slice) else columns.max() + 1
        self._widths, self._columns = [len(bias) for _, bias in layers], columns
        self._sizes = np.array([inputs, *map(padded, self._widths)])
        self._numbers = np.zeros((1 + self._sizes[:-1]) @ self._sizes[1:], np.float32)
        self._tape_width, self._own = int(self._sizes[1:].sum()), self._blocks(self._numbers)
        self.load(layers)

    def load(self, layers: Sequence[Layer]) -> None:
        """Take new weights, of the same shapes."""
        for (block, rows), (weight, bias) in zip(self._own, layers, strict=True):
            block[0], block[1:][rows] = bias, weight

    def forward(self, inputs: np.ndarray, summaries: Summaries = NO_SUMMARIES) -> np.ndarray:
        """The outputs for each row of `inputs`."""
        return self._run(inputs, summaries, CHUNK)[0]

    def traced(
        self, inputs: np.ndarray, summaries: Summaries = NO_SUMMARIES
    ) -> tuple[np.ndarray, Backward]:
        """The outputs, and a function that carries a gradient back from them.

        That function gives the gradient of each layer, and that of the summaries.
        """
        outputs, tape = self._run(inputs, summaries, len(inputs))

        def backward(deltas: np.ndarray) -> tuple[list[Layer], np.ndarray]:
            gradient = np.zeros_like(self._numbers)
            arrays = self._sizes, inputs, summaries.starts, tape, deltas.reshape(outputs.shape)
            to_summaries = _backward(self._numbers, gradient, *arrays)
            layers = [(block[1:][rows], block[0]) for block, rows in self._blocks(gradient)]
            return layers, np.ascontiguousarray(to_summaries[:, : self._widths[0]])

        return outputs, backward

    def _run(
        self, inputs: np.ndarray, summaries: Summaries, rows: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and a tape with what every layer gave for the last `rows` inputs."""
        tape = np.empty((rows, self._tape_width), np.float32)
        outputs = np.empty((len(inputs), self._widths[-1]), np.float32)
        _forward(self._numbers, self._sizes, inputs, *summaries, tape, outputs)
        return outputs, tape

    def _blocks(self, numbers: np.ndarray) -> list[tuple[np.ndarray, Places]]:
        """Each layer's biases with its weights below them, and which of the weights are in use."""
        blocks, first = [], 0
        for (size, room), width in zip(
            itertools.pairwise(self._sizes.tolist()), self._widths, strict=True
        ):
            blocks.append(numbers[first : first + (1 + size) * room].reshape(-1, room)[:, :width])
            first += (1 + size) * room
        return list(zip(blocks, [self._columns, *map(slice, self._widths[:-1])], strict=True))


@entry
def _block(numbers: np.ndarray, sizes: np.ndarray, layer: int) -> np.ndarray:
    first = 0
    for i in range(layer):
        first += (1 + sizes[i]) * sizes[i + 1]
    size, width = 1 + sizes[layer], sizes[layer + 1]
    return numbers[first : first + size * width].reshape(size, width)


@entry
def _outputs(tape: np.ndarray, sizes: np.ndarray, layer: int) -> np.ndarray:
    """The tape holds all outputs of the first layer, then all those of the second, and so on."""
    first, rows, width = 0, len(tape), sizes[layer + 1]
    for i in range(layer):
        first += rows * sizes[i + 1]
    return tape.reshape(-1)[first : first + rows * width].reshape(rows, width)


@entry
def _forward(
    numbers: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    summaries: np.ndarray,
    starts: np.ndarray,
    tape: np.ndarray,
    out: np.ndarray,
) -> None:
    """A `tape` that has room for only one chunk is used again for each."""
    last, position, terms = len(sizes) - 2, 0, np.empty(sizes.max(), np.int64)
    for first in range(0, len(inputs), CHUNK):
        x, at = inputs[first : first + CHUNK], first % len(tape)
        for layer in range(last + 1):
            block, y = _block(numbers, sizes, layer), _outputs(tape, sizes, layer)[at : at + len(x)]
            if layer == 0 and len(starts):
                y[:, summaries.shape[1] :] = 0
                for row in range(len(y)):
                    while starts[position + 1] <= first + row:
                        position += 1
                    _set_row(y, row, summaries, position)
            else:
                for row in range(len(y)):
                    _set_row(y, row, block, as_int(0))
            # Inputs and ReLUs have many zeros, but in a narrow layer it does not pay to skip them.
            add_product(x, block[1:], y, terms, y.shape[1] > LANES)
            flat = y.reshape(-1)
            for i in range(len(flat) if layer < last else 0):
                flat[i] = max(flat[i], np.float32(0))
            x = y
        for row in range(len(x)):
            for column in range(out.shape[1]):
                out[first + row, column] = x[row, column]


@entry
def _backward(
    numbers: np.ndarray,
    gradient: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    starts: np.ndarray,
    tape: np.ndarray,
    deltas: np.ndarray,
) -> np.ndarray:
    """Add to `gradient`, which is laid out as `numbers` is, and give that of the summaries."""
    rows, last, position = len(inputs), len(sizes) - 2, 0
    to_summaries = np.zeros((max(len(starts) - 1, 0), sizes[1]), np.float32)
    terms = np.empty(max(sizes.max(), CHUNK), np.int64)
    turned = [_transposed(_block(numbers, sizes, layer)[1:]) for layer in range(1, last + 1)]
    for first in range(0, rows, CHUNK):
        count = min(CHUNK, rows - first)
        delta, width = np.zeros((count, sizes[-1]), np.float32), deltas.shape[1]
        for row in range(count):
            _set_row(delta, row, deltas, first + row)
        for layer in range(last, -1, -1):
            x = (_outputs(tape, sizes, layer - 1) if layer else inputs)[first : first + CHUNK]
            block = _block(gradient, sizes, layer)
            add_product(x.T, delta, block[1:], terms, layer == 0)
            if layer == 0 and len(starts):
                for row in range(count):
                    while starts[position + 1] <= first + row:
                        position += 1
                    _add_row(to_summaries, position, delta, row)
            else:
                for row in range(count):
                    _add_row(block, as_int(0), delta, row)
            if layer:
                before = np.zeros((count, sizes[layer]), np.float32)
                add_product(delta, turned[layer - 1][:width], before, terms, FALSE)
                flat, passed = before.reshape(-1), x.reshape(-1)
                for i in range(len(flat)):
                    flat[i] *= np.float32(passed[i] > 0)
                delta, width = before, sizes[layer]
    return to_summaries


@entry
def _transposed(matrix: np.ndarray) -> np.ndarray:
    out = np.empty((matrix.shape[1], len(matrix)), np.float32)
    for row in range(len(out)):
        for column in range(len(matrix)):
            out[row, column] = matrix[column, row]
    return out


@kernel
def _set_row(target: np.ndarray, row: int, source: np.ndarray, source_row: int) -> None:
    """numba's own slice assignment is many times slower."""
    for column in range(source.shape[1]):
        target[row, column] = source[source_row, column]


@kernel
def _add_row(target: np.ndarray, row: int, source: np.ndarray, source_row: int) -> None:
    for column in range(source.shape[1]):
        target[row, column] += source[source_row, column]
