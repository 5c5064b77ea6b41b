"""Errors in a user's game, told by the game's name and the user's own file and line."""

import dataclasses
import inspect
import linecache
import os
import re
import textwrap
import traceback
from collections.abc import Callable
from typing import Any

import numba
from numba.core.errors import NumbaError
from numba.core.ir import Loc

from kaartspel.common.errors import BrokenGame, unknown
from kaartspel.envs import jit
from kaartspel.envs.loops import FAULTS, Fault
from kaartspel.envs.spec import GameSpec

KERNELS = ("start", "next_round", "deal", "refusal", "list_actions", "play")
_NOT_THEIRS = tuple(os.path.join(os.path.dirname(str(it.__file__)), "") for it in (jit, numba))


def broken(spec: GameSpec, rule: str, *suspects: str) -> BrokenGame:
    """The error that `spec` breaks `rule`. It points to those `suspects` that the user wrote.

    A suspect is the name of a kernel, or of a function in the spec.
    """
    places = _places(spec, suspects) or _places(spec, KERNELS)
    advice = f"\nLook at {', '.join(places)}" if places else ""
    return BrokenGame(f"the game {spec.name} is broken: {rule}{advice}")


def with_plain_errors(spec: GameSpec) -> GameSpec:
    """`spec` with loops that raise `BrokenGame` for whatever goes wrong in the user's kernels."""
    parts = spec.loops._asdict()
    loops: dict[str, Any] = {key: _explained(spec, it) for key, it in parts.items() if callable(it)}
    return dataclasses.replace(spec, loops=spec.loops._replace(**loops))


def _explained(spec: GameSpec, loop: Any) -> Callable[..., Any]:
    compiled = getattr(loop, "compiled", loop)  # A variant has loops that tell of its base.

    def explained(*arguments: Any) -> Any:
        try:
            return compiled(*arguments)
        except Fault as fault:
            raise broken(spec, str(fault), FAULTS[fault.args[0]][0]) from None
        except Exception as error:
            raise _explanation(spec, error) from error

    vars(explained)["compiled"] = compiled
    return explained


def _places(spec: GameSpec, names: tuple[str, ...]) -> list[str]:
    places = []
    for name in names:
        function = getattr(spec, name, None) or getattr(spec.loops.kernels, name, None)
        function = getattr(function, "py_func", function)
        if inspect.isfunction(function) and not jit.is_ours(function.__module__):
            code = function.__code__
            places.append(f"{name} ({code.co_filename}, line {code.co_firstlineno})")
    return places


def _explanation(spec: GameSpec, error: Exception) -> BrokenGame:
    """In a few words what numba could not compile, or what a kernel raised."""
    text, place = str(error), _line_at_fault(error)
    lines = (it for it in text.splitlines() if it and not it.startswith("Failed in nopython"))
    reason = textwrap.shorten(next(lines, ""), 150, placeholder="...")
    if place is None and not isinstance(error, NumbaError):
        return broken(spec, f"a kernel raised {type(error).__name__}: {reason}")
    if isinstance(error, KeyError):
        fields = *(spec.state.names or ()), *(spec.layout.dtype.names or ())
        reason = unknown("field", error.args[0], fields)
    elif re.search("NRT required|array_allocate|function empty", text):
        reason = "a kernel cannot make or copy arrays and lists; use loops and fields of the state"
    elif reason.startswith("Untyped global"):
        reason += "; a kernel can only use constants, and functions with @kernel above them"
    elif reason.startswith("Cannot bind"):
        reason = "a kernel is called with other arguments than it takes"
    if place is None:
        return broken(spec, f"its kernels do not compile: {reason}")
    source = linecache.getline(*place).strip()
    return BrokenGame(
        f"the game {spec.name} is broken: its kernels do not compile: {reason}\n"
        f"Look at {place[0]}, line {place[1]}{source and ': '}{source}"
    )


def _line_at_fault(error: Exception) -> tuple[str, int] | None:
    """The user's innermost line that numba was compiling, from its message or else its stack."""
    found = re.findall(r'(?:File "|\bat )([^"\n]+?)(?:", line | \()(\d+)', str(error))
    for frame, _ in reversed([*traceback.walk_tb(error.__traceback__)]):
        if isinstance(loc := getattr(frame.f_locals.get("self"), "loc", None), Loc):
            found.append((loc.filename, loc.line))
    places = ((os.path.abspath(file), int(line)) for file, line in found)
    return next((it for it in places if not it[0].startswith(_NOT_THEIRS)), None)
