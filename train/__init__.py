"""Self-play PPO in `ppo/`, run folders in `runs/`, and exploits and sweeps on top of those."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kaartspel.train.config_files import load_config as load_config
    from kaartspel.train.exploits.exploiting import exploit as exploit
    from kaartspel.train.imitation import imitate as imitate
    from kaartspel.train.learners import Learner as Learner
    from kaartspel.train.learners import Progress as Progress
    from kaartspel.train.ppo.learner import PPO as PPO
    from kaartspel.train.ppo.loss import Minibatch as Minibatch
    from kaartspel.train.ppo.loss import ppo_loss as ppo_loss
    from kaartspel.train.runs.board import read_curves as read_curves
    from kaartspel.train.runs.training import Paused as Paused
    from kaartspel.train.runs.training import Run as Run
    from kaartspel.train.runs.training import train as train
    from kaartspel.train.sb3.model import SelfPlayPPO as SelfPlayPPO
    from kaartspel.train.sweeps.sweeping import sweep as sweep

# A name is imported when it is first used, because torch takes seconds and a config needs none.
_NAMES = {
    "config_files": ["load_config"],
    "exploits.exploiting": ["exploit"],
    "imitation": ["imitate"],
    "learners": ["Learner", "Progress"],
    "ppo.learner": ["PPO"],
    "ppo.loss": ["Minibatch", "ppo_loss"],
    "runs.board": ["read_curves"],
    "runs.training": ["Paused", "Run", "train"],
    "sb3.model": ["SelfPlayPPO"],
    "sweeps.sweeping": ["sweep"],
}
__all__ = sorted(name for names in _NAMES.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
