"""The gradient of one minibatch: the threads pass it forward, share one loss, and pass it back."""

import operator
from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import PPO_LOSS
from kaartspel.train.ppo.buffer import Sample
from kaartspel.train.ppo.loss import Coefficients, Minibatch, PolicyLoss, ppo_loss, total_loss
from kaartspel.train.ppo.passes import Outputs
from kaartspel.train.ppo.worker import PIECE, Worker


def gradient_of(
    minibatch: Sequence[np.ndarray],
    workers: Sequence[Worker],
    coefficients: Coefficients,
    policy_loss: PolicyLoss,
    in_threads: Callable[..., list],
) -> tuple[Tensor, Counter[str]]:
    """The gradient of the loss and the figures for the log, both summed over the `minibatch`.

    That has each worker's decisions. `in_threads` is like `map`, with a thread for each call.
    """
    gradient, figures = torch.zeros_like(workers[0].policy.flat), Counter[str]()
    for first in range(0, max(map(len, minibatch)), PIECE):
        shares = zip(workers, minibatch, strict=True)
        pieces = [(worker, it[first : first + PIECE]) for worker, it in shares if len(it) > first]
        passed = in_threads(Worker.forward, *zip(*pieces, strict=True))
        samples, outputs, backwards = zip(*passed, strict=True)

        sample = Sample(*map(np.concatenate, zip(*samples, strict=True)))
        by_output = list(zip(*outputs, strict=True))
        joined = Outputs(*(torch.cat(it).detach().requires_grad_() for it in by_output))
        loss, found = total_loss(joined, sample, coefficients, policy_loss)
        deltas = torch.autograd.grad(loss, joined, materialize_grads=True)
        figures.update({name: it.item() for name, it in found.items()})

        pairs = zip(deltas, by_output, strict=True)
        split = (it.detach().split([*map(len, parts)]) for it, parts in pairs)
        for share in in_threads(operator.call, backwards, zip(*split, strict=True)):
            gradient += share
    return gradient, figures


def named_loss(name: str) -> PolicyLoss:
    """The function of that name. A user's own is checked, so that a mistake in it is named."""
    if name == PPO_LOSS:
        return ppo_loss
    own = import_factory(name)

    def checked(batch: Minibatch) -> Tensor:
        with users_code(name):
            losses = own(batch)
        if not isinstance(losses, Tensor) or losses.shape != batch.advantages.shape:
            raise KaartspelError(f"{name} must give a tensor with one loss for each decision")
        return losses.float()

    return checked
