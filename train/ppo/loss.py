"""PPO's loss, with its gradient at the networks' outputs, from where `backprop` carries it on."""

from typing import NamedTuple

import numpy as np

from kaartspel.envs.jit import entry
from kaartspel.train.ppo.advantages import Targets
from kaartspel.train.ppo.backprop import Backprop, pieces
from kaartspel.train.ppo.buffer import RolloutBuffer

FIGURES = (
    "loss",
    "policy_gradient_loss",
    "entropy",
    "approx_kl",
    "clip_fraction",
    "value_loss",
    "win_chance_loss",
)
LOSS, SURROGATE, ENTROPY, KL, CLIPPED, VALUE_LOSS, WIN_LOSS = range(len(FIGURES))
WIN_COEF = 0.1
FLOOR = 0.2  # Added to the size of each advantage, so that no decision's weight gets extreme.
FEWEST_SAMPLED = 16


class Coefficients(NamedTuple):
    clip_range: float
    ent_coef: float
    vf_coef: float
    keep: float


def add_gradient(
    backprop: Backprop,
    buffer: RolloutBuffer,
    targets: Targets,
    decisions: np.ndarray,
    weight: float,
    coefficients: Coefficients,
    generator: np.random.Generator,
) -> np.ndarray:
    """Add the gradient of the loss on `decisions`, each of which counts for `weight`.

    Gives their share of each of the `FIGURES`.
    """
    clip_range, ent_coef, vf_coef, keep = coefficients
    figures, uniforms = np.zeros(len(FIGURES)), generator.random(len(decisions))
    kept, weights = sample_by_advantage(decisions, targets.advantages, keep, weight, uniforms)
    for piece in pieces(len(kept)):
        batch, advantages = buffer.for_actor(kept[piece]), targets.advantages[kept[piece]]
        logits, backward = backprop.logits(batch)
        made = batch.starts, batch.picks, batch.log_probs, advantages, weights[piece]
        backward(policy_loss(logits, *made, clip_range, ent_coef, figures))
    for piece in pieces(len(decisions)):
        some = decisions[piece]
        outputs, backward = backprop.values(buffer.for_critic(some))
        wanted = targets.returns[some], targets.wins[some]
        backward(value_loss(outputs, *wanted, weight, vf_coef, figures))
    return figures


@entry
def sample_by_advantage(
    decisions: np.ndarray, advantages: np.ndarray, keep: float, weight: float, uniforms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Keep decisions by the size of their advantage, weighted so that sums stay unbiased."""
    mean_size = 0.0
    for decision in decisions:
        mean_size += (abs(advantages[decision]) + FLOOR) / len(decisions)
    kept, weights, count = np.empty_like(decisions), np.empty(len(decisions)), 0
    for i, decision in enumerate(decisions):
        probability = min(keep * (abs(advantages[decision]) + FLOOR) / mean_size, 1.0)
        if keep == 1 or len(decisions) < FEWEST_SAMPLED:
            probability = 1.0
        if uniforms[i] < probability:
            kept[count], weights[count] = decision, weight / probability
            count += 1
    return kept[:count], weights[:count]


@entry
def policy_loss(
    logits: np.ndarray,
    starts: np.ndarray,
    picks: np.ndarray,
    old_log_probs: np.ndarray,
    advantages: np.ndarray,
    weights: np.ndarray,
    clip_range: float,
    ent_coef: float,
    figures: np.ndarray,
) -> np.ndarray:
    """The clipped surrogate less the entropy bonus: adds to `figures`, and gives the gradient."""
    gradient, probs = np.empty_like(logits), np.empty_like(logits)
    for i, weight in enumerate(weights):
        moves, top, total, entropy = range(starts[i], starts[i + 1]), logits[starts[i]], 0.0, 0.0
        for move in moves:
            top = max(top, logits[move])
        for move in moves:
            probs[move] = np.exp(logits[move] - top)
            total += probs[move]
        shift = top + np.log(total)  # A logit less this is a log-probability.
        for move in moves:
            probs[move] /= total
            entropy -= probs[move] * (logits[move] - shift)

        log_ratio = logits[picks[i]] - shift - old_log_probs[i]
        ratio = np.exp(log_ratio)
        clipped = min(max(ratio, 1 - clip_range), 1 + clip_range)
        surrogate = -min(ratio * advantages[i], clipped * advantages[i])
        figures[LOSS] += weight * (surrogate - ent_coef * entropy)
        figures[SURROGATE] += weight * surrogate
        figures[ENTROPY] += weight * entropy
        figures[KL] += weight * (ratio - 1 - log_ratio)
        figures[CLIPPED] += weight * (ratio != clipped)

        pull = 0.0 if clipped * advantages[i] < ratio * advantages[i] else ratio * advantages[i]
        for move in moves:
            spread = ent_coef * (logits[move] - shift + entropy)
            gradient[move] = weight * probs[move] * (pull + spread)
        gradient[picks[i]] -= weight * pull
    return gradient


@entry
def value_loss(
    outputs: np.ndarray,
    returns: np.ndarray,
    wins: np.ndarray,
    weight: float,
    vf_coef: float,
    figures: np.ndarray,
) -> np.ndarray:
    """As `policy_loss`: the values' squared error, and the cross-entropy of the win logits."""
    gradient = np.empty_like(outputs)
    for i in range(len(returns)):
        error, logit = outputs[0, i] - returns[i], outputs[1, i]
        cross_entropy = max(logit, 0) + np.log1p(np.exp(-abs(logit))) - wins[i] * logit
        figures[LOSS] += weight * (vf_coef * error**2 + WIN_COEF * cross_entropy)
        figures[VALUE_LOSS] += weight * error**2
        figures[WIN_LOSS] += weight * cross_entropy
        gradient[0, i] = weight * vf_coef * 2 * error
        gradient[1, i] = weight * WIN_COEF * (1 / (1 + np.exp(-logit)) - wins[i])
    return gradient
