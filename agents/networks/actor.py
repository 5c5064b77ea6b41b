"""An agent's whole network in torch: it scores moves, and estimates the chance of winning."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kaartspel.agents.blueprint import CHANCE_LAYERS, Blueprint
from kaartspel.agents.decisions import DecisionInputs, move_rows
from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.features.recipes import Recipe
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.checkpoint import Checkpoint
from kaartspel.agents.networks.compiled import CompiledNetwork
from kaartspel.agents.networks.layers import MoveScorer, one_thread, perceptron, seeded, settled
from kaartspel.agents.networks.trained import Network
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.engine.registry import game_spec


class Actor(nn.Module):
    """It is handed every column that its `inputs` compute, and reads those it was built on."""

    def __init__(self, game: str, blueprint: Blueprint, recipe: Recipe | None = None) -> None:
        super().__init__()
        self._inputs = Inputs(game, blueprint, recipe)
        self.game, self.blueprint = game, self._inputs.blueprint
        self.sample = game_spec(game).samples  # Whether its agent is meant to draw its moves.
        for name, shape in self._inputs.learned.items():
            self.register_parameter(name, nn.Parameter(torch.randn(shape) / 10))
        self.scorer = _scorer(self._inputs)
        self.chance = perceptron([len(self._inputs.position), *CHANCE_LAYERS, 1], gain=0.1)

    @property
    def inputs(self) -> Inputs:
        """The network's inputs, with the weights that they have learned so far."""
        weights = {it: self.get_parameter(it).numpy(force=True) for it in self._inputs.learned}
        return self._inputs.with_weights(weights)

    def forward(self, positions: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        """A logit for each move; `rows` says which position each move belongs to."""
        seen = self.select(positions), moves[:, self._inputs.move.places]
        return self.scorer(*seen, rows, **_history(self._inputs, positions)).float()

    def select(self, positions: Tensor) -> Tensor:
        return positions[:, self._inputs.position.places]

    def history(self, positions: Tensor) -> Tensor:
        """The last moves, which are the last columns."""
        return _last_moves(self._inputs, positions)

    def win_logits(self, positions: Tensor) -> Tensor:
        return self.chance(self.select(positions)).squeeze(1).float()

    def logits(self, choices: DecisionInputs) -> np.ndarray:
        inputs = choices.positions, choices.moves, move_rows(choices.starts)
        with torch.no_grad(), one_thread():
            return self(*map(self.tensor, inputs)).cpu().numpy()

    def win_chances(self, positions: np.ndarray) -> np.ndarray:
        with torch.no_grad(), one_thread():
            return self.win_logits(self.tensor(positions)).sigmoid().cpu().numpy()

    def for_play(self) -> Network:
        """Our own network as a compiled copy, which plays faster; a user's own as it is."""
        if self.blueprint.factory:
            return self
        weights = {name: it.cpu().numpy() for name, it in self.state_dict().items()}
        return CompiledNetwork(self._inputs, weights)

    def tensor(self, array: np.ndarray) -> Tensor:
        """`array` on this network's device."""
        return torch.from_numpy(array).to(next(self.chance.parameters()).device)


def stored_actor(stored: Checkpoint) -> Actor:
    if not stored.header.network.factory:
        stored.weights()
    elif not all(tensor.isfinite().all() for tensor in stored.tensors().values()):
        raise stored.damaged("it has weights that are not finite")
    try:
        with stored.building(), seeded(0):
            actor = Actor(stored.header.game, stored.header.network, stored.recipe)
        actor.load_state_dict(stored.tensors())
    except RuntimeError:
        raise stored.damaged("its weights do not fit its network") from None
    return actor


def _last_moves(inputs: Inputs, positions: Tensor) -> Tensor:
    columns = positions[:, positions.shape[1] - math.prod(inputs.history_shape) :]
    return columns.long().reshape(len(positions), *inputs.history_shape)


def _history(inputs: Inputs, positions: Tensor) -> dict[str, Tensor]:
    """The keyword for a network that asked for the last moves."""
    return {"history": _last_moves(inputs, positions)} if inputs.blueprint.history else {}


def _scorer(inputs: Inputs) -> nn.Module:
    blueprint, sizes = inputs.blueprint, (len(inputs.position), len(inputs.move))
    if not blueprint.factory:
        return MoveScorer(
            [sizes[0], *blueprint.position_layers], [sizes[1], *blueprint.move_layers]
        )
    factory = import_factory(blueprint.factory)
    with users_code(f"the network {blueprint.factory}"):
        scorer = settled(factory(*sizes))
        history = _history(inputs, torch.zeros(2, len(inputs.position.computed)))
        trial = torch.zeros(2, sizes[0]), torch.zeros(3, sizes[1]), torch.tensor([0, 0, 1])
        logits = scorer(*trial, **history)
    if getattr(logits, "shape", None) != (3,):
        raise KaartspelError(f"the network {blueprint.factory} must return one logit for each move")
    return scorer


def checkpoint_of(actor: Actor, **notes: Any) -> Checkpoint:
    return checkpoint.made_of(checkpoint.AGENT, actor, actor.state_dict(), notes)


def save_actor(path: Path, actor: Actor, **notes: Any) -> None:
    checkpoint.write(path, checkpoint.AGENT, actor, actor.state_dict(), notes)
