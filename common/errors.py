"""The errors that bad input raises, with messages meant for the person who gave it."""

import difflib
import sys
import traceback
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

Model = TypeVar("Model", bound=BaseModel)
# What to catch around a user's own code. `sys.exit` there must not end our program in silence.
CRASHES = (Exception, SystemExit)


class KaartspelError(ValueError):
    """Input was refused; the message names the cause."""


class IllegalMove(KaartspelError):
    """A move was refused. `rule` is a short key for the rule, such as `"lone_queen"`."""

    def __init__(self, message: str, rule: str = "notation") -> None:
        super().__init__(message)
        self.rule = rule


class BrokenGame(KaartspelError):
    """A game's own code is at fault, and not an agent or whoever called it."""


def described(error: BaseException) -> str:
    """An error from a user's own code as one message: its type, its text, its file and its line.

    The line is the last one of the user's that ran, rather than one deep inside a library.
    """
    text = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
    not_theirs = {"kaartspel", *sys.stdlib_module_names}
    places = [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").split(".")[0] not in not_theirs
    ]
    # If all of it is installed code, then the part that we called is the user's.
    own = [it for it in places if "-packages" not in it] or places[:1]
    return f"{text} (in {own[-1]})" if own else text


def quoted(text: object) -> str:
    """Someone's input in quotes, cut short enough for a message."""
    try:
        shown = repr(text)
    except (ValueError, RecursionError):  # Python refuses a huge number or a deeply nested list.
        return f"a huge {type(text).__name__}"
    return shown if len(shown) <= 60 else shown[:57] + "..."


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message that `name` is no `kind` among `known`, with what may have been meant."""
    names = list(known)
    typed = str(name)[:100].lower()
    misplaced = [it for it in names if "." in it and it.split(".")[-1] == typed.split(".")[-1]]
    nearest = misplaced or difflib.get_close_matches(typed, names, n=1)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(names)}"
    return f"unknown {kind} {quoted(name)}; {advice}"


def validated(model: type[Model], values: Mapping[str, Any], kind: str = "setting") -> Model:
    """`values` as a `model`. Raises `KaartspelError`, which calls each bad key a `kind`."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        problems = [_problem(model, kind, problem) for problem in error.errors()[:5]]
        raise KaartspelError("\n".join(problems)) from None


def _problem(model: type[BaseModel], kind: str, problem: Mapping[str, Any]) -> str:
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return unknown(kind, key, _keys(model))
    if problem["type"] == "missing":
        return f"{kind} {key!r} is missing"
    reason = problem["msg"].removeprefix("Value error, ")
    if not key:
        return str(reason)
    return f"{kind} {key} = {quoted(problem['input'])}: {reason[0].lower()}{reason[1:]}"


def _keys(model: type[BaseModel]) -> Iterable[str]:
    yield from getattr(model, "other_keys", ())
    for name, field in model.model_fields.items():
        yield name
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from (f"{name}.{key}" for key in _keys(field.annotation))
