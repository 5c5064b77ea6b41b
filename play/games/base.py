"""The questions that the table asks of a game, with answers that suit any game."""

import re
from typing import Any, ClassVar, NotRequired, TypedDict

from kaartspel.envs import Game
from kaartspel.envs.clauses import english_card
from kaartspel.envs.views import RoundResult
from kaartspel.play.games.reasons import Reasons
from kaartspel.play.words import Note


class Entry(TypedDict):
    """A move, and what everyone at the table saw it do."""

    number: int  # How many moves came before it.
    round: int
    seat: int
    move: str
    notes: list[Note]
    onto: NotRequired[list[str]]  # The cards on the table that it joined.
    meld: NotRequired[list[int]]  # Where its cards now lie: a seat, and which of its melds.


class Place(TypedDict):
    """A kind of move, and the meld that it is aimed at, if any."""

    kind: str
    seat: int | None
    meld: int | None


class Way(Place):
    cards: list[str]  # What lies there afterwards.
    moves: list[str]
    ending: str | None  # How the round ends, if this ends it.


class Blocked(Place):
    rule: str
    instead: NotRequired[Note]  # What can be done with these cards.


class Ways(TypedDict):
    ways: list[Way]
    blocked: list[Blocked]


class TableGame:
    dutch: ClassVar[dict[str, str]] = {}  # Phrases that the terminal takes, and the game's own.
    reasons: ClassVar[type[Reasons]] = Reasons

    def can_take_back(self, move: str) -> bool:
        """Whether `move` shows its player nothing new, and leaves the turn with them."""
        return False

    def play(self, game: Game, move: str) -> tuple[Entry, RoundResult | None]:
        """Play `move`, and say what it did."""
        seat, number = game.to_move or 0, len(game.moves)
        before = game.view(seat)
        result = game.play(move)
        entry = Entry(
            number=number, round=before["round"], seat=seat, move=game.moves[-1], notes=[]
        )
        self.describe(entry, before, result or game.view(seat))
        return entry, result

    def describe(self, entry: Entry, before: Any, after: Any) -> None:
        """Add to `entry`, from public keys only. `after` is a view, or the result of the round."""

    def ways(self, game: Game, cards: list[str]) -> Ways:
        """What the mover can do with exactly `cards`, where that takes more than one move."""
        return {"ways": [], "blocked": []}

    def warning(self, move: str, result: RoundResult) -> str | None:
        """The key of a text, if the mover could have foreseen `result` and may have missed it."""
        return None

    def remarks(self, view: Any) -> list[Note]:
        """What the terminal says below the table."""
        return []

    def understand(self, game: Game, typed: str) -> list[str]:
        """The moves that someone typed, in the game's own words."""
        text = " ".join(typed.lower().split())
        for phrase in sorted(self.dutch, key=len, reverse=True):
            text = re.sub(rf"\b{phrase}\b", self.dutch[phrase].upper(), text)
        return [" ".join(map(english_card, text.split()))]
