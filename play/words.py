"""The page's texts, for the terminal, and notes: sentences that are not yet in a language."""

import functools
import json
from pathlib import Path

from typing_extensions import TypedDict  # Pydantic takes no other before Python 3.12.

WEB = Path(__file__).with_name("web")


class Note(TypedDict):
    key: str
    values: list["Value"]  # For {0}, {1} and so on in the key's text.


class SeatName(TypedDict):
    seat: int


Value = int | float | list[str] | SeatName  # A list is of cards.


def note(key: str, *values: Value) -> Note:
    return {"key": key, "values": list(values)}


@functools.cache
def words(language: str) -> dict[str, str]:
    parts = (json.loads(path.read_bytes()) for path in (WEB / "words" / language).glob("*.json"))
    return {key: text for part in parts for key, text in part.items()}
