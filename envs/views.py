"""What every game tells a seat, as plain data that is ready for JSON. A game adds its own keys."""

from typing import Any, TypedDict

import numpy as np


class RoundResult(TypedDict):
    """A finished round, with the hands open. Lists are by seat."""

    round: int
    ending: str
    ended_by: int | None
    hands: list[list[str]]
    scores: list[float]
    outcomes: list[str]  # What the round meant for each seat, in words; empty if it took no part.


class View(TypedDict):
    game: str
    settings: dict[str, Any]
    seat: int
    round: int
    to_move: int | None
    is_over: bool
    winners: list[int]
    scores: list[float]
    last_round: RoundResult | None


def listed(scores: np.ndarray) -> list[float]:
    """The scores as a list in which whole numbers are ints, so that they print as 3, not 3.0."""
    return [int(score) if score % 1 == 0 else score for score in scores.tolist()]
