"""Importing the modules in which users register their own games, as `--import` asks."""

import sys
from pathlib import PurePath

from kaartspel.agents.factories import import_users_module
from kaartspel.agents.games import KNOWLEDGE
from kaartspel.common.commands import IMPORTED, add_to
from kaartspel.common.errors import CRASHES, KaartspelError, described, quoted
from kaartspel.envs.engine.registry import GAMES, MODULES

_ACCEPTED: set[str] = set()  # The modules that `import_games` has seen register something.


def import_games(*modules: str) -> None:
    """Import `modules` here, and from now on in the workers of tournaments and sweeps too.

    Each is a module's name, or the path of its file below the current folder. Raises
    `KaartspelError` if one cannot be imported, or registers nothing.
    """
    for name in map(_module_name, modules):
        before, was_loaded = _registered(), name in sys.modules
        try:
            module = import_users_module(name)
        except CRASHES as error:
            raise KaartspelError(f"cannot import {name}: {described(error)}") from error
        # A module that was loaded before, perhaps by another, did its registering back then.
        did_before = was_loaded and (name in _ACCEPTED or GAMES.keys() & MODULES.keys())
        if _registered() == before and not did_before:
            raise KaartspelError(
                f"{name} ({getattr(module, '__file__', None) or 'a folder or built in'}) registers "
                "no game; it has to do so at its top level, as with register_game(spec)"
            )
        _ACCEPTED.add(name)
        add_to(IMPORTED, name)


def _module_name(text: str) -> str:
    parts = PurePath(text.strip().removesuffix(".py")).parts
    if not parts or not all(
        word.replace("-", "_").isidentifier() for it in parts for word in it.split(".")
    ):
        raise KaartspelError(
            f"{quoted(text)} is not a module's name; write my_game for my_game.py in the current "
            "folder or on PYTHONPATH"
        )
    return ".".join(parts)


def _registered() -> list[object]:
    """Changes whenever a game, or what agents know of one, is registered."""
    return [*GAMES, *map(id, KNOWLEDGE.values())]
