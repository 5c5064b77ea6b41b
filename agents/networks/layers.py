"""The network that scores each legal move, in torch, and what helps to build and to run it."""

import contextlib
import itertools
import threading
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor, nn

from kaartspel.common.errors import KaartspelError


class Dense(nn.Module):
    """A linear layer whose weights have a row for each input, and start at the scale `gain`.

    On Arm, torch sends `nn.Linear` to oneDNN, whose set-up costs more than products this small.
    """

    def __init__(self, inputs: int, outputs: int, gain: float = 2**0.5, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight if self.bias is None else torch.addmm(self.bias, x, self.weight)


def perceptron(
    sizes: Sequence[int], gain: float, activation: type[nn.Module] = nn.ReLU
) -> nn.Sequential:
    """Layers from `sizes[0]` inputs to `sizes[-1]` outputs. The last starts at the scale `gain`."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes[:-1]):
        layers += [Dense(inputs, outputs), activation()]
    return nn.Sequential(*layers, Dense(sizes[-2], sizes[-1], gain))


class MoveScorer(nn.Module):
    """Sums up each position once, and adds that to the first layer of each of its moves.

    Both lists of sizes start with the number of inputs, and go on with the hidden layers.
    """

    def __init__(
        self,
        position_sizes: Sequence[int],
        move_sizes: Sequence[int],
        activation: type[nn.Module] = nn.ReLU,
    ) -> None:
        super().__init__()
        self.summary = perceptron([*position_sizes, move_sizes[1]], 0.7, activation)
        self.move = Dense(move_sizes[0], move_sizes[1], bias=False)
        self.activation = activation()
        self.score = perceptron([*move_sizes[1:], 1], 0.05, activation)

    def forward(self, positions: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        """A logit for each move; `rows` says which position each move belongs to."""
        hidden = self.move(moves) + self.summary(positions).index_select(0, rows)
        return self.score(self.activation(hidden)).squeeze(1)


def settled(module: nn.Module) -> nn.Module:
    """`module` in the one mode in which it both plays and learns, which is eval mode.

    A few stock layers only choose their kernels by their mode, and fail in eval mode: attention
    gives NaN if all places are masked, and cuDNN refuses to pass back through an RNN. So those keep
    train mode, without their dropout.
    """
    for layer in module.eval().modules():
        if isinstance(layer, nn.RNNBase | nn.MultiheadAttention):
            layer.training, layer.dropout = True, 0.0
        elif isinstance(layer, nn.TransformerEncoderLayer | nn.TransformerEncoder):
            layer.training = True
    return module


def check_gradient(result: Tensor, source: str) -> None:
    """Refuse a `result` of a user's code from which nothing could be learned."""
    if not result.requires_grad:
        raise KaartspelError(
            f"what {source} gives has no gradient, so nothing would be learned; compute it in "
            "torch, without numpy(), item() or detach()"
        )


def sum_by_position(numbers: Tensor, rows: Tensor) -> Tensor:
    """Add up a number of each move over the moves of each position."""
    return numbers.new_zeros(_positions(rows)).index_add(0, rows, numbers)


def log_softmax(logits: Tensor, rows: Tensor) -> Tensor:
    """Each move's log-probability among the moves of its own position."""
    top = logits.new_zeros(_positions(rows))
    top.scatter_reduce_(0, rows, logits.detach(), "amax", include_self=False)
    logits = logits - top.index_select(0, rows)  # Now no exponent can overflow.
    return logits - sum_by_position(logits.exp(), rows).log().index_select(0, rows)


def _positions(rows: Tensor) -> int:
    return int(rows[-1]) + 1 if len(rows) else 0


_TORCH_GENERATOR = threading.RLock()


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw first weights from `seed`, and leave torch's global generator as it was."""
    with _TORCH_GENERATOR, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


@contextlib.contextmanager
def one_thread() -> Iterator[None]:
    """Small products are faster on one thread, and then round the same on any number of cores."""
    threads = torch.get_num_threads()
    if threads > 1:
        torch.set_num_threads(1)
    try:
        yield
    finally:
        if threads > 1:
            torch.set_num_threads(threads)
