"""The page's texts, for the terminal, and notes: sentences that are not yet in a language."""

import functools
import json
from collections.abc import Sequence
from pathlib import Path
from typing import NotRequired, cast

from typing_extensions import TypedDict  # Pydantic takes no other before Python 3.12.

WEB = Path(__file__).with_name("web")


class Note(TypedDict):
    key: str
    values: list["Value"]  # For {0}, {1} and so on in the key's text.


class SeatName(TypedDict):
    seat: int


class Step(TypedDict):
    move: str
    onto: NotRequired[list[str]]  # The cards on the table that it joins.


class Word(TypedDict):
    word: str  # The key of a text.


Value = int | float | list[str] | SeatName | Step | Word  # A list is of cards.


def note(key: str, *values: Value) -> Note:
    return {"key": key, "values": list(values)}


def in_english(note: Note, names: Sequence[str] = ()) -> str:
    """`KEY_one` is the text for a first value of 1, and `KEY_you` for one that is the reader."""
    values, texts = [_text(it, names) for it in note["values"]], words("en")
    variant = {"1": "_one", "you": "_you"}.get(values[0] if values else "", "")
    return texts.get(note["key"] + variant, texts[note["key"]]).format(*values)


def move_text(step: Step) -> str:
    return step["move"] + (f" (to {' '.join(step['onto'])})" if "onto" in step else "")


def _text(value: Value, names: Sequence[str]) -> str:
    if isinstance(value, list):
        return " ".join(value)
    if not isinstance(value, dict):
        return f"{value:g}"
    if "word" in value:
        return words("en")[cast(Word, value)["word"]]
    return move_text(cast(Step, value)) if "move" in value else names[value["seat"]]


@functools.cache
def words(language: str) -> dict[str, str]:
    parts = (json.loads(path.read_bytes()) for path in (WEB / "words" / language).glob("*.json"))
    return {key: text for part in parts for key, text in part.items()}
