"""What training minimises: PPO's loss for the policy, and the critic's and the reader's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import check_gradient, log_softmax, sum_by_position
from kaartspel.common.errors import KaartspelError
from kaartspel.train.ppo.buffer import LossInputs, NetworkInputs
from kaartspel.train.ppo.passes import Outputs

WIN_COEF = 0.1  # The weight of the agent's own estimate of its chance of winning.
READ_COEF = 0.5  # The weight of the reader's loss.


@dataclass(frozen=True)
class Coefficients:
    """The config's numbers, with its schedules at this point of the budget."""

    clip_range: float  #: The value of `ppo.clip_range` now.
    ent_coef: float  #: The value of `ppo.ent_coef` now.
    vf_coef: float
    progress: float  #: The share of the budget that is spent, from 0 to 1.


class Decisions(NamedTuple):
    """All that is known of a minibatch."""

    by_thread: Sequence[NetworkInputs]
    for_loss: LossInputs
    average: Actor  # The running average of the policy, on the CPU.

    def joined(self, name: str) -> Tensor:
        return torch.from_numpy(np.concatenate([getattr(it, name) for it in self.by_thread]))


@dataclass(frozen=True)
class Minibatch(Coefficients):
    """What a policy loss is given. The decisions' legal moves lie in one row, unpadded."""

    advantages: Tensor  #: By decision, normalised over the rollout.
    entropy: Tensor  #: By decision, of the policy as it is now.
    made: Tensor  #: By decision, the place among all moves of the one that was made.
    log_probs: Tensor  #: By move, under the policy as it is now.
    old_log_probs: Tensor  #: By move, under the policy that played.
    rows: Tensor  #: By move, the decision that it belongs to.
    _all: Decisions = field(repr=False)

    @cached_property
    def positions(self) -> Tensor:
        """By decision, the inputs that the network gets. A property costs nothing until used."""
        return self._all.average.select(self._all.joined("positions")).to(self.rows.device)

    @cached_property
    def moves(self) -> Tensor:
        """By move, the inputs that the network gets."""
        places = self._all.average.inputs.move.places
        return self._all.joined("moves")[:, places].to(self.rows.device)

    @cached_property
    def history(self) -> Tensor:
        """By decision, the last `network.history` moves."""
        return self._all.average.history(self._all.joined("positions")).to(self.rows.device)

    @cached_property
    def returns(self) -> Tensor:
        """By decision, the critic's target."""
        known = self._all.for_loss
        return torch.from_numpy(known.returns[known.is_kept]).to(self.rows.device)

    @cached_property
    def average_log_probs(self) -> Tensor:
        """By move, under the running average of the policy, which `ppo.averaging` sets."""
        with torch.no_grad():
            logits = self._all.average(
                *map(self._all.joined, ("positions", "moves")), self.rows.cpu()
            )
        return log_softmax(logits.to(self.rows.device), self.rows)

    @property
    def log_ratio(self) -> Tensor:
        """By decision, the log of how much likelier the move that was made has become."""
        return (self.log_probs - self.old_log_probs).index_select(0, self.made)

    def total(self, by_move: Tensor) -> Tensor:
        """By decision, the sum of `by_move` over its legal moves."""
        return sum_by_position(by_move, self.rows)


PolicyLoss = Callable[[Minibatch], Tensor]


def ppo_loss(batch: Minibatch) -> Tensor:
    """PPO's clipped surrogate less the entropy bonus, for each decision of `batch`."""
    ratio = batch.log_ratio.exp()
    clipped = ratio.clamp(1 - batch.clip_range, 1 + batch.clip_range)
    surrogate = torch.min(ratio * batch.advantages, clipped * batch.advantages)
    return -surrogate - batch.ent_coef * batch.entropy


def named_loss(name: str) -> PolicyLoss:
    """The user's function of that name, checked so that a mistake in it is named, or else ours."""
    if not name:
        return ppo_loss
    own = import_factory(name)

    def checked(batch: Minibatch) -> Tensor:
        with users_code(name):
            losses = own(batch)
        if not isinstance(losses, Tensor) or losses.shape != batch.advantages.shape:
            raise KaartspelError(f"{name} must give a tensor with one loss for each decision")
        check_gradient(losses, name)
        return losses.float()

    return checked


def total_loss(
    outputs: Outputs, decisions: Decisions, coefficients: Coefficients, policy_loss: PolicyLoss
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and figures for the log. Each is a sum over the `decisions`."""
    advantages, weights, counts, picks, old_log_probs, returns, wins, _ = (
        torch.from_numpy(it).to(outputs.logits.device) for it in decisions.for_loss
    )
    # The policy learns from only some of the decisions, whose `weights` make up for the rest.
    rows = torch.repeat_interleave(counts)
    log_probs = log_softmax(outputs.logits, rows)
    batch = Minibatch(
        **vars(coefficients),
        advantages=advantages,
        entropy=-sum_by_position(log_probs.exp() * log_probs, rows),
        made=counts.cumsum(0) - counts + picks,
        log_probs=log_probs,
        old_log_probs=old_log_probs,
        rows=rows,
        _all=decisions,
    )
    actor_loss = policy_loss(batch) @ weights

    # The critic, and the agent's estimate of its chance of winning, learn from all of them.
    value_loss = functional.mse_loss(outputs.values, returns, reduction="sum")
    win_loss = functional.binary_cross_entropy_with_logits(
        outputs.win_logits, wins, reduction="sum"
    )

    loss = actor_loss + coefficients.vf_coef * value_loss + WIN_COEF * win_loss
    figures = {"value_loss": value_loss, "win_chance_loss": win_loss}
    if len(outputs.log_odds):  # A reader has to pick the true hand, which is a lineup's first.
        reading = -outputs.log_odds.log_softmax(1)[:, 0]
        loss = loss + READ_COEF * reading.sum()
        figures["reading_loss"] = reading.mean() * len(returns)
    return loss, {"loss": loss, **figures, **_policy_figures(batch, actor_loss, weights)}


@torch.no_grad()
def _policy_figures(batch: Minibatch, actor_loss: Tensor, weights: Tensor) -> dict[str, Tensor]:
    log_ratio, entropy = batch.log_ratio, batch.entropy @ weights
    change = log_ratio.expm1()
    return {
        "policy_gradient_loss": actor_loss + batch.ent_coef * entropy,
        "entropy": entropy,
        "approx_kl": (change - log_ratio) @ weights,
        "clip_fraction": (change.abs() > batch.clip_range).float() @ weights,
    }
