"""Users' games in the form that travels to another process.

A game from a module is registered there by importing that module. A script or a notebook cannot
be imported, so its games travel by value, as pickled code.
"""

import contextlib
import io
import pickle
import pkgutil
import sys
from types import ModuleType
from typing import Any, NamedTuple, Self

import cloudpickle
from numba.extending import is_jitted

from kaartspel.agents.factories import import_users_module
from kaartspel.agents.games import KNOWLEDGE
from kaartspel.agents.imports import import_games
from kaartspel.common.commands import IMPORTED, listed_in
from kaartspel.common.errors import CRASHES, BrokenGame, described
from kaartspel.envs.engine.faults import KERNELS
from kaartspel.envs.engine.registry import GAMES, MODULES, game_spec, register_game
from kaartspel.envs.loops import compile_loops
from kaartspel.envs.spec import GameSpec

# What `compile_loops` takes from a game's module. A script holds much else that need not pickle.
_RULES = (*KERNELS, "observe", "same_move", "involved", "ACTIONS", "OBSERVATION", "KINDS", "SLOTS")


class PortableGames(NamedTuple):
    """Call `pack` in this process, send the result by any pickle, and call `register` there."""

    asked: list[str]  # The modules of `--import`.
    modules: list[str]  # Those that registered any game here.
    # By name, with a variant after its base: the pickled game, or why it cannot be pickled.
    games: dict[str, bytes | str]

    @classmethod
    def pack(cls, *games: str) -> Self:
        specs = [game_spec(name) for game in games for name in reversed(game_spec(game).family)]
        modules = [it for game, it in MODULES.items() if game in GAMES and it != "__main__"]
        own = {spec.name: _pickled(spec.name) for spec in specs if not spec.is_shipped}
        return cls(listed_in(IMPORTED), modules, own)

    def register(self) -> None:
        """Raises `BrokenGame` if one of the packed games cannot be had in this process."""
        import_games(*self.asked)
        for module in self.modules:
            # It may be of another game, and then this machine need not have the module.
            with contextlib.suppress(ModuleNotFoundError):
                import_users_module(module)
        for name, pickled in self.games.items():
            if name not in GAMES:
                problem = pickled if isinstance(pickled, str) else _register(pickled)
                if problem:
                    raise BrokenGame(
                        f"the game {name} cannot be sent to another process: {problem}\n"
                        "Register it at the top level of a module that every worker can import"
                    )


def _pickled(name: str) -> bytes | str:
    spec, file = GAMES[name], io.BytesIO()
    module = spec.loops.kernels
    rules = {key: getattr(module, key) for key in _RULES if hasattr(module, key)}
    fields = vars(spec) | {"loops": module if _is_importable(module) else rules}
    try:
        _Pickler(file).dump((fields, KNOWLEDGE.get(name)))
    except Exception as error:  # That matters only if no import registers the game.
        return described(error)
    return file.getvalue()


def _register(pickled: bytes) -> str:
    """Gives what went wrong, if anything."""
    try:
        fields, knowledge = pickle.loads(pickled)
    except CRASHES as error:
        return described(error)
    if not isinstance(module := fields["loops"], ModuleType):
        vars(module := ModuleType("rules")).update(fields["loops"])
    base = GAMES[fields["bases"][0]].loops if fields["bases"] else None
    register_game(GameSpec(**fields | {"loops": compile_loops(module, base)}))
    if knowledge is not None:
        KNOWLEDGE[fields["name"]] = knowledge
    return ""


def _is_importable(module: ModuleType) -> bool:
    return module.__name__ != "__main__" and sys.modules.get(module.__name__) is module


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """Send a module's kernel by its name. numba would copy it, and compile the copy anew."""
        if is_jitted(value) and (module := sys.modules.get(value.__module__)):
            name = value.__name__
            if _is_importable(module) and vars(module).get(name) is value:
                return pkgutil.resolve_name, (f"{module.__name__}:{name}",)
        return super().reducer_override(value)
