"""The games, by name."""

import gymnasium

from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.duizenden.spec import DUIZENDEN
from kaartspel.envs.eenendertigen.spec import EENENDERTIGEN
from kaartspel.envs.spec import GameSpec

GAMES: dict[str, GameSpec] = {}


def register_game(spec: GameSpec) -> None:
    """Give a game `Game`, `Batch`, the RL adapters, tournaments and records."""
    if spec.name in GAMES or spec.name != spec.name.strip().lower():
        raise KaartspelError(f"a game needs a name of its own in lower case, not {spec.name!r}")
    GAMES[spec.name] = spec
    gymnasium.register(
        f"{spec.name.title()}-v{spec.version}",
        entry_point="kaartspel.envs.adapters.gym:CardEnv",
        vector_entry_point="kaartspel.envs.adapters.gym:CardVectorEnv",
        kwargs={"game": spec.name},
        # The environment does both itself; wrappers would hide its `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )


def game_spec(name: str) -> GameSpec:
    spec = GAMES.get(str(name).strip().lower())
    if spec is None:
        raise KaartspelError(unknown("game", name, GAMES))
    return spec


register_game(DUIZENDEN)
register_game(EENENDERTIGEN)
