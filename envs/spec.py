"""What a game provides, so that everything else is written once for all games."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict

from kaartspel.envs.cards import Pack, Row
from kaartspel.envs.layout import Layout
from kaartspel.envs.loops import Loops


def _not_a_flag(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("input should be a number")
    return value


Whole = Annotated[int, BeforeValidator(_not_a_flag)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Settings(BaseModel):
    """A game's table size and house rules."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    players: int

    def state_fields(self) -> dict[str, int]:
        """The values that a state starts with."""
        return self.model_dump()


@dataclass(frozen=True)
class GameSpec:
    """One game. Its functions take a state: one row of an array of dtype `state`."""

    name: str
    version: int  # Goes up when rules, deals, actions or observations change.
    settings: type[Settings]
    max_players: int
    pack: Pack
    state: np.dtype
    layout: Layout
    actions: int
    loops: Loops
    round_scale: float  # A large round margin, to bring rewards near the range -1 to 1.
    worst_margin: float  # No round loses more than this against the others.
    refusals: dict[int, tuple[str, str]]  # The kernel's reasons, each as a key and a sentence.
    action: Callable[[Any, str], int]
    move: Callable[[Any, int], str]
    scores: Callable[[Any], list[Any]]
    hands: Callable[[Any], list[list[str]]]
    view: Callable[[Any, int], dict[str, Any]]
    shown: Callable[[Any], dict[str, Any]]  # The hands and result of a round that just ended.
    table: Callable[[dict[str, Any]], list[Row]]  # A view laid out; {2} in a label is seat 2.
    redeal: Callable[[np.ndarray, int, np.random.Generator, Sequence[str]], np.ndarray]

    def seen(self, state: Any, settings: Settings, seat: int) -> dict[str, Any]:
        """`view`, with the entries that all games have."""
        return {
            "game": self.name,
            "settings": settings.model_dump(),
            "seat": seat,
            "round": int(state["round"]),
            "to_move": None if state["is_over"] else int(state["to_move"]),
            "is_over": bool(state["is_over"]),
            "winners": np.flatnonzero(state["payoffs"]).tolist(),
            "scores": self.scores(state),
            **self.view(state, seat),
        }
