"""Users' own code, named as `module:factory`."""

import contextlib
import importlib
import itertools
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextvars import ContextVar
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from kaartspel.common.commands import TRUSTED, add_to, listed_in, our_command
from kaartspel.common.errors import CRASHES, KaartspelError, described

LOCAL = "__local__"  # Stands for the module of a lambda, or other code that cannot be imported.
_LOCALS: dict[str, Callable[..., Any]] = {}
_FOLDERS: dict[str, str] = {}  # By module: the current folder that its code has chosen.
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


# The type of a config's field that names a user's code, or that is given the function itself.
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
    allowing = our_command(*(word for it in names for word in ("--trust", it)))
    raise KaartspelError(
        f"{file} is built by the code {', '.join(names)}, which a file may not run by "
        f"itself. Allow it with `{allowing} ...` or "
        f"kaartspel.agents.trust({', '.join(map(repr, names))})"
    )


def import_factory(name: str) -> Callable[..., Any]:
    """The function or class `module:factory`. All such names are resolved here, and only here.

    Raises `KaartspelError` if it cannot be imported, or if a file names it without trust.
    """
    _check_trust(name)
    module, attribute = name.split(":")
    if name in _LOCALS:
        return _LOCALS[name]
    if module == LOCAL:
        raise KaartspelError(
            f"{name} was defined in another process, and in no module's top level; give the "
            "same function to train or to kaartspel.agents.trust, in Python and with one worker"
        )
    try:
        factory = getattr(import_users_module(module), attribute)
    except CRASHES as error:
        raise KaartspelError(f"cannot import {name}: {described(error)}") from error
    if not callable(factory):
        raise KaartspelError(f"{name} is not a function or a class")
    return factory


def adopt(code: Mapping[str, Callable[..., Any]]) -> None:
    """Let names stand for `code` that another process has sent, as it cannot be imported here."""
    _LOCALS.update(code)


def import_users_module(name: str) -> ModuleType:
    """As `importlib.import_module`, but an installed command looks in the current folder too."""
    if "" not in sys.path:
        sys.path.append("")
    with in_its_folder(name):
        return importlib.import_module(name)


@contextlib.contextmanager
def in_its_folder(module: str) -> Iterator[None]:
    """Run code of a user's `module`, so that its `os.chdir` holds for that module alone.

    Otherwise our own paths, and other people's imports and files, would move with it.
    """
    home = os.getcwd()
    if module in _FOLDERS:
        os.chdir(_FOLDERS[module])
    try:
        yield
    finally:
        if (folder := os.getcwd()) != home:
            _FOLDERS[module] = folder
            os.chdir(home)


def trusted() -> list[str]:
    """The `module:factory` names that checkpoints may call."""
    return listed_in(TRUSTED)


def trust(*factories: str | Callable[..., Any]) -> None:
    """Allow checkpoints to call your code, for their network or their features.

    Args:
        *factories: Each is a `module:factory` name, or the function or class itself.
    """
    add_to(TRUSTED, *(str(name_of(it)).strip() for it in factories))


@contextlib.contextmanager
def users_code(name: str) -> Iterator[None]:
    """Turn whatever goes wrong inside into an error that names the user's code."""
    try:
        yield
    except CRASHES as error:
        raise KaartspelError(f"{name} failed: {described(error)}") from error
