"""Compiling kernels with numba, behind a cache that cannot go stale and that we can do without.

numba invalidates a cached function only when its own file changes. So each of our entry points is
cached in a folder named after the source of its module and of every `kaartspel` module that it
imports. A user's code may depend on anything, so it is never cached: each process compiles it.
"""

import ast
import contextlib
import functools
import hashlib
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
import platformdirs
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic

from kaartspel.common.files import probe_folder

F = TypeVar("F", bound=Callable[..., Any])

# One row of a structured array, whose fields numba reads as attributes.
Struct = Any
# Hand these to a kernel for `True` and `False`. For each literal, numba would compile it again.
TRUE, FALSE = cast(bool, np.True_), cast(bool, np.False_)
# A top-level import of ours. Parsing whole modules would take a sixth of a command's start.
_IMPORT = re.compile(rb"^(?:from|import) kaartspel[^(#\n]*(?:\([^)]*\))?", re.MULTILINE)


def is_ours(module: str | None) -> bool:
    """Whether the module with this name is part of kaartspel."""
    return str(module).startswith("kaartspel.")


def kernel(function: F, forceinline: bool = False) -> F:
    """Compile a function that only other kernels call. It cannot make arrays."""
    # Without the runtime there is no reference counting, and no allocating either.
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    if not is_ours(function.__module__):  # A wrong index would write into another match.
        options["boundscheck"] = True
    return cast(F, numba.njit(function, error_model="numpy", forceinline=forceinline, **options))


def inlined(function: F) -> F:
    """A kernel that is copied into its callers, where its constants and loads are shared."""
    return kernel(function, forceinline=True)


@intrinsic
def as_int(context: Any, number: Any) -> Any:
    """`number` as an int64, so that a kernel which gets it is not compiled for every int type."""
    return numba.int64(numba.int64), lambda _, __, ___, args: args[0]


def entry(function: F, uses: str | None = None) -> F:
    """Compile a function that Python calls. It releases the GIL, and is cached if it is ours.

    `uses` names a module that the function closes over instead of importing it.
    """
    modules = function.__module__, uses or function.__module__
    compiled = numba.njit(function, error_model="numpy", nogil=True)
    compiled.is_ours = all(map(is_ours, modules))
    folder = _cache_folder(*modules) if compiled.is_ours else None
    if folder and (cache := _OptionalCache.within(folder, function)):
        compiled._cache = cache  # This is where numba's own `cache=True` puts its cache.
    return cast(F, compiled)


class _OptionalCache(FunctionCache):
    """numba's cache of one function, except that a damaged file or a full disk only costs time."""

    @classmethod
    def within(cls, folder: str, function: Callable[..., Any]) -> "_OptionalCache | None":
        """The cache of `function` in `folder`, or None if numba cannot write there."""
        # numba reads this setting only while a cache is made, so its other users never see ours.
        previous, numba.config.CACHE_DIR = numba.config.CACHE_DIR, folder
        try:
            cache = cls(function)
        except RuntimeError:  # It found no folder at all.
            return None
        finally:
            numba.config.CACHE_DIR = previous
        # numba falls back on folders of its own, in which a kernel could go stale.
        return cache if Path(cache.cache_path).is_relative_to(folder) else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise nearly anything.
            self._drop_index()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            super().save_overload(signature, compiled)
        except Exception:  # Saving reads the index too, which may be damaged and stuck.
            self._drop_index()  # It is written first, so it may now point at other code.

    def _drop_index(self) -> None:
        with contextlib.suppress(OSError):
            os.remove(self._cache_file._index_path)


@functools.cache
def _cache_folder(*modules: str) -> str | None:
    """A folder named after the source of `modules`, or None if it cannot be written to."""
    digest = hashlib.sha256(repr(modules).encode())
    for name in sorted(_reachable(modules)):
        digest.update(_source(name))
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("kaartspel")
    folder = Path(root, "kernels", digest.hexdigest()[:16])
    try:
        probe_folder(folder)
    except OSError:
        return None
    return str(folder)


def _reachable(modules: tuple[str, ...]) -> set[str]:
    found, waiting = set(), list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found:
            found.add(name)
            waiting += _imports(name)
    return found


@functools.cache
def _source(module: str) -> bytes:
    return Path(str(sys.modules[module].__file__)).read_bytes()


@functools.cache
def _imports(module: str) -> list[str]:
    """The modules of ours that `module` takes names from."""
    names = []
    for node in ast.parse(b"\n".join(_IMPORT.findall(_source(module)))).body:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            dotted = [f"{node.module}.{alias.name}" for alias in node.names]
            names += [name if name in sys.modules else str(node.module) for name in dotted]
    return [name for name in names if is_ours(name) and name in sys.modules]


class _Announcer(event.Listener):
    """Explains the wait, once, when one of our kernels is not in the cache."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if getattr(compilation.data["dispatcher"], "is_ours", False) and not self.announced:
            self.announced = True
            print("kaartspel: compiling for first use, under a minute...", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
