"""Users' own code, named as `module:factory`."""

import importlib
import os
import re
import sys
from collections.abc import Callable
from typing import Any

from kaartspel.envs.errors import KaartspelError

# The network factories that checkpoints may name. In the environment, so that workers inherit it.
TRUSTED = "KAARTSPEL_TRUST"


def is_factory(name: str) -> bool:
    """Whether `name` has the form `module:factory`. One letter and a colon is a Windows drive."""
    return re.fullmatch(r"[^\W\d][\w.]+:[^\W\d]\w*", name) is not None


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
    """Allow checkpoints to build their network by calling these `module:factory` names."""
    os.environ[TRUSTED] = " ".join(dict.fromkeys([*trusted(), *factories]))
