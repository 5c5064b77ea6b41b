"""Variants: games that change another's rules, and keep its observations and actions."""

import dataclasses
import hashlib
import sys
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.engine.registry import game_spec, register_game
from kaartspel.envs.jit import Struct, kernel
from kaartspel.envs.loops import ALLOWED, compile_loops

KERNELS = ("start", "next_round", "deal", "refusal", "list_actions", "play")
# The fields of a `GameSpec` that a variant may change.
FIELDS = (
    *("version", "settings", "state", "round_scale", "worst_margin", "refusals", "scores"),
    *("view", "shown", "table", "on_offer", "just_seen", "shuffle_hidden"),
)
# What the base game's agents and checkpoints depend on.
KEPT = ("layout", "observe", "actions", "action", "move", "involved", "pack", "max_players")


def register_variant(name: str, base: str, **changes: Any) -> None:
    """Add a game that changes another's rules, and inherits all its agents.

    Args:
        name: The new game's name.
        base: The game that it changes, which may itself be a variant.
        **changes: Kernels of the rules, such as `play`, or fields of the `GameSpec`. A new `play`
            comes with its `worst_margin`.

    Raises:
        KaartspelError: For a change that cannot work, such as another `layout`.
    """
    spec = game_spec(base)
    _check(changes, spec.name)
    kernels = {key: changes.pop(key) for key in KERNELS if key in changes}
    if "refusal" in kernels:
        kernels.setdefault("list_actions", _lister(kernels["refusal"], spec.actions))
    loops = compile_loops(_module_with(spec.loops.kernels, kernels)) if kernels else spec.loops
    register_game(dataclasses.replace(spec, name=name, bases=spec.family, loops=loops, **changes))


def _check(changes: dict[str, Any], base: str) -> None:
    for key, change in changes.items():
        if key in KEPT:
            raise KaartspelError(
                f"a variant keeps the observations and actions of {base}, so it cannot change "
                f"{key}; use register_game for a game of its own"
            )
        if key not in KERNELS + FIELDS:
            raise KaartspelError(unknown("change", key, KERNELS + FIELDS))
        if key in KERNELS and not is_jitted(change):
            raise KaartspelError(f"{key} must be compiled: put @kernel above it")
    for key, needed, reason in [
        ("play", "worst_margin", "the most that a seat can now fall behind the others in a round"),
        ("deal", "next_round", "which has to call it"),
        ("list_actions", "refusal", "which has to agree with it"),
    ]:
        if key in changes and needed not in changes:
            raise KaartspelError(f"a variant with its own {key} must also give {needed}, {reason}")


def _lister(refusal: Callable[..., int], actions: int) -> Callable[..., int]:
    """A `list_actions` that asks `refusal` about every action."""

    @kernel
    def list_actions(s: Struct, legal: np.ndarray) -> int:
        size = 0
        for action in range(actions):
            if refusal(s, action) == ALLOWED:
                legal[size], size = action, size + 1
        return size

    return list_actions


def _module_with(base: ModuleType, kernels: dict[str, Any]) -> ModuleType:
    """A copy of the module `base` with other kernels, for `compile_loops`.

    The cache of compiled code knows a module by its name and its file, and the copy keeps the file.
    So its name has a hash of the new kernels, which may come from any file or from a notebook.
    """
    digest = hashlib.sha256(repr([*_ingredients(tuple(kernels.items()), (), set())]).encode())
    name = f"{base.__name__}_{digest.hexdigest()[:16]}"
    module = sys.modules[name] = ModuleType(name)
    vars(module).update(vars(base) | kernels | {"__name__": name})
    return module


def _ingredients(value: Any, names: tuple[str, ...], seen: set[object]) -> Iterator[object]:
    """All that numba would compile in for `value`, when it is used by code with these `names`."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType | ModuleType):
        key = value if isinstance(value, FunctionType) else (value, names)
        if key in seen:
            yield value.__name__
            return
        seen.add(key)
    if isinstance(value, FunctionType):
        yield value.__module__  # numba imports it when it loads the compiled code.
        names = _names_in(value.__code__)
        cells = tuple(cell.cell_contents for cell in value.__closure__ or ())
        used = tuple(value.__globals__.get(name) for name in names)
        yield from _ingredients((value.__code__, value.__defaults__, cells, used), names, seen)
    elif isinstance(value, ModuleType):
        yield from _ingredients(tuple(vars(value).get(name) for name in names), names, seen)
    elif isinstance(value, CodeType):
        yield from _ingredients((value.co_code, value.co_names, value.co_consts), names, seen)
    elif isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _ingredients(item, names, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype, value.shape, value.tobytes()
    else:  # The text of a library's function may hold its address, which differs in each process.
        yield getattr(value, "__name__", value)


def _names_in(code: CodeType) -> tuple[str, ...]:
    """The globals and attributes that `code` names, with those of the functions inside it."""
    inner = (it for it in code.co_consts if isinstance(it, CodeType))
    return code.co_names + tuple(name for it in inner for name in _names_in(it))
