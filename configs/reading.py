"""Reading the TOML that people write, in files and on the command line."""

import re
import tomllib
from typing import Any

from kaartspel.common.errors import KaartspelError

MAX_DEPTH = 16
_PART = r"""(?:[\w-]+|"(?:\\.|[^"\\\n])*+"|'[^'\n]*')"""
_LONG_KEY = re.compile(rf"(?:\.[ \t]*{_PART}[ \t]*){{{2 * MAX_DEPTH}}}")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def parse(text: str) -> dict[str, Any]:
    """As `tomllib.loads`. A number such as 1.000, which is a thousand to the Dutch, stays text.

    A key that takes fractions reads that text as a float, and one for whole numbers refuses it.
    """
    if _LONG_KEY.search(text):  # Parsing takes memory by the square of a key's length.
        raise KaartspelError(f"a key has more than {MAX_DEPTH} parts")
    try:
        values = tomllib.loads(text, parse_float=_fraction)
    except tomllib.TOMLDecodeError:
        raise
    except RecursionError:
        raise _too_deep() from None
    except ValueError:  # Python's own limit on the digits of an integer.
        raise KaartspelError("a number has thousands of digits") from None
    check_size(values)
    return values


def check_size(value: object, depth: int = 0) -> None:
    """Refuse what could not even be copied, or shown in a message."""
    if depth > MAX_DEPTH:
        raise _too_deep()
    if isinstance(value, int) and value.bit_length() > 128:
        raise KaartspelError("a number has more than 38 digits")
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            check_size(item, depth + 1)


def _fraction(text: str) -> float | str:
    return text if _THOUSANDS.fullmatch(text) else float(text)


def _too_deep() -> KaartspelError:
    return KaartspelError(f"keys or lists are nested more than {MAX_DEPTH} deep")
