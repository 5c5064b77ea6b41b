"""The actor, and the critic that only training has."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kaartspel.agents.features.inputs import Inputs, move_rows
from kaartspel.agents.features.named import Choices
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.networks.actor import Actor, perceptron
from kaartspel.agents.networks.trained import Network
from kaartspel.train.config import PPO
from kaartspel.train.ppo.optimizer import FlatAdam


class Policy(nn.Module):
    """All that learns is a view of the one vector `flat`, which makes an update a few calls."""

    def __init__(self, actor: Actor, settings: PPO, device: torch.device) -> None:
        super().__init__()
        self.game, self.actor = actor.game, actor
        hidden = knowledge_of(actor.game).oracle.hidden.names or ()
        self.hidden = [f"hidden {name}" for name in hidden] if settings.critic_sees_hidden else []
        seen = len(self.inputs.position.computed)
        self.critic_places = [*self.inputs.position.places, *range(seen, seen + len(self.hidden))]
        sizes = [len(self.critic_places), *settings.critic_layers, 1]
        self.critic = perceptron(sizes, gain=0.1)
        self.device, self._is_bfloat16 = device, settings.precision == "bfloat16"
        self.is_compiled = (
            not (actor.blueprint.factory or self._is_bfloat16) and device.type == "cpu"
        )
        self.to(device)
        self.learned = {name: it for name, it in self.named_parameters() if it.requires_grad}
        self.flat = nn.utils.parameters_to_vector(self.learned.values()).detach()
        nn.utils.vector_to_parameters(self.flat, self.learned.values())
        self.optimizer = FlatAdam(self.flat)

    @property
    def inputs(self) -> Inputs:
        return self.actor.inputs

    def by_name(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of a vector that is laid out as `flat` is."""
        parts = flat.split([it.numel() for it in self.learned.values()])
        pairs = zip(self.learned.items(), parts, strict=True)
        return {name: part.view_as(weight) for (name, weight), part in pairs}

    def network(self) -> Network:
        """What plays a rollout."""
        return self.actor.for_play() if self.is_compiled else self

    def logits(self, choices: Choices) -> np.ndarray:
        with torch.no_grad():
            return self.score(choices.positions, choices.moves, choices.starts).cpu().numpy()

    def win_chances(self, positions: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.actor.win_logits(self.tensor(positions)).sigmoid().cpu().numpy()

    def score(self, positions: np.ndarray, moves: np.ndarray, starts: np.ndarray) -> Tensor:
        with self._precision():
            return self.actor(*map(self.tensor, (positions, moves, move_rows(starts))))

    def judge(self, rows: np.ndarray) -> Tensor:
        """From `for_critic`: a row of the critic's values, and one of the actor's win logits."""
        inputs = self.tensor(rows)
        with self._precision():
            values = self.critic(inputs[:, self.critic_places]).squeeze(1).float()
            return torch.stack([values, self.actor.win_logits(inputs)])

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _precision(self) -> Any:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self._is_bfloat16)
