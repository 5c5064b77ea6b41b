"""Values as people type them on the command line: TOML, less the quotes that shells remove."""

import datetime
import re
from typing import Any

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.configs.reading import MAX_DEPTH, parse

# A token is a quoted string where a value may start, or else a single character.
_TOKEN = re.compile(r"""(?<![^\s,=\[{])(?:"[^"]*"|'[^']*')|.""", re.DOTALL)


def value_of(text: str, depth: int = 0) -> Any:
    """The number, flag, list or table that `text` spells, or else the text itself."""
    text = text.strip()
    if depth > MAX_DEPTH:
        raise KaartspelError(f"lists are nested more than {MAX_DEPTH} deep")
    if text.startswith("[") and text.endswith("]"):
        return items_of(text[1:-1], depth + 1)
    try:
        (value,) = parse(f"value = [{text}]")["value"]  # In a list, a "#" cannot cut it short.
    except KaartspelError:
        raise
    except ValueError:  # It is not TOML, or it is more than one value.
        return {"true": True, "false": False}.get(text.lower(), text)
    return text if isinstance(value, datetime.date | datetime.time) else value


def items_of(text: str, depth: int = 0) -> list[Any]:
    """The values between the commas that stand outside brackets and quotes."""
    items: list[list[str]] = [[]]
    level = 0
    for token in _TOKEN.findall(text):
        level += (token in "[{") - (token in "]}")
        if level < 0:
            break
        if token == "," and not level:
            items.append([])
        else:
            items[-1].append(token)
    if level:
        raise KaartspelError(
            "its brackets do not match; lists of lists go in one pair of their own"
        )
    texts = ["".join(item).strip() for item in items]
    if any(re.fullmatch(r"0\d+([eE][-+]?\d+)?", it) for it in texts[1:]):
        raise KaartspelError(
            f"a comma parts values, so write the numbers in {quoted(text)} as 0.004 or 1_000"
        )
    return [value_of(it, depth) for it in (texts if texts[-1] else texts[:-1])]
