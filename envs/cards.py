"""The card encoding: a card's number is `suit * len(ranks) + rank`, and a joker comes last."""

from collections.abc import Iterable

import numpy as np

from kaartspel.common.errors import IllegalMove, quoted

SUITS = "CDHS"
SUIT_SYMBOLS = dict(zip(SUITS, "♣♦♥♠", strict=True))
NO_CARD = -1
MAX_MOVE_LENGTH = 200
FACE_DOWN = "??"

Row = tuple[str, list[list[str]]]  # A label, and groups of cards that lie side by side.

# Suit symbols, filled or outlined, become letters. The invisible marks that phones add are dropped.
_PLAIN = str.maketrans("♣♦♥♠♧♢♡♤", SUITS * 2, "\ufe0e\ufe0f\ufeff")


def words(text: str) -> list[str]:
    """Typed text as upper-case words, with `T` for 10 and letters for suit symbols."""
    return text.translate(_PLAIN).upper().replace("10", "T").split()


def move_words(move: str) -> tuple[str, list[str]]:
    """A move's verb, in lower case, and the words after it."""
    if not isinstance(move, str) or len(move) > MAX_MOVE_LENGTH or not words(move):
        raise IllegalMove(f"{quoted(move)} is not a move")
    verb, *rest = words(move)
    return verb.lower(), rest


class Pack:
    """The distinct cards of a game: each of `ranks` in each of `suits`, and perhaps a joker."""

    def __init__(self, ranks: str, joker: bool = False, suits: str = SUITS) -> None:
        self.ranks, self.suits = ranks, suits
        self.names = [rank + suit for suit in suits for rank in ranks] + ["*"] * joker
        self._numbers = {name: card for card, name in enumerate(self.names)}

    def card(self, word: str) -> int:
        """The number of the card named `word`. Raises `IllegalMove` if there is none."""
        if word not in self._numbers:
            raise IllegalMove(
                f"{quoted(word)} is not a card of this game: "
                f"write a rank ({' '.join(self.ranks)}) and then a suit ({' '.join(self.suits)})"
            )
        return self._numbers[word]

    def listed(self, cards: Iterable[int]) -> list[str]:
        """The names of the cards with these numbers."""
        return [self.names[card] for card in cards]

    def counted(self, counts: np.ndarray) -> list[str]:
        """The names of the cards in a plane that counts each card."""
        return self.listed(np.repeat(np.arange(len(counts)), counts).tolist())
