"""Self-play PPO: configs, run folders, exploiters and sweeps."""

from kaartspel.train.board import read_curves
from kaartspel.train.config_files import load_config
from kaartspel.train.exploiters import exploit
from kaartspel.train.runs import Paused, Run, train
from kaartspel.train.sweeps import sweep

__all__ = ["Paused", "Run", "exploit", "load_config", "read_curves", "sweep", "train"]
