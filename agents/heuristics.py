"""Rules of thumb: kernels that give each legal move a score."""

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.picking import pick_best
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.seats.agent import ListAgent


class Heuristic(ListAgent):
    """Plays the move that scores highest; ties go to the lowest action number."""

    game: str

    def __init__(self, game: str, name: str) -> None:
        self.game, self.name = game_spec(game).name, name

    def pick(self, observations: np.ndarray, actions: np.ndarray, starts: np.ndarray) -> np.ndarray:
        score = knowledge_of(self.game).heuristics[self.name]
        scores = np.empty(len(actions), np.float32)
        score(GAMES[self.game].layout.named(observations), actions, starts, scores)
        is_one = len(starts) == 2  # numpy is then quicker to call than a kernel is.
        return actions[scores.argmax(0, keepdims=True) if is_one else pick_best(scores, starts)]
