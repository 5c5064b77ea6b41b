"""What training minimises: PPO's loss for the policy, and the critic's and the reader's."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from kaartspel.agents.networks.layers import log_softmax, sum_by_position
from kaartspel.train.ppo.buffer import Sample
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


@dataclass(frozen=True)
class Minibatch(Coefficients):
    """What a policy loss is given. The decisions' legal moves lie in one row, unpadded."""

    advantages: Tensor  #: By decision, normalised over the rollout.
    entropy: Tensor  #: By decision, of the policy as it is now.
    made: Tensor  #: By decision, the place among all moves of the one that was made.
    log_probs: Tensor  #: By move, under the policy as it is now.
    old_log_probs: Tensor  #: By move, under the policy that played.
    rows: Tensor  #: By move, the decision that it belongs to.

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


def total_loss(
    outputs: Outputs, sample: Sample, coefficients: Coefficients, policy_loss: PolicyLoss
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and figures for the log. Each is a sum over the decisions of `sample`."""
    advantages, weights, counts, picks, old_log_probs, returns, wins = (
        torch.from_numpy(it).to(outputs.logits.device) for it in sample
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
