"""A run's learner by itself, for the benchmarks that keep their own clock."""

import itertools
from collections.abc import Callable, Iterator

from kaartspel.agents.networks.actor import Actor
from kaartspel.train import Progress
from kaartspel.train.config import Config
from kaartspel.train.machine import torch_settings
from kaartspel.train.named import first_actor
from kaartspel.train.runs.team import learner_for


def iterations(config: Config, done: Callable[[], float]) -> Iterator[Actor]:
    """The agent after each iteration, until the share of the budget that is `done` reaches 1."""
    actor, steps = first_actor(config), 0
    learner = learner_for(actor, config, None)
    for number in itertools.count(1):
        if (share := done()) >= 1:
            return
        with torch_settings(config):
            steps += learner.iterate(Progress(number, steps, share))
        yield actor
