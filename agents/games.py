"""Each game's heuristics and features, by the game's name."""

from collections.abc import Callable
from dataclasses import dataclass

from kaartspel.agents.duizenden import expert as duizenden_expert
from kaartspel.agents.duizenden import features as duizenden_features
from kaartspel.agents.duizenden import greedy as duizenden_greedy
from kaartspel.agents.duizenden import oracle as duizenden_oracle
from kaartspel.agents.eenendertigen import expert as eenendertigen_expert
from kaartspel.agents.eenendertigen import features as eenendertigen_features
from kaartspel.agents.eenendertigen import greedy as eenendertigen_greedy
from kaartspel.agents.eenendertigen import oracle as eenendertigen_oracle
from kaartspel.agents.features import Features, Oracle


@dataclass(frozen=True)
class GameAgents:
    features: Features
    oracle: Oracle
    heuristics: dict[str, Callable[..., None]]


GAME_AGENTS = {
    "duizenden": GameAgents(
        duizenden_features.FEATURES,
        duizenden_oracle.ORACLE,
        {"greedy": duizenden_greedy.score, "expert": duizenden_expert.score},
    ),
    "eenendertigen": GameAgents(
        eenendertigen_features.FEATURES,
        eenendertigen_oracle.ORACLE,
        {"greedy": eenendertigen_greedy.score, "expert": eenendertigen_expert.score},
    ),
}
