"""What a game provides, so that everything else is written once for all games."""

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict

from kaartspel.envs.cards import Pack, Row
from kaartspel.envs.jit import Struct
from kaartspel.envs.layout import Layout
from kaartspel.envs.loops import Loops
from kaartspel.envs.views import RoundResult, View, listed

SHIPPED = "duizenden", "eenendertigen"


def _plainly_whole(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("input should be a number")
    if isinstance(value, str) and re.search(r"\d[.,]\d{3}", value):  # 1.000 would be read as 1.
        raise ValueError("write a whole number without points or commas, as 1000 or 1_000")
    return value


Whole = Annotated[int, BeforeValidator(_plainly_whole)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Settings(BaseModel):
    """A game's table size and house rules."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    players: int

    def state_fields(self) -> dict[str, int]:
        """The values that a state starts with."""
        return self.model_dump()

    def stakes(self) -> int:
        """How many times the game's `worst_margin` a round can cost under these house rules."""
        return 1


@dataclass(frozen=True)
class GameSpec:
    """One game. Its functions take a state: one row of an array of dtype `state`."""

    name: str
    version: int  #: Goes up when rules, deals, actions or observations change.
    settings: type[Settings]
    max_players: int
    pack: Pack  #: The cards.
    state: np.dtype  #: The fields of a match, starting with `shared_fields`.
    layout: Layout  #: The parts of an observation.
    actions: int  #: How many action numbers there are.
    loops: Loops  #: What `compile_loops` makes of the rules.
    round_scale: float  #: A large round margin, to bring rewards near the range -1 to 1.
    worst_margin: float  #: The most that a seat can fall behind the others in one round.
    refusals: dict[int, tuple[str, str]]  #: The kernel's reasons, each as a key and a sentence.
    action: Callable[[Struct, str], int]  #: Reads a move's text.
    move: Callable[[Struct, int], str]  #: Writes a move's text.
    scores: Callable[[Any], np.ndarray]  #: By seat, of one state or of an array of them.
    hands: Callable[[Struct], list[list[str]]]  #: Every seat's cards, by name.
    view: Callable[[Struct, View], View]  #: Adds the game's own keys, for the view's `seat`.
    shown: Callable[[Struct], RoundResult]  #: Of a round that has just ended.
    #: Lays a view out in rows; {2} in a label is the name of seat 2.
    table: Callable[[Any], list[Row]]
    #: Writes many moves of one state, where that is quicker than `move` for each.
    moves: Callable[[Struct, list[int]], list[str]] | None = None
    on_offer: Callable[[Any], str] = lambda view: ""  #: What lies open when a turn starts.
    #: What a turn's first move showed its player.
    just_seen: Callable[[Any], str] = lambda view: ""
    #: Given (observations, actions, starts), the first row that compiled agents cannot read, or -1.
    first_unsound: Callable[..., int] = lambda *arrays: -1
    #: Given (trail, seat, seed, decks), this fills `decks`, by world and reshuffle, with orders of
    #: the cards that keep what `seat` saw in `trail`, the round's states so far. Search needs it.
    shuffle_hidden: Callable[..., None] | None = None
    #: For a variant: the game that it changes, then the one that that game changes, and so on.
    bases: tuple[str, ...] = ()
    #: What a player is after: to win the match, or as in poker the points of its rounds.
    played_for: Literal["wins", "points"] = "points"
    #: Whether a trained agent draws its move by its policy's odds, as it must in order to bluff.
    samples: bool = True
    positions: Any = None  #: How a seat's knowledge is written as text and read back.

    @property
    def is_shipped(self) -> bool:
        """Whether this is one of our own games, and not a user's game or variant."""
        return self.name in SHIPPED

    @property
    def family(self) -> tuple[str, ...]:
        """The games whose agents can play this one: itself first, and then its `bases`."""
        return self.name, *self.bases

    def seen(self, state: Struct, settings: Settings, seat: int) -> View:
        """What `seat` may know of `state`. `last_round` is None, as a state does not keep it."""
        shared: View = {
            "game": self.name,
            "settings": settings.model_dump(),
            "seat": seat,
            "round": int(state["round"]),
            "to_move": None if state["is_over"] else int(state["to_move"]),
            "is_over": bool(state["is_over"]),
            "winners": np.flatnonzero(state["payoffs"]).tolist(),
            "scores": listed(self.scores(state)[: settings.players]),
            "last_round": None,
        }
        return self.view(state, shared)

    def blank(self, settings: Settings) -> np.ndarray:
        """The bytes of a state that has its settings and no cards yet; do not write to them."""
        return _blank(self.state, settings)


@functools.lru_cache(4096)
def _blank(fields: np.dtype, settings: Settings) -> np.ndarray:
    state = np.zeros(1, fields)
    for name, value in settings.state_fields().items():
        state[name] = value
    return state.view(np.uint8)
