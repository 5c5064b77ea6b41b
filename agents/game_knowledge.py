"""All that agents know of a game beyond its rules, in one record that the game brings along."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from kaartspel.agents.features.named import Features, Oracle
from kaartspel.agents.search.rollouts import Search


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
