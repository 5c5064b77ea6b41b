"""Variants: games that change another's rules, and keep its observations and actions."""

import dataclasses
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core.errors import NumbaExperimentalFeatureWarning
from numba.extending import is_jitted

from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.engine.faults import KERNELS
from kaartspel.envs.engine.registry import copy_of, game_spec, register_game
from kaartspel.envs.jit import Struct, kernel
from kaartspel.envs.loops import ALLOWED, compile_loops

# The fields of a `GameSpec` that a variant may change.
FIELDS = (
    *("version", "settings", "state", "round_scale", "worst_margin", "refusals", "scores"),
    *("view", "shown", "table", "on_offer", "just_seen", "shuffle_hidden", "played_for", "samples"),
)
# What the base game's agents and checkpoints depend on.
KEPT = ("layout", "observe", "actions", "action", "move", "involved", "pack", "max_players")
# numba notes at length that a state with more fields could pass for its base's. It compiles both.
warnings.filterwarnings("ignore", "(?s)Record.* a subtype", NumbaExperimentalFeatureWarning)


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
    module = copy_of(spec.loops.kernels, **kernels)
    loops = compile_loops(module, spec.loops) if kernels else spec.loops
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
