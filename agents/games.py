"""What networks see of each game. A game that is not listed can be played, but not trained."""

from dataclasses import dataclass

from kaartspel.agents.duizenden import features as duizenden_features
from kaartspel.agents.duizenden import oracle as duizenden_oracle
from kaartspel.agents.duizenden import search as duizenden_search
from kaartspel.agents.eenendertigen import features as eenendertigen_features
from kaartspel.agents.eenendertigen import oracle as eenendertigen_oracle
from kaartspel.agents.eenendertigen import search as eenendertigen_search
from kaartspel.agents.features import Features, Oracle
from kaartspel.agents.rollouts import Search
from kaartspel.envs.errors import KaartspelError


@dataclass(frozen=True)
class GameAgents:
    features: Features
    oracle: Oracle
    search: Search


class _ByGame(dict[str, GameAgents]):
    def __missing__(self, game: str) -> GameAgents:
        raise KaartspelError(f"{game} has no features, which our networks need")


GAME_AGENTS = _ByGame(
    duizenden=GameAgents(
        duizenden_features.FEATURES, duizenden_oracle.ORACLE, duizenden_search.SEARCH
    ),
    eenendertigen=GameAgents(
        eenendertigen_features.FEATURES, eenendertigen_oracle.ORACLE, eenendertigen_search.SEARCH
    ),
)
