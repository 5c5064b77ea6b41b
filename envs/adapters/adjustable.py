"""Changing an environment as it runs, through the libraries' `set_attr` and `set_wrapper_attr`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.adapters.learner import LearnerBatch
from kaartspel.envs.seats.agent import Agent

FIXED = {"seat", "episode", "max_episode_steps", "encoder", "threads"}


class Adjustable:
    """What an environment over a `LearnerBatch` lets you change as it runs."""

    games: LearnerBatch

    @property
    def opponent(self) -> Agent:
        return self.games.opponents.agent(0)

    @opponent.setter
    def opponent(self, agent: Agent | None) -> None:
        self.games.opponents.replace(agent, self.games.rows)

    @property
    def shaping(self) -> float:
        return self.games.options.shaping

    @shaping.setter
    def shaping(self, weight: float) -> None:
        self.games.set_option("shaping", weight)

    def _attribute(self, name: str, rows: Iterable[int]) -> list[Any]:
        if name == "opponent":
            return [self.games.opponents.agent(row) for row in rows]
        return [getattr(self, name) for _ in rows]

    def _set_attribute(self, name: str, value: Any, rows: np.ndarray) -> None:
        """Set an attribute for `rows`, and refuse one whose change would have no effect."""
        if name == "opponent":
            self.games.opponents.replace(value, rows)
        elif name in FIXED | type(self.games.batch.settings).model_fields.keys():
            raise KaartspelError(f"{name} is fixed when an environment is made")
        elif len(set(rows.tolist())) < len(self.games.rows):
            raise KaartspelError(f"the games share {name}; only opponent can differ between them")
        else:
            setattr(self, name, value)
