"""What training minimises: PPO's loss for the policy, and the critic's and the reader's."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from kaartspel.agents.features.inputs import READER
from kaartspel.agents.networks.layers import log_softmax, sum_by_position
from kaartspel.train.ppo.buffer import Sample
from kaartspel.train.ppo.compiled import sum_of_rows
from kaartspel.train.ppo.policy import Policy

WIN_COEF = 0.1  # The weight of the agent's own estimate of its chance of winning.
READ_COEF = 0.5  # The weight of the reader's loss.


@dataclass(frozen=True)
class Coefficients:
    """The config's numbers, with its schedules at this point of the budget."""

    clip_range: float
    ent_coef: float
    vf_coef: float
    progress: float  # The share of the budget that is spent, from 0 to 1.


@dataclass(frozen=True)
class Minibatch(Coefficients):
    """What a policy loss is given. The decisions' legal moves lie in one row, unpadded."""

    advantages: Tensor  # By decision, normalised over the rollout.
    entropy: Tensor  # By decision, of the policy as it is now.
    made: Tensor  # By decision, the place among all moves of the one that was made.
    log_probs: Tensor  # By move, under the policy as it is now,
    old_log_probs: Tensor  # and as it was when they were played.
    rows: Tensor  # By move, the decision that it belongs to.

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
    policy: Policy, sample: Sample, coefficients: Coefficients, policy_loss: PolicyLoss
) -> tuple[Tensor, dict[str, Tensor]]:
    """The loss, and figures for the log. Each is a sum over the decisions of `sample`."""
    # The policy learns from only some of the decisions, whose `weights` make up for the rest.
    log_probs = log_softmax(policy.logits(sample.positions, sample.moves, sample.rows), sample.rows)
    batch = Minibatch(
        **vars(coefficients),
        advantages=sample.advantages,
        entropy=sum_by_position(-log_probs.exp() * log_probs, sample.rows),
        made=sample.made,
        log_probs=log_probs,
        old_log_probs=sample.log_probs,
        rows=sample.rows,
    )
    actor_loss = policy_loss(batch) @ sample.weights

    # The critic, and the agent's estimate of its chance of winning, learn from all of them.
    values, win_logits = policy.judge(sample.critic_inputs)
    value_loss = functional.mse_loss(values, sample.returns, reduction="sum")
    win_loss = functional.binary_cross_entropy_with_logits(win_logits, sample.wins, reduction="sum")

    loss = actor_loss + coefficients.vf_coef * value_loss + WIN_COEF * win_loss
    figures = {"value_loss": value_loss, "win_chance_loss": win_loss}
    if len(sample.lineups):
        reading = reading_loss(policy.actor.get_parameter(READER), sample.lineups)
        loss = loss + READ_COEF * reading.sum()
        figures["reading_loss"] = reading.mean() * len(values)
    return loss, {"loss": loss, **figures, **_policy_figures(batch, actor_loss, sample.weights)}


def reading_loss(weights: Tensor, lineups: Tensor) -> Tensor:
    """For each lineup of hands, the cross-entropy of picking the first, which is the true one."""
    hidden = sum_of_rows(weights, lineups.flatten(0, 1))
    log_odds = (hidden.relu() @ weights[-1]).view(len(lineups), -1)
    return -log_odds.log_softmax(1)[:, 0]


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
