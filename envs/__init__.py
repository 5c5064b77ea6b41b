"""The games: rules, single matches, batches, and adapters for RL libraries."""

from typing import Any

from kaartspel.common.errors import IllegalMove, KaartspelError
from kaartspel.envs.batch import Batch
from kaartspel.envs.checking import check_game
from kaartspel.envs.encoders import Encoder, RawObservation, Table, WithMask
from kaartspel.envs.engine.game import Game, new_game
from kaartspel.envs.engine.registry import GAMES, game_spec, register_game
from kaartspel.envs.engine.variants import register_variant
from kaartspel.envs.seats.agent import Agent, ListAgent

__all__ = [
    "GAMES",
    "Agent",
    "Batch",
    "Encoder",
    "Game",
    "IllegalMove",
    "KaartspelError",
    "ListAgent",
    "RawObservation",
    "Table",
    "WithMask",
    "aec_env",
    "check_game",
    "game_spec",
    "new_game",
    "register_game",
    "register_variant",
]


def aec_env(game: str, **keywords: Any) -> Any:
    """Make a PettingZoo environment, in which you play every seat.

    Args:
        game: The game's name.
        **keywords: The game's settings, and `encoder`, `episode`, `shaping`, `max_episode_steps`
            and `render_mode`.

    Raises:
        KaartspelError: For an unknown game or keyword, or a bad value.
    """
    # PettingZoo is slow to import, so only those who use it wait for that.
    from kaartspel.envs.adapters.aec import make

    return make(game, **keywords)
