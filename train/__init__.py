"""Self-play PPO in `ppo/`, run folders in `runs/`, and exploits and sweeps on top of those."""

from kaartspel.train.config_files import load_config
from kaartspel.train.exploits.exploiting import exploit
from kaartspel.train.imitation import imitate
from kaartspel.train.learners import Learner, Progress
from kaartspel.train.ppo.learner import PPO
from kaartspel.train.ppo.loss import Minibatch, ppo_loss
from kaartspel.train.runs.board import read_curves
from kaartspel.train.runs.training import Paused, Run, train
from kaartspel.train.sb3.model import SelfPlayPPO
from kaartspel.train.sweeps.sweeping import sweep

__all__ = [
    "PPO",
    "Learner",
    "Minibatch",
    "Paused",
    "Progress",
    "Run",
    "SelfPlayPPO",
    "exploit",
    "imitate",
    "load_config",
    "ppo_loss",
    "read_curves",
    "sweep",
    "train",
]
