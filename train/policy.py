"""The actor, and the critic that only training has."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kaartspel.agents.features import width
from kaartspel.agents.games import GAME_AGENTS
from kaartspel.agents.network import Actor, perceptron
from kaartspel.train.config import PPO


class Policy(nn.Module):
    def __init__(self, actor: Actor, settings: PPO, device: torch.device) -> None:
        super().__init__()
        inputs = len(actor.blueprint.position_features) + width(
            GAME_AGENTS[actor.game].oracle.hidden
        )
        self.actor, self.critic = actor, perceptron([inputs, *settings.critic_layers, 1], gain=0.1)
        self.device, self._is_bfloat16 = device, settings.precision == "bfloat16"
        self.to(device)
        self.optimizer = torch.optim.Adam(
            self.parameters(), eps=1e-5, betas=(0.9, 0.99), fused=True
        )

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def logits(self, positions: np.ndarray, moves: np.ndarray, rows: np.ndarray) -> Tensor:
        with self._precision():
            return self.actor(self.tensor(positions), self.tensor(moves), self.tensor(rows))

    def judge(self, positions: np.ndarray, hidden: np.ndarray) -> tuple[Tensor, Tensor]:
        """The critic's values, and the actor's logits of winning the match."""
        seen = self.tensor(positions)
        with self._precision():
            values = self.critic(torch.cat([self.actor.select(seen), self.tensor(hidden)], dim=1))
            return values.squeeze(1).float(), self.actor.win_logits(seen)

    def _precision(self) -> Any:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_bfloat16)
