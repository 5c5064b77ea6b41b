"""A torch network over `MoveFeatures`, for the algorithms of any library."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from kaartspel.agents.encoders import MoveFeatures, MoveRows
from kaartspel.agents.networks.actor import Dense
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.encoders import Table

ILLEGAL = -1e8  # The logit of an illegal action, as in sb3-contrib.


class MoveNetwork(nn.Module):
    """One scorer with the layers `pi`, shared by all moves, and a critic with the layers `vf`."""

    def __init__(
        self,
        space: spaces.Space,
        pi: Sequence[int] = (64, 32),
        vf: Sequence[int] = (64, 32),
        activation: type[nn.Module] = nn.ReLU,
    ) -> None:
        super().__init__()
        self.encoder, self.table = _move_features(space)
        if not pi:
            raise KaartspelError("the scorer needs at least one layer in pi")
        position, move = map(len, self.encoder.names(self.table))
        # The position is added to each move's first layer, so that it is computed only once.
        self.summary, self.move = Dense(position, pi[0], 0.7), Dense(move, pi[0], bias=False)
        self.scorer = nn.Sequential(activation(), _layers([*pi, 1], activation, gain=0.05))
        self.critic = _layers([position, *vf, 1], activation, gain=0.1)

    def forward(self, observations: Any, masks: Any) -> Tensor:
        """A logit for each action, after any leading dimensions."""
        where, scores = self.scores(observations, masks)
        logits = scores.new_full((len(where.starts) - 1, self.table.spec.actions), ILLEGAL)
        logits[where.positions, where.actions] = scores
        return logits.reshape(*observations.shape[:-1], -1)

    def value(self, observations: Any) -> Tensor:
        return self.critic(self._split(observations)[0]).reshape(*observations.shape[:-1], 1)

    def scores(self, observations: Any, masks: Any) -> tuple[MoveRows, Tensor]:
        """A logit for each legal move. Moves that share a row divide its weight."""
        masks = masks.cpu().numpy() if isinstance(masks, Tensor) else np.asarray(masks)
        where = self.encoder.locate(self.table, masks.reshape(-1, masks.shape[-1]) != 0)
        positions, moves = self._split(observations)
        owners, rows, sharing = (torch.as_tensor(it, device=moves.device) for it in where[2:])
        hidden = self.move(moves[owners, rows]) + self.summary(positions).index_select(0, owners)
        return where, self.scorer(hidden).squeeze(1) - sharing.log()

    def _split(self, observations: Any) -> tuple[Tensor, Tensor]:
        encoded = torch.as_tensor(observations, dtype=torch.float32, device=self.move.weight.device)
        return self.encoder.split(self.table, encoded.reshape(-1, encoded.shape[-1]))


def _layers(sizes: Sequence[int], activation: type[nn.Module], gain: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for inputs, outputs in itertools.pairwise(sizes[:-1]):
        layers += [Dense(inputs, outputs), activation()]
    return nn.Sequential(*layers, Dense(sizes[-2], sizes[-1], gain))


def _move_features(space: spaces.Space) -> tuple[MoveFeatures, Table]:
    encoder, table = getattr(space, "encoding", (None, None))
    if not isinstance(encoder, MoveFeatures) or table is None:
        raise KaartspelError("this network needs an environment with encoder=MoveFeatures()")
    return encoder, table
