"""Users' own code, named as `module:factory`."""

import contextlib
import importlib
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from kaartspel.common.errors import CRASHES, KaartspelError, described

# The code that checkpoints may name. In the environment, so that workers inherit it.
TRUSTED = "KAARTSPEL_TRUST"
LOCAL = "__local__"  # Stands for the module of a lambda, or other code that cannot be imported.
_LOCALS: dict[str, Callable[..., Any]] = {}
_FILE: ContextVar[tuple[str, list[str]] | None] = ContextVar("file", default=None)


def code_name(name: object) -> str | None:
    """`name` as `module:factory`, or None if it names no code. "C:agent" is a path on Windows."""
    text = name.strip() if isinstance(name, str) else ""
    return text if re.fullmatch(r"[^\W\d][\w.]+:[^\W\d]\w*", text) else None


def name_of(code: object) -> object:
    """A function or class as the `module:name` by which a stored config finds it again."""
    if not callable(code):
        return code
    module, name = getattr(code, "__module__", ""), getattr(code, "__name__", type(code).__name__)
    if getattr(sys.modules.get(module), name, None) is code and code_name(f"{module}:{name}"):
        return f"{module}:{name}"
    stem = f"{LOCAL}:{re.sub(r'[^A-Za-z0-9_]', '', name)}"
    names = (f"{stem}_{number}" if number > 1 else stem for number in itertools.count(1))
    return next(name for name in names if _LOCALS.setdefault(name, code) == code)


def _checked(name: str) -> str:
    if name and not code_name(name):
        raise ValueError("write it as module:factory")
    return name.strip()


Code = Annotated[str, BeforeValidator(name_of), AfterValidator(_checked)]


@contextlib.contextmanager
def named_by(file: str, expected: Iterable[str] = ()) -> Iterator[None]:
    """Within this, names come from `file` and not from the user, so only trusted code may run.

    The refusal also lists the `expected` names, so that the user can allow them all at once.
    """
    token = _FILE.set((file, list(expected)))
    try:
        yield
    finally:
        _FILE.reset(token)


def _check_trust(name: str) -> None:
    if (source := _FILE.get()) is None or name in trusted():
        return
    file, expected = source
    names = [it for it in dict.fromkeys([*expected, name]) if it not in trusted()]
    raise KaartspelError(
        f"{file} is built by the code {', '.join(names)}, which a file may not run by "
        f"itself. Allow it with `kaartspel --trust {' --trust '.join(names)} ...` or "
        f"kaartspel.agents.trust({', '.join(map(repr, names))})"
    )


def import_factory(name: str) -> Callable[..., Any]:
    """The function or class of that name. All users' code is reached here, and nowhere else."""
    _check_trust(name)
    module, attribute = name.split(":")
    if module == LOCAL:
        if name not in _LOCALS:
            raise KaartspelError(
                f"{name} was defined in another process, and in no module's top level; give the "
                "same function to train or to kaartspel.agents.trust, in Python and with one worker"
            )
        return _LOCALS[name]
    if "" not in sys.path:
        sys.path.append("")  # An installed command does not look in the current folder.
    try:
        factory = getattr(importlib.import_module(module), attribute)
    except CRASHES as error:
        raise KaartspelError(f"cannot import {name}: {described(error)}") from error
    if not callable(factory):
        raise KaartspelError(f"{name} is not a function or a class")
    return factory


def trusted() -> list[str]:
    return os.environ.get(TRUSTED, "").split()


def trust(*factories: str | Callable[..., Any]) -> None:
    """Allow checkpoints to call these `module:factory` names, for their network or features."""
    os.environ[TRUSTED] = " ".join(
        dict.fromkeys([*trusted(), *(str(name_of(it)).strip() for it in factories)])
    )
