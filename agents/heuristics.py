"""Rules of thumb: kernels that give each legal move a score."""

from collections.abc import Callable

import numpy as np

from kaartspel.agents.duizenden import expert as duizenden_expert
from kaartspel.agents.duizenden import greedy as duizenden_greedy
from kaartspel.agents.eenendertigen import expert as eenendertigen_expert
from kaartspel.agents.eenendertigen import greedy as eenendertigen_greedy
from kaartspel.agents.picking import pick_best
from kaartspel.envs.agent import ListAgent
from kaartspel.envs.registry import game_spec

# By game and name: (observations, actions, starts, scores).
HEURISTICS: dict[str, dict[str, Callable[..., None]]] = {
    "duizenden": {"greedy": duizenden_greedy.score, "expert": duizenden_expert.score},
    "eenendertigen": {"greedy": eenendertigen_greedy.score, "expert": eenendertigen_expert.score},
}


class Heuristic(ListAgent):
    """Plays the move that scores highest; ties go to the lowest action number."""

    def __init__(self, game: str, name: str) -> None:
        self.game, self.name = game, name

    def pick(self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> np.ndarray:
        scores, score = np.empty(len(actions), np.float32), HEURISTICS[self.game][self.name]
        score(game_spec(self.game).layout.named(observations), actions, starts, scores)
        return actions[pick_best(scores, starts)]
