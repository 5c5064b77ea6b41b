"""The games: rules, single matches, batches, and adapters for RL libraries."""

from kaartspel.envs.agent import Agent
from kaartspel.envs.batch import Batch
from kaartspel.envs.errors import IllegalMove, KaartspelError
from kaartspel.envs.game import Game, new_game
from kaartspel.envs.registry import GAMES, game_spec

__all__ = [
    "GAMES",
    "Agent",
    "Batch",
    "Game",
    "IllegalMove",
    "KaartspelError",
    "game_spec",
    "new_game",
]
