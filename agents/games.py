"""Each game's heuristics and features, by the game's name."""

from collections.abc import Callable
from dataclasses import dataclass

from kaartspel.agents.duizenden import coach as duizenden_coach
from kaartspel.agents.duizenden import expert as duizenden_expert
from kaartspel.agents.duizenden import features as duizenden_features
from kaartspel.agents.duizenden import greedy as duizenden_greedy
from kaartspel.agents.eenendertigen import coach as eenendertigen_coach
from kaartspel.agents.eenendertigen import expert as eenendertigen_expert
from kaartspel.agents.eenendertigen import features as eenendertigen_features
from kaartspel.agents.eenendertigen import greedy as eenendertigen_greedy
from kaartspel.agents.features import Coach, Features


@dataclass(frozen=True)
class Kit:
    features: Features
    coach: Coach
    heuristics: dict[str, Callable[..., None]]


KITS = {
    "duizenden": Kit(
        duizenden_features.FEATURES,
        duizenden_coach.COACH,
        {"greedy": duizenden_greedy.score, "expert": duizenden_expert.score},
    ),
    "eenendertigen": Kit(
        eenendertigen_features.FEATURES,
        eenendertigen_coach.COACH,
        {"greedy": eenendertigen_greedy.score, "expert": eenendertigen_expert.score},
    ),
}
