"""A torch network over `MoveFeatures`, for the algorithms of any library."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor, nn

from kaartspel.agents.encoders import MoveFeatures, MoveRows
from kaartspel.agents.networks.layers import MoveScorer, perceptron
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.encoders import Table

ILLEGAL = -1e8  # The logit of an illegal action, as in sb3-contrib.
# How the names of weights start in models that release 0.2.0 stored, and how they start now.
_RENAMED = {"summary.": "scorer.summary.0.", "move.": "scorer.move.", "scorer.1.": "scorer.score."}


class MoveNetwork(nn.Module):
    """The torch module inside `MovePolicy`, for the algorithms of any library.

    Args:
        space: The observation space of an environment with `MoveFeatures` or `MoveCards`, or the
            encoder's own.
        pi: The hidden layers of the scorer, which all moves share.
        vf: The hidden layers of the critic.
        activation: What comes between the layers.
    """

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
        self.scorer = MoveScorer([position], [move, *pi], activation)
        self.critic = perceptron([position, *vf, 1], 0.1, activation)
        self.register_load_state_dict_pre_hook(_rename_weights)

    def forward(self, observations: Any, masks: Any) -> Tensor:
        """A logit for each action, from encoded `observations` and their `masks`."""
        where, scores = self.scores(observations, masks)
        logits = scores.new_full((len(where.starts) - 1, self.table.spec.actions), ILLEGAL)
        logits[where.positions, where.actions] = scores
        return logits.reshape(*observations.shape[:-1], -1)

    def value(self, observations: Any) -> Tensor:
        """The critic's value for each of the encoded `observations`."""
        return self.critic(self._split(observations)[0]).reshape(*observations.shape[:-1], 1)

    def scores(self, observations: Any, masks: Any) -> tuple[MoveRows, Tensor]:
        """A logit for each legal move. Moves that share a row divide its weight."""
        masks = masks.cpu().numpy() if isinstance(masks, Tensor) else np.asarray(masks)
        where = self.encoder.locate(self.table, masks.reshape(-1, masks.shape[-1]) != 0)
        positions, moves = self._split(observations)
        owners, rows, sharing = (torch.as_tensor(it, device=moves.device) for it in where[2:])
        return where, self.scorer(positions, moves[owners, rows], owners) - sharing.log()

    def _split(self, observations: Any) -> tuple[Tensor, Tensor]:
        device = self.scorer.move.weight.device
        encoded = torch.as_tensor(observations, dtype=torch.float32, device=device)
        return self.encoder.split(self.table, encoded.reshape(-1, encoded.shape[-1]))


def _rename_weights(network: nn.Module, weights: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for old, new in _RENAMED.items():
        for name in [it for it in weights if it.startswith(prefix + old)]:
            weights[prefix + new + name.removeprefix(prefix + old)] = weights.pop(name)


def _move_features(space: spaces.Space) -> tuple[MoveFeatures, Table]:
    encoder, table = getattr(space, "encoding", (None, None))
    if not isinstance(encoder, MoveFeatures) or table is None:
        raise KaartspelError(
            "this network needs an environment with encoder=MoveFeatures() or MoveCards()"
        )
    return encoder, table
