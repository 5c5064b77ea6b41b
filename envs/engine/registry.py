"""The games, by name."""

import dataclasses
import inspect
import re
import traceback
from types import ModuleType
from typing import Any

import gymnasium

from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.duizenden.spec import DUIZENDEN
from kaartspel.envs.eenendertigen.spec import EENENDERTIGEN
from kaartspel.envs.engine.faults import with_plain_errors
from kaartspel.envs.loops import compile_loops
from kaartspel.envs.spec import GameSpec

GAMES: dict[str, GameSpec] = {}
# By game: the user's module that registered it, which a worker has to import as well.
MODULES: dict[str, str] = {}
CACHES: list[Any] = []  # Cached functions that know a game by name, to be cleared when it changes.


def register_game(spec: GameSpec) -> None:
    """Add the game `spec`. It gets `Game`, `Batch`, the environments, training and tournaments.

    The module or notebook that registered a name may do so again. That replaces the game, and
    removes its variants, which hold the old rules.

    Raises `KaartspelError`, and registers nothing, if its name is taken or cannot be used.
    """
    name, module = spec.name, _calling_module()
    if not isinstance(name, str) or not re.fullmatch(r"\w[\w.-]*", name) or name != name.lower():
        raise KaartspelError(
            f"a game's name has lower-case letters, digits, - and _, as in my-game, not {name!r}"
        )
    if name in spec.bases or (name in GAMES and (not module or MODULES.get(name) != module)):
        owner = MODULES.get(name, "kaartspel")
        raise KaartspelError(f"{owner} already has a game named {name!r}; give yours another name")
    _remove(name)
    if spec.loops.kernels.__name__ == "__main__":  # A later cell may give `play` another meaning.
        spec = dataclasses.replace(spec, loops=compile_loops(copy_of(spec.loops.kernels)))
    gymnasium.register(
        _gymnasium_id(spec),
        entry_point="kaartspel.envs.adapters.gym:CardEnv",
        vector_entry_point="kaartspel.envs.adapters.gym:CardVectorEnv",
        kwargs={"game": spec.name},
        # The environment does both itself; wrappers would hide its `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )
    GAMES[name] = spec if spec.is_shipped else with_plain_errors(spec)
    if module:
        MODULES[name] = module


def game_spec(name: str) -> GameSpec:
    """The game called `name`, in any letter case. Raises `KaartspelError` if there is none."""
    spec = GAMES.get(str(name).strip().lower())
    if spec is None:
        advice = "A game of your own needs `kaartspel --import MODULE`"
        raise KaartspelError(f"{unknown('game', name, GAMES)}\n{advice}")
    return spec


def copy_of(kernels: ModuleType, **changes: Any) -> ModuleType:
    """The module `kernels` as it is now, with `changes`. It is not ours, so it is never cached."""
    module = ModuleType("rules")
    vars(module).update(vars(kernels), **changes, __name__="rules")
    return module


def _remove(name: str) -> None:
    for spec in [it for it in GAMES.values() if name in it.family]:
        del GAMES[spec.name]
        gymnasium.registry.pop(_gymnasium_id(spec), None)
        for cache in CACHES:
            cache.cache_clear()


def _gymnasium_id(spec: GameSpec) -> str:
    return f"{spec.name.title()}-v{spec.version}"


def _calling_module() -> str | None:
    """The module whose code called us, unless it was our own import of the shipped games."""
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        module = frame.f_globals.get("__name__", "")
        if not module.startswith("kaartspel."):
            return None if module.startswith("importlib") else module
    return None


register_game(DUIZENDEN)
register_game(EENENDERTIGEN)
