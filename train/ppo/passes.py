"""The passes through all networks, forward and back. `passes_for` is the one door to them.

The loss lies between the two passes. It is computed once for a whole minibatch, and each thread
makes the passes for its own share.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from kaartspel.agents.decisions import move_rows
from kaartspel.agents.features.inputs import READER
from kaartspel.agents.networks.compiled import CompiledNetwork, NamedPerceptron
from kaartspel.agents.networks.layers import check_gradient
from kaartspel.agents.networks.reading import read, read_back
from kaartspel.agents.networks.trained import Network
from kaartspel.train.ppo.buffer import NetworkInputs
from kaartspel.train.ppo.policy import Policy


class Outputs(NamedTuple):
    """What the networks make of some decisions, or the gradient of the loss at each of those."""

    logits: Tensor  # For each legal move.
    values: Tensor  # For each decision, and so are these:
    win_logits: Tensor
    log_odds: Tensor  # For each hand of each lineup, if there is a reader.


# The first three outputs, and what carries a gradient back from them to the weights by name.
Traced = tuple[tuple[Tensor, ...], Callable[[Outputs], Mapping[str, Any]]]


class Passes:
    """In torch, for any network, device and precision."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.network: Network = policy.actor  # What plays the rollouts.

    def refresh(self) -> None:
        """Call this when the weights have changed."""

    def judge(self, critic_inputs: np.ndarray) -> tuple[Tensor, Tensor]:
        """The critic's values and the actor's win logits."""
        policy, inputs = self.policy, self._tensor(critic_inputs)
        with self._precision():
            values = policy.critic(inputs[:, policy.critic_places])
            return values.flatten().float(), policy.actor.win_logits(inputs)

    def forward(self, inputs: NetworkInputs) -> tuple[Outputs, Callable[[Outputs], Tensor]]:
        """The outputs, and a function from the gradient at those to that of `policy.flat`."""
        outputs, to_weights = self._traced(inputs)
        # A reader is always compiled, since not every device has torch's `embedding_bag`.
        reader = getattr(self.policy.actor, READER, torch.empty(0, 0)).numpy(force=True)
        hidden, log_odds = read(reader, inputs.lineups)

        def backward(deltas: Outputs) -> Tensor:
            at_reader = read_back(reader, inputs.lineups, hidden, deltas.log_odds.numpy(force=True))
            named = {**to_weights(deltas), f"actor.{READER}": at_reader}
            return torch.cat([self._tensor(named[it]).reshape(-1) for it in self.policy.learned])

        return Outputs(*outputs, log_odds=self._tensor(log_odds)), backward  # type: ignore[misc]

    def _traced(self, inputs: NetworkInputs) -> Traced:
        policy, arrays = self.policy, (inputs.positions, inputs.moves, move_rows(inputs.starts))
        with self._precision():
            logits = policy.actor(*map(self._tensor, arrays))
        outputs, learned = (logits, *self.judge(inputs.critic_inputs)), policy.learned
        check_gradient(logits, f"the network {policy.actor.blueprint.factory}")
        check_gradient(outputs[1], f"the critic {policy.settings.critic_factory}")

        def backward(deltas: Outputs) -> dict[str, Tensor]:
            # This leaves `.grad` alone, because threads compute their gradients at once.
            total = torch.stack([(a * b).sum() for a, b in zip(outputs, deltas, strict=False)])
            parts = torch.autograd.grad(total.sum(), [*learned.values()], materialize_grads=True)
            return {name: it.detach().to_dense() for name, it in zip(learned, parts, strict=True)}

        return outputs, backward

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, device=self.policy.device)

    def _precision(self) -> torch.autocast:
        is_low = self.policy.settings.precision == "bfloat16"
        return torch.autocast(self.policy.device.type if is_low else "cpu", torch.bfloat16, is_low)


class CompiledPasses(Passes):
    """The same for our own networks, as kernels. They gain about a fifth, and release the GIL."""

    network: CompiledNetwork

    def __init__(self, policy: Policy) -> None:
        # These arrays are views of the weights, so they follow the optimizer's steps.
        self.policy, weights = policy, {k: it.numpy() for k, it in policy.state_dict().items()}
        actor = {name: weights[f"actor.{name}"] for name in policy.actor.state_dict()}
        sizes = [len(policy.critic_names), *policy.settings.critic_layers, 1]
        self.network = CompiledNetwork(policy.inputs, actor)
        self._critic = NamedPerceptron(weights, "critic", sizes, policy.critic_places)

    def refresh(self) -> None:
        for part in *self.network.parts, self._critic:
            part.refresh()

    def judge(self, critic_inputs: np.ndarray) -> tuple[Tensor, Tensor]:
        values, win_logits = (
            it.forward(critic_inputs) for it in (self._critic, self.network.chance)
        )
        return torch.from_numpy(values.ravel()), torch.from_numpy(win_logits.ravel())

    def _traced(self, inputs: NetworkInputs) -> Traced:
        logits, to_scorer = self.network.traced_logits(*inputs[:3])
        values, to_critic = self._critic.traced(inputs.critic_inputs)
        win_logits, to_chance = self.network.chance.traced(inputs.critic_inputs)

        def backward(deltas: Outputs) -> dict[str, np.ndarray]:
            actor = to_scorer(deltas.logits.numpy()) | to_chance(deltas.win_logits.numpy())[0]
            critic = to_critic(deltas.values.numpy())[0]
            return critic | {f"actor.{name}": it for name, it in actor.items()}

        return tuple(torch.from_numpy(it.ravel()) for it in (logits, values, win_logits)), backward


def passes_for(policy: Policy) -> Passes:
    is_ours = not policy.actor.blueprint.factory and not policy.settings.critic_factory
    is_plain = policy.device.type == "cpu" and policy.settings.precision == "float32"
    return CompiledPasses(policy) if is_ours and is_plain else Passes(policy)
