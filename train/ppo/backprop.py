"""One thread's passes through the policy, forward and back: by kernels, or else by autograd."""

from collections.abc import Callable, Iterator
from typing import Protocol

import numpy as np
import torch

from kaartspel.train.ppo.buffer import Decisions
from kaartspel.train.ppo.perceptron import Perceptron, places_for
from kaartspel.train.ppo.policy import Policy

PIECE = 1024  # Decisions that go through together; many more would fall out of the CPU's cache.
Pass = tuple[np.ndarray, Callable[[np.ndarray], object]]  # Outputs, and what takes their gradient.


class Backprop(Protocol):
    def start(self) -> None:
        """Take up the policy's weights as they are now, and clear the gradient."""

    def logits(self, batch: Decisions) -> Pass: ...

    def values(self, rows: np.ndarray) -> Pass:
        """As `Policy.judge`."""

    def gradient(self) -> np.ndarray:
        """All that was passed back since `start`, laid out as `Policy.flat`."""


def pieces(count: int) -> Iterator[slice]:
    number = -(-count // PIECE)
    return (slice(count * i // number, count * (i + 1) // number) for i in range(number))


class AutogradBackprop(Backprop):
    """For any network, device and precision."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy

    def start(self) -> None:
        self._gradient = torch.zeros_like(self.policy.flat)

    def logits(self, batch: Decisions) -> Pass:
        return self._pass(self.policy.score(batch.positions, batch.moves, batch.starts))

    def values(self, rows: np.ndarray) -> Pass:
        return self._pass(self.policy.judge(rows))

    def gradient(self) -> np.ndarray:
        return self._gradient.cpu().numpy()

    def _pass(self, outputs: torch.Tensor) -> Pass:
        def backward(gradient: np.ndarray) -> None:
            weights, deltas = list(self.policy.learned.values()), self.policy.tensor(gradient)
            parts = torch.autograd.grad(outputs, weights, deltas, materialize_grads=True)
            self._gradient += torch.cat([part.reshape(-1) for part in parts])

        return outputs.detach().contiguous().cpu().numpy(), backward


class CompiledBackprop(Backprop):
    """For our own network in float32 on the CPU. It hardly holds the GIL."""

    def __init__(self, policy: Policy) -> None:
        self._flat, inputs = policy.flat.numpy(), policy.inputs
        layouts = {  # By the start of their weights' names: the columns that each reads.
            ("actor.scorer.summary.",): inputs.position.places,
            ("actor.scorer.move.", "actor.scorer.score."): inputs.move.places,
            ("critic.",): policy.critic_places,
            ("actor.chance.",): inputs.position.places,
        }
        places: dict[str, np.ndarray] = {}
        sizes, ends = [], [0]
        for prefixes, columns in layouts.items():
            shapes = {k: it.shape for k, it in policy.learned.items() if k.startswith(prefixes)}
            found, widths, length = places_for(shapes, columns)
            places |= {name: ends[-1] + it.ravel() for name, it in found.items()}
            sizes.append(widths)
            ends.append(ends[-1] + length)
        if inputs.reader:  # Last, where no pass comes: it has a loss of its own.
            places["actor.reader"] = ends[-1] + np.arange(policy.actor.reader.numel())
        self._places = np.concatenate([places[name] for name in policy.learned])
        length = ends[-1] + len(places.get("actor.reader", ()))
        self._numbers, self._gradient = np.zeros((2, length), np.float32)
        parts = (np.split(it, ends[1:])[:-1] for it in (self._numbers, self._gradient))
        self._summary, self._score, self._critic, self._chance = map(Perceptron, *parts, sizes)

    def start(self) -> None:
        self._numbers[self._places] = self._flat
        self._gradient.fill(0)

    def logits(self, batch: Decisions) -> Pass:
        summaries, to_summary = self._summary.forward(batch.positions)
        logits, to_score = self._score.forward(batch.moves, summaries, batch.starts)
        return logits[:, 0].copy(), lambda gradient: to_summary(to_score(gradient[:, None]))

    def values(self, rows: np.ndarray) -> Pass:
        (values, to_critic), (wins, to_chance) = (
            self._critic.forward(rows),
            self._chance.forward(rows),
        )
        outputs = np.array([values[:, 0], wins[:, 0]])
        return outputs, lambda it: (to_critic(it[0, :, None]), to_chance(it[1, :, None]))

    def gradient(self) -> np.ndarray:
        return self._gradient.take(self._places)
