"""Adam with gradient clipping, on the one vector of all weights."""

import numpy as np
import torch

from kaartspel.envs.jit import entry


class FlatAdam(torch.optim.Adam):
    """On the CPU a step is one kernel, because the other threads wait for it."""

    def __init__(self, flat: torch.Tensor) -> None:
        super().__init__([flat], eps=1e-5, betas=(0.9, 0.99), fused=True)
        moments = {name: torch.zeros_like(flat) for name in ("exp_avg", "exp_avg_sq")}
        self.state[flat] = {"step": flat.new_zeros(()), **moments}

    def descend(self, gradient: np.ndarray, max_norm: float) -> bool:
        """One step, unless the gradient is not finite."""
        (group,) = self.param_groups
        (flat,) = group["params"]
        if not _clip(gradient, max_norm):
            return False
        if flat.is_cpu:
            state, (beta1, beta2) = self.state[flat], group["betas"]
            arrays = state["step"].numpy(), state["exp_avg"].numpy(), state["exp_avg_sq"].numpy()
            _adam(flat.numpy(), gradient, *arrays, float(group["lr"]), beta1, beta2, group["eps"])
        else:
            flat.grad = torch.from_numpy(gradient).to(flat.device)
            self.step()
        return True


@entry
def _clip(gradient: np.ndarray, max_norm: float) -> bool:
    squares = 0.0
    for number in gradient:
        squares += number * number
    scale = np.float32(min(max_norm / (np.sqrt(squares) + 1e-6), 1.0))
    for i in range(len(gradient)):
        gradient[i] *= scale
    return np.isfinite(squares)


@entry
def _adam(
    weights: np.ndarray,
    gradient: np.ndarray,
    step: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    learning_rate: float,
    beta1: float,
    beta2: float,
    eps: float,
) -> None:
    step[()] += 1
    size, root = np.float32(learning_rate / (1 - beta1 ** step[()])), np.sqrt(1 - beta2 ** step[()])
    for i in range(len(weights)):
        mean[i] += np.float32(1 - beta1) * (gradient[i] - mean[i])
        square[i] += np.float32(1 - beta2) * (gradient[i] * gradient[i] - square[i])
        weights[i] -= size * mean[i] / (np.sqrt(square[i]) / np.float32(root) + np.float32(eps))
