"""Stock `MaskablePPO` as the manual trains it, and with settings that were tuned to learn soon."""

from collections.abc import Callable
from typing import Any

from sb3_contrib import MaskablePPO

from kaartspel.agents import MoveFeatures, load_agent
from kaartspel.agents.sb3 import MovePolicy
from kaartspel.envs.sb3 import vec_env

STEPS = 2_000_000
RECIPE = {"games": 256, "n_steps": 32, "batch_size": 1024, "gae_lambda": 0.7, "ent_coef": 0.01}
_SMALL = RECIPE | {"games": 128, "rate": 6e-3}
TUNED = {
    "duizenden": _SMALL | {"n_steps": 16, "batch_size": 512, "gae_lambda": 0.45, "ent_coef": 0.05},
    "eenendertigen": _SMALL | {"n_steps": 8, "batch_size": 256, "n_epochs": 2},
}


def stock_ppo(
    game: str,
    seed: int,
    left: Callable[[float], float] = lambda steps_left: steps_left,
    *,
    games: int,
    slow: bool = False,
    rate: float = 4e-3,
    **settings: Any,
) -> MaskablePPO:
    """It learns against `greedy`. Its learning `rate` falls with the share that is `left`."""
    options = {"opponent": load_agent("greedy", game), "encoder": MoveFeatures(slow=slow)}
    env = vec_env(game, games, episode="round", **options)
    settings = {"n_epochs": 1, "gamma": 1, "seed": seed, "device": "cpu"} | settings
    return MaskablePPO(MovePolicy, env, lambda it: rate * max(left(it), 0.1), **settings)
