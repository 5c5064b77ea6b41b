"""All that agents know of a game beyond its rules, in one record that the game brings along."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kaartspel.agents.named_features import Features, named_floats
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game
from kaartspel.envs.loops import NO_ACTION


@dataclass(frozen=True)
class Oracle:
    """What training may see of a game and agents may not: it reads whole states."""

    hidden: np.dtype = field(default_factory=named_floats)  # The critic's extra features,
    reveal: Callable[..., None] = lambda states, rows, hidden: None  # which this fills in.
    # (states, rows, out): each seat's chance of winning the match, judged by the score alone.
    win_chances: Callable[..., None] | None = None
    # Figures for card players, from positions, the moves made in them, the state after each round,
    # and the share of the seats that made those moves.
    habits: Callable[[np.ndarray, np.ndarray, np.ndarray, float], dict[str, float]] = lambda *_: {}
    endings: tuple[str, ...] = ()  # What the numbers in a state's `ending` stand for.


class Playouts(NamedTuple):
    """How each world's round went for the seat that looks ahead."""

    chance: np.ndarray  # Of winning the match, after the round.
    margin: np.ndarray  # The seat's lead over the others in this round, in points or lives.
    own_points: np.ndarray
    turns: np.ndarray  # How often the turn passed on before the round ended.
    reply: np.ndarray  # The next player's first action, or -1.
    call_turn: np.ndarray  # The `turns` when the game's `Search.call` was made, or -1.
    is_own_call: np.ndarray
    decisions: np.ndarray  # The work that it took.
    # The mean of the critic's estimates less `chance`, which stands in for any that are missing.
    correction: np.ndarray
    judged: np.ndarray  # The share of those estimates that the round lasted long enough for.


def all_different(states: np.ndarray) -> np.ndarray:
    return np.arange(len(states))


@dataclass(frozen=True)
class Search:
    """What a game may add to looking ahead."""

    # Given a world and some legal actions, this finds whole turns that a policy may miss.
    lines: Callable[[Batch, list[int]], list[list[int]]] = lambda world, actions: []
    # What a verdict tells besides the chance, by name, with a value for each playout.
    facts: Callable[[Playouts], dict[str, np.ndarray]] = lambda playouts: {}
    call: int = NO_ACTION  # An action that the facts tell of, such as verbied.
    # A slower and better estimate than the oracle's `win_chances`.
    win_chances: Callable[..., None] | None = None
    # Given the mover's observation and some worlds, how well each explains the others' earlier
    # moves. It is for a position that was set up, as that has no moves to weigh its worlds by.
    plausibility: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None
    # With long rounds `plausibility` weighs all worlds, playouts get a critic, and `master` gains.
    has_long_rounds: bool = False
    # Gets the states, rows and actions of a step. It may reorder cards that nobody has seen, so
    # that two playouts of one world keep the same luck.
    align: Callable[[np.ndarray, np.ndarray, np.ndarray], None] = lambda states, rows, actions: None
    # What the mover's hand is worth after a move, where that can decide between equal moves.
    worth_after: Callable[[Game, str], float] = lambda game, move: 0
    # States for which this is equal play out alike.
    likeness: Callable[[np.ndarray], np.ndarray] = all_different
    # Given the players who are still in, this is about the decisions played out in a second.
    speed: Callable[[int], float] = lambda players: 170_000

    # The rest is for `Lookahead`, which weighs this many worlds. With none, `exploit` only trains.
    pool: int = 256
    # Whether that pool holds nearly every hand that one opponent could have.
    is_exhaustive: bool = False
    stages: tuple[tuple[int, int], ...] = ((256, 1),)  # For `Race.challenge`.


@dataclass(frozen=True)
class Knowledge:
    """Every part is optional."""

    #: Rules of thumb by name. Each is a kernel (observations, actions, starts, scores).
    heuristics: Mapping[str, Callable[..., None]] = field(default_factory=dict)
    champion: Path | None = None  #: The checkpoint of the strongest shipped agent.
    features: Features | None = None  #: The named inputs of networks.
    oracle: Oracle = field(default_factory=Oracle)  #: What only training may see.
    search: Search = field(default_factory=Search)  #: What looking ahead needs.
    #: For `CardPlanes`: (observations, players) gives the planes by name.
    planes: Callable[[np.ndarray, int], dict[str, np.ndarray]] | None = None
    #: For `MoveFeatures`, by action: when moves outnumber the rows, the highest here share a row.
    crowding: np.ndarray | None = None
    #: For learning from the cards: the parts of the observation to leave out, because they follow
    #: from the others or seldom matter.
    left_out_parts: tuple[str, ...] = ()
    suits_are_alike: bool = False  #: Whether the rules treat all suits alike.
    #: Parts that count up to a limit, each with the part that holds that limit.
    limits: Mapping[str, str] = field(default_factory=dict)
