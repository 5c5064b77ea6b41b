"""Users' own code, named as `module:factory`."""

import importlib
import itertools
import os
import re
import sys
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from kaartspel.envs.errors import KaartspelError

# The code that checkpoints may name. In the environment, so that workers inherit it.
TRUSTED = "KAARTSPEL_TRUST"
LOCAL = "__local__"  # Stands for the module of a lambda, or other code that cannot be imported.
_LOCALS: dict[str, Callable[..., Any]] = {}


def is_factory(name: str) -> bool:
    """Whether `name` has the form `module:factory`. One letter and a colon is a Windows drive."""
    return re.fullmatch(r"[^\W\d][\w.]+:[^\W\d]\w*", name) is not None


def name_of(code: object) -> object:
    """A function or class as the `module:name` by which a stored config finds it again."""
    if not callable(code):
        return code
    module, name = getattr(code, "__module__", ""), getattr(code, "__name__", type(code).__name__)
    if getattr(sys.modules.get(module), name, None) is code and is_factory(f"{module}:{name}"):
        return f"{module}:{name}"
    stem = f"{LOCAL}:{re.sub(r'[^A-Za-z0-9_]', '', name)}"
    names = (f"{stem}_{number}" if number > 1 else stem for number in itertools.count(1))
    return next(name for name in names if _LOCALS.setdefault(name, code) == code)


def _checked(name: str) -> str:
    if name and not is_factory(name):
        raise ValueError("write it as module:factory")
    return name


Code = Annotated[str, BeforeValidator(name_of), AfterValidator(_checked)]


def import_factory(name: str) -> Callable[..., Any]:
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
    except Exception as error:
        raise KaartspelError(f"cannot import {name}: {type(error).__name__}: {error}") from error
    if not callable(factory):
        raise KaartspelError(f"{name} is not a function or a class")
    return factory


def trusted() -> list[str]:
    return os.environ.get(TRUSTED, "").split()


def trust(*factories: str | Callable[..., Any]) -> None:
    """Allow checkpoints to call these `module:factory` names, for their network or features."""
    os.environ[TRUSTED] = " ".join(
        dict.fromkeys([*trusted(), *(str(name_of(it)) for it in factories)])
    )
