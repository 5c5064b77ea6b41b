"""Why a move is advised, from nothing but what the mover can work out."""

from typing import Any

from kaartspel.agents import Verdict
from kaartspel.envs import Game
from kaartspel.play.words import Note

TELLING = 0.05  # How much more often something must happen after a move to be given as a reason.


class Reasons:
    """What can be said of one position. In each list, the most telling note comes first."""

    def __init__(self, game: Game, effort: float) -> None:
        self.game, self.effort, self.seat = game, effort, game.to_move or 0
        self.view: Any = game.view(self.seat)

    @property
    def is_toss_up(self) -> bool:
        """Whether the choice is between unseen cards, so that any cost of a move is only noise."""
        return False

    def merits(self, best: Verdict) -> list[Note]:
        """What speaks for the advised move. It is {0} in the texts, before the notes' values."""
        return []

    def against(self, worse: Verdict, best: Verdict) -> list[Note]:
        """Why one move is worse than the best. In the texts, the two moves are {0} and {1}."""
        return []

    def reading(self) -> list[Note]:
        """What the advice takes the others to hold."""
        return []


def more_often(fact: str, after: Verdict, than: Verdict) -> tuple[int, int] | None:
    """In what percentage of the playouts `fact` holds after each move, if that tells them apart."""
    more, less = after.facts.get(fact, 0), than.facts.get(fact, 0)
    return (round(100 * more), round(100 * less)) if more - less >= TELLING else None
