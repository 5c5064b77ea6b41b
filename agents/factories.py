"""Users' own code, named as `module:factory`."""

import importlib
import os
import re
import sys
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator

from kaartspel.envs.errors import KaartspelError

# The code that checkpoints may name. In the environment, so that workers inherit it.
TRUSTED = "KAARTSPEL_TRUST"


def is_factory(name: str) -> bool:
    """Whether `name` has the form `module:factory`. One letter and a colon is a Windows drive."""
    return re.fullmatch(r"[^\W\d][\w.]+:[^\W\d]\w*", name) is not None


def name_of(code: object) -> object:
    """A function or class as the `module:name` by which a stored config finds it again."""
    if not callable(code):
        return code
    module, name = getattr(code, "__module__", ""), getattr(code, "__name__", "")
    if getattr(sys.modules.get(module), name, None) is not code:
        raise ValueError("define it with def or class, at the top level of a module or notebook")
    return f"{module}:{name}"


def _checked(name: str) -> str:
    if name and not is_factory(name):
        raise ValueError("write it as module:factory")
    return name


Code = Annotated[str, BeforeValidator(name_of), AfterValidator(_checked)]


def import_factory(name: str) -> Callable[..., Any]:
    module, attribute = name.split(":")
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


def trust(*factories: str) -> None:
    """Allow checkpoints to call these `module:factory` names, for their network or features."""
    os.environ[TRUSTED] = " ".join(dict.fromkeys([*trusted(), *factories]))
