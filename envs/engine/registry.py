"""The games, by name."""

import inspect
import re
import traceback

import gymnasium

from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.duizenden.spec import DUIZENDEN
from kaartspel.envs.eenendertigen.spec import EENENDERTIGEN
from kaartspel.envs.engine.faults import with_plain_errors
from kaartspel.envs.spec import GameSpec

GAMES: dict[str, GameSpec] = {}
# By game: the user's module that registered it, which a worker has to import as well.
MODULES: dict[str, str] = {}


def register_game(spec: GameSpec) -> None:
    """Add the game `spec`. It gets `Game`, `Batch`, the environments, training and tournaments.

    Raises `KaartspelError`, and registers nothing, if its name is taken or cannot be used.
    """
    name = spec.name
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name) or name != name.lower():
        raise KaartspelError(
            f"a game's name has lower-case letters, digits, - and _, as in my-game, not {name!r}"
        )
    if name in GAMES:
        raise KaartspelError(f"there already is a game named {name!r}")
    gymnasium.register(
        f"{spec.name.title()}-v{spec.version}",
        entry_point="kaartspel.envs.adapters.gym:CardEnv",
        vector_entry_point="kaartspel.envs.adapters.gym:CardVectorEnv",
        kwargs={"game": spec.name},
        # The environment does both itself; wrappers would hide its `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )
    GAMES[name] = spec if spec.is_shipped else with_plain_errors(spec)
    if module := _calling_module():
        MODULES[name] = module


def game_spec(name: str) -> GameSpec:
    """The game called `name`, in any letter case. Raises `KaartspelError` if there is none."""
    spec = GAMES.get(str(name).strip().lower())
    if spec is None:
        advice = "A game of your own needs `kaartspel --import MODULE`"
        raise KaartspelError(f"{unknown('game', name, GAMES)}\n{advice}")
    return spec


def _calling_module() -> str | None:
    """The module whose code called us, unless it was our own import of the shipped games."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        module = frame.f_globals.get("__name__", "")
        if not module.startswith("kaartspel."):
            return None if module.startswith("importlib") else module
    return None


register_game(DUIZENDEN)
register_game(EENENDERTIGEN)
