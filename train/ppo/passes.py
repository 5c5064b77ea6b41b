"""The passes through all networks, forward and back: in torch, or compiled for our own networks.

The loss lies between the two passes. It is computed once for a whole minibatch, and each thread
makes the passes for its own share.
"""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
import torch
from torch import Tensor, nn

from kaartspel.agents.features.inputs import READER
from kaartspel.agents.features.named import move_rows
from kaartspel.agents.networks.layers import MoveScorer
from kaartspel.agents.networks.perceptron import Layer, Perceptron, Summaries
from kaartspel.envs.jit import entry
from kaartspel.train.ppo.buffer import Seen
from kaartspel.train.ppo.policy import Policy


class Outputs(NamedTuple):
    """What the networks make of some decisions."""

    logits: Tensor  # For each legal move.
    values: Tensor  # For each decision, and so are these:
    win_logits: Tensor
    log_odds: Tensor  # For each hand of each lineup, if there is a reader.


# It takes the gradient of the loss at each output, and gives that of `policy.flat`.
Backward = Callable[[Sequence[Tensor]], Tensor]


class TorchPasses:
    """For any network, device and precision."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def refresh(self) -> None:
        """Call this when the weights have changed."""

    def judge(self, critic_inputs: np.ndarray) -> tuple[Tensor, Tensor]:
        """The critic's values and the actor's win logits."""
        policy, inputs = self.policy, self._tensor(critic_inputs)
        with self._precision():
            values = policy.critic(inputs[:, policy.critic_places])
            return values.flatten().float(), policy.actor.win_logits(inputs)

    def forward(self, seen: Seen) -> tuple[Outputs, Backward]:
        policy, lineups = self.policy, self._tensor(seen.lineups).int()
        with self._precision():
            arrays = seen.positions, seen.moves, move_rows(seen.starts)
            logits = policy.actor(*map(self._tensor, arrays))
        log_odds = torch.zeros(lineups.shape[:2], device=policy.device)
        if len(lineups):
            weights = policy.actor.get_parameter(READER)
            hidden = nn.functional.embedding_bag(lineups.flatten(0, 1), weights, mode="sum")
            log_odds = (hidden.relu() @ weights[-1]).view_as(log_odds)
        outputs = Outputs(logits, *self.judge(seen.critic_inputs), log_odds)

        def backward(deltas: Sequence[Tensor]) -> Tensor:
            # This leaves `.grad` alone, because threads compute their gradients at once.
            pairs = zip(outputs, deltas, strict=True)
            total = torch.stack([(output * delta).sum() for output, delta in pairs]).sum()
            parts = torch.autograd.grad(total, [*policy.learned.values()], materialize_grads=True)
            return torch.cat([part.reshape(-1) for part in parts])

        return outputs, backward

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.policy.device)

    def _precision(self) -> torch.autocast:
        is_low = self.policy.settings.precision == "bfloat16"
        return torch.autocast(self.policy.device.type, torch.bfloat16, enabled=is_low)


class CompiledPasses:
    """The same for our own networks, as kernels. They are faster, and release the GIL."""

    def __init__(self, policy: Policy) -> None:
        scorer, inputs = cast(MoveScorer, policy.actor.scorer), policy.inputs
        first = scorer.move.weight
        self._reader = getattr(policy.actor, READER, torch.empty(0, 0)).numpy(force=True)
        # In the order of `policy.flat`. A move's first layer has a summary in place of a bias.
        self._layers = [
            _layers(scorer.summary),
            [(first.numpy(force=True), np.zeros(first.shape[1])), *_layers(scorer.score)],
            _layers(policy.actor.chance),
            _layers(policy.critic),
        ]
        position, move = inputs.position.places, inputs.move.places
        columns = position, move, position, policy.critic_places
        self._perceptrons = list(map(Perceptron, self._layers, columns))

    def refresh(self) -> None:
        for perceptron, layers in zip(self._perceptrons, self._layers, strict=True):
            perceptron.load(layers)

    def judge(self, critic_inputs: np.ndarray) -> tuple[Tensor, Tensor]:
        win_logits, values = (it.forward(critic_inputs).ravel() for it in self._perceptrons[2:])
        return torch.from_numpy(values), torch.from_numpy(win_logits)

    def forward(self, seen: Seen) -> tuple[Outputs, Backward]:
        summary, score, chance, critic = self._perceptrons
        summaries, to_summary = summary.traced(seen.positions)
        logits, to_score = score.traced(seen.moves, Summaries(summaries, seen.starts))
        win_logits, to_chance = chance.traced(seen.critic_inputs)
        values, to_critic = critic.traced(seen.critic_inputs)
        hidden, log_odds = _read(self._reader, seen.lineups)

        def backward(deltas: Sequence[Tensor]) -> Tensor:
            at = Outputs(*(it.contiguous() for it in deltas))
            ((first, _), *later), at_summaries = to_score(at.logits.numpy())
            reader = _read_back(self._reader, seen.lineups, hidden, at.log_odds.numpy())
            later += to_chance(at.win_logits.numpy())[0] + to_critic(at.values.numpy())[0]
            parts = reader, *chain(*to_summary(at_summaries)[0]), first, *chain(*later)
            return torch.from_numpy(np.concatenate(parts, None))

        arrays = logits.ravel(), values.ravel(), win_logits.ravel(), log_odds
        return Outputs(*map(torch.from_numpy, arrays)), backward


Passes = TorchPasses | CompiledPasses


def passes_for(policy: Policy) -> Passes:
    is_ours = not policy.actor.blueprint.factory and not policy.settings.critic_factory
    is_plain = policy.device.type == "cpu" and policy.settings.precision == "float32"
    return CompiledPasses(policy) if is_ours and is_plain else TorchPasses(policy)


def _layers(module: nn.Module) -> list[Layer]:
    """Views of the weights, which follow the optimizer's steps."""
    arrays = [it.numpy(force=True) for it in module.parameters()]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


@entry
def _read(weights: np.ndarray, lineups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A `Reader`'s hidden layer for each hand of the `lineups`, and the hand's log-odds."""
    hidden = np.zeros((*lineups.shape[:2], weights.shape[1]), np.float32)
    log_odds = np.zeros(lineups.shape[:2], np.float32)
    for i, hand in np.ndindex(log_odds.shape):
        units, total = hidden[i, hand], np.float32(0)
        for clue in lineups[i, hand]:
            for unit in range(len(units)):
                units[unit] += weights[clue, unit]
        for unit in range(len(units)):
            total += max(units[unit], np.float32(0)) * weights[-1, unit]
        log_odds[i, hand] = total
    return hidden, log_odds


@entry
def _read_back(
    weights: np.ndarray, lineups: np.ndarray, hidden: np.ndarray, deltas: np.ndarray
) -> np.ndarray:
    """The gradient of a `Reader`'s weights, from that of its log-odds."""
    gradient, back = np.zeros_like(weights), np.empty(weights.shape[1], np.float32)
    for i, hand in np.ndindex(deltas.shape):
        for unit in range(len(back)):
            passed = deltas[i, hand] * np.float32(hidden[i, hand, unit] > 0)
            gradient[-1, unit] += passed * hidden[i, hand, unit]
            back[unit] = passed * weights[-1, unit]
        for clue in lineups[i, hand]:
            for unit in range(len(back)):
                gradient[clue, unit] += back[unit]
    return gradient
