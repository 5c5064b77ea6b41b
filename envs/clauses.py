"""The text of a position, as people type it: `hand AH KH 7C; pot QH 8S 9D; lives 3 1`.

A *clause* is a keyword, perhaps a seat, and values. Each game says which clauses it has.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from kaartspel.common.errors import IllegalMove, KaartspelError, quoted, unknown, validated
from kaartspel.envs.cards import words
from kaartspel.envs.jit import Struct
from kaartspel.envs.spec import GameSpec

LONGEST = 5000  # Characters. The longest positions of real play have under 2,000.
NONE = "none"
# A Dutch card is rank then suit too: boer, vrouw, heer; klaveren, ruiten. None is another English.
_DUTCH_CARD = re.compile(r"(\*?)([2-9TJQKABVH])([CDHSKR])")
_RANKS, _SUITS = str.maketrans("BVH", "JQK"), str.maketrans("KR", "CD")
_SPELLED_CARD = re.compile(
    r"\b(k(?=l)|r|h|s)(?:laver(?:en)?|uiten|arten|choppen)[ -]?(aas|heer|vrouw|boer|10|[2-9])\b",
    re.IGNORECASE,
)
_SHARED = {"seat": "stoel plaats", "turn": "beurt", "round": "ronde", "lap": "rondje"}
_WORDS = dict.fromkeys(["geen", "niemand", "nobody"], NONE)
_WORDS |= {"ik": "me", "joker": "*", "dicht": "closed", "pakken": "draw", "leggen": "lay"}
_TRUTHS = {"ja": True, "nee": False, "yes": True, "no": False, "true": True, "false": False}

Clause = tuple[Any, ...]  # To write: the keyword, and then seats, numbers or names of cards.
Typed = list[tuple[str, list[str]]]  # As read: each keyword, with the words after it.


class BadPosition(KaartspelError):
    """A position was refused. `rule` is a key for why, if the page has words for that."""

    def __init__(self, message: str, rule: str | None = None) -> None:
        super().__init__(message)
        self.rule = rule


class PositionForm(NamedTuple):
    """How a game's positions are written and read."""

    keywords: Mapping[str, str]  # Each with the other words for it, such as the Dutch one.
    scores: str  # The keyword that has a number for every seat.
    seats: tuple[str, ...]  # Those whose values are seats. Without one: the player before you.
    # Those that start with a seat. Without one they mean the player so many places to your left.
    by_seat: Mapping[str, int]
    write: Callable[[Struct, int], Iterable[Clause]]  # All that a seat knows of a state.
    # Changes a freshly dealt state into the position, with the unknown cards in any order.
    read: Callable[["Clauses", np.ndarray], None]
    # Given (spec, states, seat), this takes the hidden hands from each `deck`, and gives which
    # states the rules could have led to.
    deal: Callable[[GameSpec, np.ndarray, int], np.ndarray]
    impossible: str  # Why no deal may fit.


def english_card(word: str) -> str:
    """The name of the card that `word` is in either language, or else `word`."""
    card = _DUTCH_CARD.fullmatch("".join(words(word)))
    return card[1] + card[2].translate(_RANKS) + card[3].translate(_SUITS) if card else word


def clause_text(clause: Clause) -> str:
    return " ".join(map(str, clause)).replace(" ,", ",")


def setting_text(key: str, value: Any) -> str:
    return f"{key}={str(value).lower() if isinstance(value, bool) else value}"


class Clauses:
    """A position's text, taken apart. `assumed` gathers what is asked for and was left out."""

    def __init__(self, spec: GameSpec, text: str, rules: Mapping[str, Any], seed: int) -> None:
        self.spec, self.form, self.assumed = spec, spec.positions, list[str]()
        self.generator = np.random.default_rng(seed)
        self._placed: Counter[int] = Counter()
        self._read: set[tuple[str, int | None]] = set()
        self.rules, (typed, settings) = dict(rules), _split(spec, text)
        for key, values in settings:
            self._set(key, " ".join(values))
        self._count_players(typed)
        try:
            self.settings = validated(spec.settings, self.rules)
        except KaartspelError as error:
            raise BadPosition(str(error)) from None
        self.players, self._given = self.settings.players, dict[tuple[str, int | None], list[str]]()
        self.seat = 0  # Whose position it is.
        for key, values in sorted(typed, key=lambda it: it[0] != "seat"):
            self._keep(key, [str(self.seat) if it == "me" else it for it in values])
            self.seat = self.stated("seat", 0, self.players - 1, 0)

    def has(self, key: str, seat: int | None = None) -> bool:
        return (key, seat) in self._given

    def words(self, key: str, default: Iterable[Any] = (), seat: int | None = None) -> list[str]:
        """A clause's values. If it is left out, those of `default` are assumed."""
        self._read.add((key, seat))
        if self.has(key, seat):
            return [it for it in self._given[key, seat] if it != NONE]
        if values := [str(it) for it in default]:
            self.assumed.append(clause_text((key, *[seat] * (seat is not None), *values)))
        return values

    def assume_none(self, key: str, *alike: str) -> None:
        """Say so if the text has no clause of these kinds, for any seat."""
        if not any(it in (key, *alike) for it, _ in self._given):
            self.assumed.append(f"{key} {NONE}")

    def cards(self, key: str, default: Iterable[int] = (), seat: int | None = None) -> list[int]:
        typed = self.words(key, self.spec.pack.listed(default), seat)
        return [self.card(key, word) for word in typed]

    def card(self, key: str, word: str) -> int:
        try:
            return self.spec.pack.card("".join(words(english_card(word))))
        except IllegalMove as error:
            raise BadPosition(f"{key}: {error}") from None

    def numbers(
        self, key: str, low: int, high: int, default: Iterable[int] = (), seat: int | None = None
    ) -> list[int]:
        return [_number(key, word, low, high) for word in self.words(key, default, seat)]

    def number(self, key: str, low: int, high: int, default: int, seat: int | None = None) -> int:
        if len(numbers := self.numbers(key, low, high, [default], seat)) != 1:
            raise BadPosition(f"{key} takes one number" + " after the seat" * (seat is not None))
        return numbers[0]

    def stated(self, key: str, low: int, high: int, usual: int) -> int:
        """A number for which the `usual` value goes without saying."""
        return self.number(key, low, high, usual) if self.has(key) else usual

    def mover(self) -> int:
        return self.stated("turn", 0, self.players - 1, self.seat)

    def scores(self, low: int, high: int, default: int) -> list[int]:
        """One number stands for every seat."""
        key = self.form.scores
        scores = self.numbers(key, low, high, [default] * self.players)
        if len(scores) not in (1, self.players):
            raise BadPosition(f"{key} takes a number for each of the {self.players} players")
        return scores * (self.players // len(scores))

    def place(self, cards: Iterable[int]) -> None:
        """Note that `cards` lie somewhere."""
        self._placed.update(cards)

    def unplaced(self, pack: Sequence[int]) -> list[int]:
        """The rest of `pack`, sorted. Raises `BadPosition` if a card was placed too often."""
        if too_many := self._placed - Counter(pack):
            name, times = self.spec.pack.names[card := min(too_many)], self._placed[card]
            raise BadPosition(
                f"the position has {name} {times} times, and the game has {pack.count(card)}"
            )
        return sorted((Counter(pack) - self._placed).elements())

    def known(self, seat: int, hand: list[int]) -> list[int]:
        """The cards that everyone knows `seat` to hold. `hand` is that of the position's seat."""
        known = self.cards("holds", seat=seat)
        if seat != self.seat:
            self.place(known)
        elif Counter(known) - Counter(hand):
            raise BadPosition(f"holds {seat}: that is your seat, so these must be in your hand")
        return known

    def check_all_read(self) -> None:
        for key, seat in self._given:
            if (key, seat) not in self._read:
                clause = key if seat is None else f"{key} {seat}"
                raise BadPosition(f"{clause} does not fit the rules or the rest of this position")

    def _set(self, key: str, text: str) -> None:
        """A setting without a value is switched on."""
        value = int(text) if _is_number(text) else _TRUTHS.get(text.lower(), text or True)
        if setting_text(key, self.rules.setdefault(key, value)) != setting_text(key, value):
            raise BadPosition(f"{key} is given twice, as {self.rules[key]} and {quoted(value)}")

    def _count_players(self, typed: Typed) -> None:
        """If the table size is left out, it is the smallest that has the seats that are named."""
        if "players" in self.rules:
            return
        sizes = [2]
        for key, values in typed:
            if key == self.form.scores:
                sizes.append(len(values))
            elif key in (*self.form.seats, "seat", "turn") or self._names_seat(key, values):
                named = values[:1] if key in self.form.by_seat else values
                sizes += [int(it) + 1 for it in named if _is_number(it)]
        self.rules["players"] = min(max(sizes), self.spec.max_players)
        self.assumed.append(f"players={self.rules['players']}")

    def _names_seat(self, key: str, values: list[str]) -> bool:
        """In `cards 9` the number is no seat, as no value would be left."""
        return key in self.form.by_seat and len(values) > 1 and _is_number(values[0])

    def _keep(self, key: str, values: list[str]) -> None:
        seat = None
        if self._names_seat(key, values):
            seat = _number(f"the seat in {key}", values.pop(0), 0, self.players - 1)
        elif key in self.form.by_seat:
            seat = (self.seat + self.form.by_seat[key]) % self.players
        elif key in self.form.seats and not values:
            values = [str((self.seat - 1) % self.players)]
        if self.has(key, seat):
            if key != "melds":
                raise BadPosition(f"{key} is given twice")
            values = [*self._given[key, seat], ",", *values]
        self._given[key, seat] = values


def _split(spec: GameSpec, text: str) -> tuple[Typed, Typed]:
    """The clauses and the settings in `text`. A keyword starts a new one, semicolon or not."""
    synonyms, fields = spec.positions.keywords | _SHARED, spec.settings.model_fields
    keywords = {word: key for key, others in synonyms.items() for word in (key, *others.split())}
    names = {key: key for key in fields} | {"spelers": "players"}
    clauses, settings = Typed(), Typed()
    for part in re.split(r"[;\n]", _tidied(text)):
        values: list[str] | None = None  # Of the clause or the setting that is being read.
        needs_value = False
        for word, equals in re.findall(r"(,|[^\s,:=]+)(\s*=)?", part):
            plain = word.lower()
            if needs_value:  # It may look like a keyword, as in scoring=lives.
                settings[-1][1].append(word)
                needs_value = False
            elif plain in names and (equals or plain not in keywords):
                settings.append((names[plain], values := []))
                needs_value = bool(equals) or fields[names[plain]].annotation is not bool
            elif plain in keywords:
                clauses.append((keywords[plain], values := []))
            elif values is not None and not equals:
                values.append(_WORDS.get(plain, plain if plain in _WORDS.values() else word))
            elif word != ",":
                raise BadPosition(unknown("clause", word, [*synonyms, *fields]))
    for key, values in clauses + settings:
        values[:] = [it for it in values if it != "," or key == "melds"]
    return clauses, settings


def _tidied(text: str) -> str:
    """Without quotes and the marks that phones add, and with one word for each name."""
    if not isinstance(text, str) or len(text) > LONGEST:
        raise BadPosition(f"a position is a text of at most {LONGEST:,} characters")
    text = re.sub("[\ufeff\ufe0e\ufe0f'\"\u2018-\u201d]", "", text).replace("\N{MINUS SIGN}", "-")
    text = _SPELLED_CARD.sub(lambda it: it[2][0].replace("1", "T") + it[1], text)
    return re.sub(r"vuile\s+was", "aside", text, flags=re.IGNORECASE)


def _is_number(word: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,8})", word))


def _number(key: str, word: str, low: int, high: int) -> int:
    if not _is_number(word) or not low <= int(word) <= high:
        raise BadPosition(f"{key} is a whole number from {low} to {high}, not {quoted(word)}")
    return int(word)


def as_bits(cards: Iterable[int]) -> int:
    return sum(1 << card for card in set(cards))


def from_bits(cards: int) -> list[int]:
    return [card for card in range(int(cards).bit_length()) if int(cards) >> card & 1]
