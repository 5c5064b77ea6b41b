"""How a network's inputs are read from an observation. A checkpoint stores this *recipe*.

So the agent keeps its inputs when its game gets more parts, or new agents read them otherwise.
"""

import functools
import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, PositiveFloat

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.layout import Layout, Part


class CardRecipe(BaseModel):
    """All that the card inputs depend on. `Knowledge` and `GameSpec` explain the settings."""

    model_config = ConfigDict(allow_inf_nan=False)

    parts: list[str]  # The parts of the observation that are read.
    suits_are_alike: bool
    limits: dict[str, str]
    round_scale: PositiveFloat
    position: dict[str, float] = {}  # Each input's name, and the usual value that is taken off.
    move: list[str] = []


class Recipe(BaseModel):
    """What is left empty follows from the game as it is now."""

    cards: CardRecipe | None = None
    observation: dict[str, PositiveFloat] = {}  # By part, what its numbers are divided by.


@functools.cache
def before_format_4(game: str) -> Recipe:
    """The recipe of a file that has none. For our own games it is known what that was."""
    known = json.loads(Path(__file__).with_name("format-3.json").read_bytes())
    return Recipe.model_validate(known.get(game_spec(game).family[-1], {}))


def parts_named(layout: Layout, names: list[str]) -> list[Part]:
    parts = {part.name: part for part in layout.parts}
    for name in set(names) - set(parts):
        raise KaartspelError(f"it reads {quoted(name)}, which the game's observation lacks")
    return [parts[name] for name in names]
