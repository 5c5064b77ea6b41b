"""A Stable-Baselines3 model as an agent."""

from typing import Any

import numpy as np

from kaartspel.envs.agent import Agent


class SB3Agent(Agent):
    """Wraps a model whose `predict` takes `action_masks`, such as a stock `MaskablePPO`."""

    def __init__(self, model: Any, sample: bool = False) -> None:
        self.model, self.sample = model, sample

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.model.predict(observations, action_masks=masks, deterministic=not self.sample)[
            0
        ]
