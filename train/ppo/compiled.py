"""Compiled stand-ins for operations that are slow in torch. Autograd goes through them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.networks.perceptron import NO_SUMMARIES, Perceptron, Places, Summaries
from kaartspel.envs.jit import entry


def perceptron_outputs(layers: nn.Module, inputs: Tensor, columns: Places) -> Tensor:
    """The same as `layers(inputs[:, columns])`."""
    return _Pass.apply(inputs, columns, None, None, *layers.parameters())


def scorer_logits(
    scorer: Any, inputs: Inputs, positions: Tensor, moves: Tensor, rows: Tensor
) -> Tensor:
    """The same as a `MoveScorer` gives for the columns that `inputs` has it read."""
    summaries = perceptron_outputs(scorer.summary, positions, inputs.position.places)
    starts = np.searchsorted(rows.numpy(), np.arange(len(positions) + 1))
    weights = scorer.move.weight, torch.zeros(summaries.shape[1]), *scorer.score.parameters()
    return _Pass.apply(moves, inputs.move.places, summaries, starts, *weights).squeeze(1)


def sum_of_rows(weights: Tensor, rows: Tensor) -> Tensor:
    """The same as `weights[rows].sum(1)`. torch's own pass back takes a tenth of all training."""
    return _SumOfRows.apply(weights, rows)


class _Pass(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        inputs: Tensor,
        columns: Places,
        summaries: Tensor | None,
        starts: np.ndarray,
        *weights: Tensor,
    ) -> Tensor:
        arrays = [it.numpy() for it in weights]
        ctx.perceptron = Perceptron(list(zip(arrays[::2], arrays[1::2], strict=True)), columns)
        added = NO_SUMMARIES if summaries is None else Summaries(summaries.numpy(), starts)
        return torch.from_numpy(ctx.perceptron.forward(inputs.numpy(), added, remember=True))

    @staticmethod
    def backward(ctx: Any, *deltas: Tensor) -> Sequence[Tensor | None]:
        layers, to_summaries = ctx.perceptron.backward(deltas[0].contiguous().numpy())
        summaries = torch.from_numpy(to_summaries) if ctx.needs_input_grad[2] else None
        return (
            None,
            None,
            summaries,
            None,
            *(torch.from_numpy(it) for pair in layers for it in pair),
        )


class _SumOfRows(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, rows: Tensor) -> Tensor:
        ctx.shape, ctx.rows = weights.shape, rows.cpu().numpy()
        return nn.functional.embedding_bag(rows, weights.detach(), mode="sum")

    @staticmethod
    def backward(ctx: Any, *deltas: Tensor) -> tuple[Tensor, None]:
        gradient = np.zeros(ctx.shape, np.float32)
        _add_to_rows(gradient, ctx.rows, deltas[0].contiguous().cpu().numpy())
        return torch.from_numpy(gradient).to(deltas[0].device), None


@entry
def _add_to_rows(gradient: np.ndarray, rows: np.ndarray, deltas: np.ndarray) -> None:
    for i in range(len(rows)):
        for row in rows[i]:
            target, delta = gradient[row], deltas[i]
            for column in range(len(delta)):
                target[column] += delta[column]
