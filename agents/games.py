"""What agents know of each game, by the game's name."""

from kaartspel.agents.duizenden.knowledge import KNOWLEDGE as DUIZENDEN
from kaartspel.agents.eenendertigen.knowledge import KNOWLEDGE as EENENDERTIGEN
from kaartspel.agents.game_knowledge import Knowledge
from kaartspel.envs.engine.registry import game_spec

KNOWLEDGE: dict[str, Knowledge] = {}


def register_knowledge(game: str, knowledge: Knowledge) -> None:
    """Give the registered `game` its heuristics, features and whatever else `knowledge` holds."""
    KNOWLEDGE[game_spec(game).name] = knowledge


def knowledge_of(game: str) -> Knowledge:
    """The record of `game`, or else of the game that it is a variant of, or else an empty one."""
    for name in (game,) if game in KNOWLEDGE else game_spec(game).family:
        if name in KNOWLEDGE:
            return KNOWLEDGE[name]
    return Knowledge()


register_knowledge("duizenden", DUIZENDEN)
register_knowledge("eenendertigen", EENENDERTIGEN)
