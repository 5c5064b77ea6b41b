"""A policy for `MaskablePPO` that scores each legal move."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.torch_layers import FlattenExtractor
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor

from kaartspel.agents.move_network import MoveNetwork
from kaartspel.agents.networks.layers import log_softmax, sum_by_position
from kaartspel.agents.networks.sb3_agent import SB3Agent
from kaartspel.agents.picking import pick_best, pick_sampled
from kaartspel.common.errors import KaartspelError

__all__ = ["MovePolicy", "SB3Agent"]


class MovePolicy(MaskableActorCriticPolicy):
    """A policy for `MaskablePPO` that scores each legal move with one shared network.

    It needs an environment with the encoder `MoveFeatures` or `MoveCards`. In `policy_kwargs`,
    `net_arch` is `{"pi": [64, 32], "vf": [64, 32]}` by default, and may be one list for both.
    """

    def __init__(
        self,
        observation_space: spaces.Space,
        action_space: spaces.Space,
        lr_schedule: Schedule,
        **keywords: Any,
    ) -> None:
        if keywords.get("features_extractor_class", FlattenExtractor) is not FlattenExtractor:
            raise KaartspelError("MovePolicy reads the features itself, and takes no extractor")
        keywords.setdefault("activation_fn", torch.nn.ReLU)
        keywords.setdefault("net_arch", {})
        super().__init__(observation_space, action_space, lr_schedule, **keywords)

    def _build(self, lr_schedule: Schedule) -> None:
        sizes = self.net_arch
        if isinstance(sizes, Sequence):
            sizes = {"pi": sizes, "vf": sizes}
        self.network = MoveNetwork(self.observation_space, activation=self.activation_fn, **sizes)
        options = {"lr": lr_schedule(1), **self.optimizer_kwargs}
        self.optimizer = self.optimizer_class(self.parameters(), **options)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: np.ndarray | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        where, log_probs = self._log_probs(obs, action_masks)
        logits = log_probs.detach().cpu().numpy()
        if deterministic:
            picks = pick_best(logits, where.starts)
        else:  # From torch's generator, as SB3's own policies do, so that its `seed` holds.
            uniforms = torch.rand(len(obs), dtype=torch.float64).numpy()
            picks, _ = pick_sampled(logits, where.starts, uniforms)
        actions = torch.as_tensor(where.actions[picks], device=obs.device)
        return actions, self.network.value(obs), log_probs[picks]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        where, log_probs = self._log_probs(obs, action_masks)
        taken = np.flatnonzero(where.actions == actions.cpu().numpy()[where.positions])
        if len(taken) < len(obs):
            raise KaartspelError("MovePolicy was asked about an action that its mask forbids")
        positions = torch.as_tensor(where.positions, device=obs.device)
        entropy = sum_by_position(-log_probs.exp() * log_probs, positions)
        return self.network.value(obs), log_probs[taken], entropy

    def get_distribution(
        self, obs: Any, action_masks: np.ndarray | None = None
    ) -> MaskableCategoricalDistribution:
        logits = self.network(obs, _given(action_masks))
        return MaskableCategoricalDistribution(logits.shape[1]).proba_distribution(logits)

    def predict_values(self, obs: Any) -> Tensor:
        return self.network.value(obs)

    def _log_probs(self, obs: Tensor, masks: Any) -> tuple[Any, Tensor]:
        """Of the legal moves alone: a softmax over all actions would be most of the work."""
        where, scores = self.network.scores(obs, _given(masks))
        positions = torch.as_tensor(where.positions, device=obs.device)
        return where, log_softmax(scores, positions)


def _given(masks: Any) -> Any:
    if masks is None:
        raise KaartspelError("MovePolicy needs action_masks, such as info['action_mask']")
    return masks
