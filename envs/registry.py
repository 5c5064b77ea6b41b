"""The games, by name."""

from kaartspel.envs.duizenden.spec import DUIZENDEN
from kaartspel.envs.eenendertigen.spec import EENENDERTIGEN
from kaartspel.envs.errors import KaartspelError, unknown
from kaartspel.envs.spec import GameSpec

GAMES = {spec.name: spec for spec in (DUIZENDEN, EENENDERTIGEN)}


def game_spec(name: str) -> GameSpec:
    spec = GAMES.get(str(name).strip().lower())
    if spec is None:
        raise KaartspelError(unknown("game", name, GAMES))
    return spec
