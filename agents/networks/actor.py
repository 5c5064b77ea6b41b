"""The network that scores each legal move, and estimates the chance of winning the match."""

import contextlib
import itertools
import threading
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from kaartspel.agents.factories import import_factory
from kaartspel.agents.features.inputs import Inputs, move_rows
from kaartspel.agents.features.named import Choices
from kaartspel.agents.networks.blueprint import CHANCE_LAYERS, Blueprint
from kaartspel.agents.networks.checkpoint import Checkpoint
from kaartspel.agents.networks.compiled import CompiledNetwork
from kaartspel.agents.networks.trained import Network
from kaartspel.common.errors import KaartspelError


class Dense(nn.Module):
    """A linear layer with its weights stored input-major.

    On Arm, torch sends `nn.Linear` to oneDNN, whose set-up costs more than products this small.
    """

    def __init__(self, inputs: int, outputs: int, gain: float = 2**0.5, bias: bool = True) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.randn(inputs, outputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.weight if self.bias is None else torch.addmm(self.bias, x, self.weight)


def perceptron(sizes: Sequence[int], gain: float) -> nn.Sequential:
    """ReLU layers, and a last linear one that starts at the scale `gain`."""
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes[:-1]):
        layers += [Dense(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers, Dense(sizes[-2], sizes[-1], gain))


class MoveScorer(nn.Module):
    """Adds a summary of the position to each move's first layer, so it is computed only once."""

    def __init__(self, blueprint: Blueprint, inputs: Inputs) -> None:
        super().__init__()
        width = blueprint.move_layers[0]
        position_sizes = [len(inputs.position), *blueprint.position_layers, width]
        self.summary = perceptron(position_sizes, gain=0.7)
        self.move = Dense(len(inputs.move), width, bias=False)
        self.score = perceptron([*blueprint.move_layers, 1], gain=0.05)

    def forward(self, positions: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        hidden = self.move(moves).add_(self.summary(positions).index_select(0, rows))
        return self.score(hidden.relu_()).squeeze(1)


class Actor(nn.Module):
    """All that an agent needs. It is given all of its `inputs`, and uses those it was built on."""

    def __init__(self, game: str, blueprint: Blueprint) -> None:
        super().__init__()
        self.game, self.blueprint = game, blueprint.spelled_out(game)
        self._inputs = Inputs(game, blueprint)
        if self._inputs.reader:
            self.reader = nn.Parameter(torch.randn(self._inputs.reader.shape) / 10)
        self._position_columns = _columns(self.inputs.position.places)
        self._move_columns = _columns(self.inputs.move.places)
        self.scorer = _scorer(self.blueprint, self.inputs)
        self.chance = perceptron([len(self.inputs.position), *CHANCE_LAYERS, 1], gain=0.1)

    @property
    def inputs(self) -> Inputs:
        if self._inputs.reader:
            return self._inputs.reading_with(self.reader.detach().cpu().numpy())
        return self._inputs

    def forward(self, positions: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        """A logit for each move; `rows` says which position each move belongs to."""
        return self.scorer(self.select(positions), moves[:, self._move_columns], rows).float()

    def select(self, positions: Tensor) -> Tensor:
        return positions[:, self._position_columns]

    def win_logits(self, positions: Tensor) -> Tensor:
        return self.chance(self.select(positions)).squeeze(1).float()

    def logits(self, choices: Choices) -> np.ndarray:
        inputs = choices.positions, choices.moves, move_rows(choices.starts)
        with torch.no_grad(), one_thread():
            return self(*map(torch.from_numpy, inputs)).numpy()

    def win_chances(self, positions: np.ndarray) -> np.ndarray:
        with torch.no_grad(), one_thread():
            return self.win_logits(torch.from_numpy(positions)).sigmoid().numpy()

    def for_play(self) -> Network:
        """Our own network as a copy that plays faster and without the GIL; a user's as it is."""
        if self.blueprint.factory:
            return self
        weights = {name: it.cpu().numpy() for name, it in self.state_dict().items()}
        return CompiledNetwork(self.inputs, weights)


def stored_actor(stored: Checkpoint) -> Actor:
    if not stored.header.network.factory:
        stored.weights()
    elif not all(tensor.isfinite().all() for tensor in stored.tensors().values()):
        raise stored.damaged("it has weights that are not finite")
    try:
        with stored.building(), seeded(0):
            actor = Actor(stored.header.game, stored.header.network)
        actor.load_state_dict(stored.tensors())
    except RuntimeError:
        raise stored.damaged("its weights do not fit its network") from None
    return actor.eval()


def _scorer(blueprint: Blueprint, inputs: Inputs) -> nn.Module:
    if not blueprint.factory:
        return MoveScorer(blueprint, inputs)
    sizes = len(inputs.position), len(inputs.move)
    factory = import_factory(blueprint.factory)
    try:
        scorer = factory(*sizes).eval()
        logits = scorer(torch.zeros(2, sizes[0]), torch.zeros(3, sizes[1]), torch.tensor([0, 0, 1]))
    except Exception as error:
        problem = f"{type(error).__name__}: {error}"
        raise KaartspelError(f"the network {blueprint.factory} failed: {problem}") from error
    if getattr(logits, "shape", None) != (3,):
        raise KaartspelError(f"the network {blueprint.factory} must return one logit for each move")
    return scorer


def _columns(places: list[int]) -> slice | list[int]:
    """A slice if possible, because that needs no copy."""
    return slice(len(places)) if places == list(range(len(places))) else places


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
