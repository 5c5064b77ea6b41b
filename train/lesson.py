"""PPO's loss on one thread's rollout."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kaartspel.train.advantages import OPEN
from kaartspel.train.config import PPO
from kaartspel.train.policy import Policy
from kaartspel.train.tables import Tables

WIN_LAMBDA = 0.95
_CHUNK = 2048  # Positions judged at once; more would fall out of the CPU's cache.


class Coefficients(NamedTuple):
    entropy: float
    clip_range: float


class Lesson:
    """A rollout with its advantages, ready to give gradients one minibatch at a time."""

    def __init__(self, tables: Tables, policy: Policy, settings: PPO) -> None:
        self.buffer, self.policy, self.settings = tables.buffer, policy, settings
        self.generator, size = tables.generator, tables.buffer.size
        values, chances = self._judge()
        advantages = tables.rewards.advantages(values, settings.gamma, settings.gae_lambda)
        self.values, self.returns = values, values + advantages
        self.results = (chances + tables.results.advantages(chances, 1.0, WIN_LAMBDA)).clip(0, 1)
        self.usable = np.flatnonzero(tables.rewards.following[:size] != OPEN)
        if len(self.usable) > 1:
            usable = advantages[self.usable]
            advantages = (advantages - usable.mean()) / (usable.std() + 1e-8)
        self.advantages = advantages

    def shuffle(self, minibatches: int) -> None:
        self._minibatches = np.array_split(self.generator.permutation(self.usable), minibatches)

    def gradient(self, minibatch: int, coefficients: Coefficients) -> tuple[Tensor, Tensor] | None:
        """The flat gradient of the loss, and the figures named in `FIGURES`."""
        decisions = self._minibatches[minibatch]
        if not len(decisions):
            return None
        surrogate, entropy, kl, clipped = self._policy_terms(decisions, coefficients.clip_range)
        value_loss, win_loss = self._value_terms(decisions)
        loss = surrogate - coefficients.entropy * entropy
        loss = loss + self.settings.vf_coef * value_loss + 0.1 * win_loss
        weights = [weight for weight in self.policy.parameters() if weight.requires_grad]
        gradients = torch.autograd.grad(loss, weights, materialize_grads=True)
        figures = torch.stack([loss, surrogate, value_loss, win_loss, entropy, kl, clipped])
        return torch.cat([gradient.reshape(-1) for gradient in gradients]), figures.detach()

    def _judge(self) -> tuple[np.ndarray, np.ndarray]:
        buffer = self.buffer
        values, chances = np.empty((2, buffer.size), np.float32)
        for first in range(0, buffer.size, _CHUNK):
            span = slice(first, min(first + _CHUNK, buffer.size))
            with torch.no_grad():
                value, win_logit = self.policy.judge(buffer.positions[span], buffer.hidden[span])
            values[span], chances[span] = value.cpu().numpy(), win_logit.sigmoid().cpu().numpy()
        return values, chances

    def _worth_learning(self, decisions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Keep decisions by the size of their advantage, weighted to leave the mean as it was."""
        advantages = self.advantages[decisions]
        if self.settings.keep == 1 or len(decisions) < 16:
            return decisions, np.full(len(decisions), 1 / len(decisions), np.float32)
        sizes = np.abs(advantages) + 0.2
        chances = np.minimum(self.settings.keep * sizes / sizes.mean(), 1)
        kept = self.generator.random(len(decisions)) < chances
        return decisions[kept], 1 / (chances[kept] * len(decisions))

    def _policy_terms(self, decisions: np.ndarray, clip_range: float) -> tuple[Tensor, ...]:
        decisions, weights = self._worth_learning(decisions)
        batch, tensor = self.buffer.gather(decisions), self.policy.tensor
        rows, shares, advantages = (
            tensor(batch.rows),
            tensor(weights),
            tensor(self.advantages[decisions]),
        )
        logits = self.policy.logits(batch.positions, batch.moves, batch.rows)
        log_probs = _log_softmax(logits, rows, len(decisions))
        change = log_probs[tensor(batch.picks)] - tensor(batch.log_probs)
        ratio = change.exp()
        bounded = ratio.clamp(1 - clip_range, 1 + clip_range)
        surrogate = -torch.minimum(ratio * advantages, bounded * advantages) @ shares
        entropy = -(log_probs.exp() * log_probs) @ shares[rows]
        with torch.no_grad():
            kl, clipped = (ratio - 1 - change) @ shares, (ratio != bounded).float() @ shares
        return surrogate, entropy, kl, clipped

    def _value_terms(self, decisions: np.ndarray) -> tuple[Tensor, Tensor]:
        buffer, tensor = self.buffer, self.policy.tensor
        values, win_logits = self.policy.judge(
            buffer.positions[decisions], buffer.hidden[decisions]
        )
        return (
            functional.mse_loss(values, tensor(self.returns[decisions])),
            functional.binary_cross_entropy_with_logits(
                win_logits, tensor(self.results[decisions])
            ),
        )


FIGURES = (
    "loss",
    "policy_gradient_loss",
    "value_loss",
    "win_chance_loss",
    "entropy",
    "approx_kl",
    "clip_fraction",
)


def _log_softmax(logits: Tensor, rows: Tensor, positions: int) -> Tensor:
    """Over the moves of each position."""
    tops = logits.new_zeros(positions)
    tops.scatter_reduce_(0, rows, logits.detach(), "amax", include_self=False)
    shifted = logits - tops.index_select(0, rows)
    totals = logits.new_zeros(positions).index_add(0, rows, shifted.exp())
    return shifted - totals.log().index_select(0, rows)
