"""The names that guests give themselves: which are allowed, and which are the same to a reader.

The `regex` package knows the latest Unicode, where Python's own tables lack the newer emoji.
"""

import unicodedata
from collections.abc import Iterable

import regex

from kaartspel.play import limits
from kaartspel.play.errors import Refused
from kaartspel.play.words import WEB, words

_SPACES = regex.compile(r"[\s\N{BRAILLE PATTERN BLANK}]+")
_INVISIBLE = r"\p{Default_Ignorable_Code_Point}\p{Control}\p{Surrogate}\uFFF9-\uFFFC"
# These are invisible too, but they hold an emoji or a flag together, or shape a word.
_SHAPING = r"\p{Join_Control}\p{Variation_Selector}\p{Block=Tags}"
_NEEDLESS = regex.compile(rf"(?![{_SHAPING}])[{_INVISIBLE}]")
_UNSEEN = regex.compile(rf"[\s{_INVISIBLE}]")
_LONGEST_CHARACTER = 10  # Code points, as in a couple of two skin tones. More pile up as accents.
# Cyrillic and Greek have letters that look exactly like Latin ones, so a word keeps to one.
_DISGUISED = regex.compile(r"\p{Latin}[\p{Cyrillic}\p{Greek}]|[\p{Cyrillic}\p{Greek}]\p{Latin}")
_AS_LATIN = str.maketrans("авекмнорстухіјѕαβεζηικμνορτυχ", "abekmhopctyxijsabezhikmnoptyx")
_PAGE_NAMES = "seat_", "agent_", "unnamed_agent", "own_agent", "a_person"  # Keys of its words.


def checked_name(typed: str, taken: Iterable[str]) -> str:
    """`typed` without needless spaces and control characters, if it is a name that is free."""
    name = _NEEDLESS.sub("", _SPACES.sub(" ", typed))
    name = " ".join(unicodedata.normalize("NFC", name).split())
    characters, look = regex.findall(r"\X", name), _look(name)
    if (
        not regex.search(r"\P{Mark}", look)
        or len(characters) > limits.NAME
        or max(map(len, characters)) > _LONGEST_CHARACTER
    ):
        raise Refused("name", f"a name has 1 to {limits.NAME} characters")
    if any(_DISGUISED.search(_plain(word)) for word in name.split()):
        raise Refused("name_mixed")
    if look.rstrip("0123456789") in _reserved():  # The page numbers seats of the same name.
        raise Refused("name_reserved")
    if look in map(_look, taken):
        raise Refused("name_taken")
    return name


def _look(name: str) -> str:
    """What a reader goes by, to whom some letters of other alphabets are Latin ones."""
    return _plain(name).translate(_AS_LATIN)


def _plain(name: str) -> str:
    """Without letter case, typeface, spaces or invisible characters."""
    return unicodedata.normalize("NFKC", _UNSEEN.sub("", name)).casefold()


def _reserved() -> set[str]:
    """What the page, in any of its languages, calls a seat that is not a guest's."""
    return {
        _look(text.format(""))
        for language in (WEB / "words").glob("*/")
        for key, text in words(language.name).items()
        if key.startswith(_PAGE_NAMES)
    }
