"""A perceptron's forward and backward pass as kernels, on the layout of `agents.compiled`."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kaartspel.agents.networks.products import add_product, padded
from kaartspel.envs.jit import FALSE, as_int, entry, kernel

CHUNK = 64  # Rows that go through all layers together, within the CPU's first cache.
_NO_SUMMARIES, _NO_STARTS = np.empty((0, 0), np.float32), np.empty(0, np.int64)


class Perceptron(NamedTuple):
    """Layers with a ReLU between them, each stored as its biases and then its weights."""

    numbers: np.ndarray
    gradient: np.ndarray
    sizes: np.ndarray  # The inputs, and each layer's padded outputs.

    def forward(
        self,
        inputs: np.ndarray,
        summaries: np.ndarray = _NO_SUMMARIES,
        starts: np.ndarray = _NO_STARTS,
    ) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
        """The outputs, and the pass back, which adds to `gradient` and gives that of `summaries`.

        Summary `i` is the first layer's bias from row `starts[i]` on.
        """
        tape, outputs = _forward(self.numbers, self.sizes, inputs, summaries, starts)
        return outputs, lambda deltas: _backward(*self, inputs, starts, tape, deltas)


def places_for(
    shapes: Mapping[str, Sequence[int]], columns: list[int]
) -> tuple[dict[str, np.ndarray], np.ndarray, int]:
    """Where the named weights and biases go in `numbers`; the `sizes`; and how many numbers.

    The first layer reads `columns`, and gives no weight to the others.
    """
    places, sizes, length = {}, [max(columns) + 1], 0
    for name, shape in shapes.items():
        if len(shape) == 2:
            rows = np.array(columns) if len(sizes) == 1 else np.arange(shape[0])
            sizes.append(padded(shape[1]))
            biases = length + np.arange(shape[1])
            places[name] = biases + (1 + rows[:, None]) * sizes[-1]
            length += (1 + sizes[-2]) * sizes[-1]
        else:
            places[name] = biases
    return places, np.array(sizes), length


@entry
def _block(numbers: np.ndarray, sizes: np.ndarray, layer: int) -> np.ndarray:
    first = 0
    for i in range(layer):
        first += (1 + sizes[i]) * sizes[i + 1]
    size, width = 1 + sizes[layer], sizes[layer + 1]
    return numbers[first : first + size * width].reshape(size, width)


@entry
def _outputs(tape: np.ndarray, sizes: np.ndarray, layer: int, rows: int) -> np.ndarray:
    """The tape holds each layer's outputs in turn."""
    first = 0
    for i in range(layer):
        first += rows * sizes[i + 1]
    return tape[first : first + rows * sizes[layer + 1]].reshape(rows, sizes[layer + 1])


@entry
def _forward(
    numbers: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    summaries: np.ndarray,
    starts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    rows, last, position = len(inputs), len(sizes) - 2, 0
    tape, terms = np.empty(rows * sizes[1:].sum(), np.float32), np.empty(sizes.max(), np.int64)
    for first in range(0, rows, CHUNK):
        x = inputs[first : first + CHUNK]
        for layer in range(last + 1):
            block = _block(numbers, sizes, layer)
            y = _outputs(tape, sizes, layer, rows)[first : first + CHUNK]
            if layer == 0 and len(starts):
                for row in range(len(y)):
                    while starts[position + 1] <= first + row:
                        position += 1
                    _set_row(y, row, summaries, position)
            else:
                for row in range(len(y)):
                    _set_row(y, row, block, as_int(0))
            add_product(x, block[1:], y, terms, layer == 0)
            flat = y.reshape(-1)
            for i in range(len(flat) if layer < last else 0):
                flat[i] = max(flat[i], np.float32(0))
            x = y
    return tape, _outputs(tape, sizes, last, rows)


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
            x = (_outputs(tape, sizes, layer - 1, rows) if layer else inputs)[first : first + CHUNK]
            block = _block(gradient, sizes, layer)
            add_product(x.T, delta, block[1:], terms, FALSE)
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
    for column in range(source.shape[1]):
        target[row, column] = source[source_row, column]


@kernel
def _add_row(target: np.ndarray, row: int, source: np.ndarray, source_row: int) -> None:
    for column in range(source.shape[1]):
        target[row, column] += source[source_row, column]
