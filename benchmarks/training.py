"""The CPU time on one thread until a learner first reaches a win rate against `greedy`.

The clock starts before a learner is set up, with everything compiled, and stands still while it is
measured. That happens each time that its time has grown by a fifth. Each learner follows the
schedules of its whole run. Give a game, and then some seeds, to measure only those.
"""

import statistics
import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from learning import iterations
from stable_baselines3.common.callbacks import BaseCallback
from stock import RECIPE, STEPS, TUNED, stock_ppo

from common import heading
from kaartspel.agents import Agent, SB3Agent
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.arena import tournament
from kaartspel.train import SelfPlayPPO, load_config

GOALS = {"duizenden": 0.9, "eenendertigen": 0.68}
MATCHES = {"duizenden": 1000, "eenendertigen": 5000}
NEAR = 0.04  # A learner that a fifth of the matches puts further from its goal plays no more.
SEEDS = 11, 12, 13


class Watch:
    """Times a learner, and says when it has reached the goal."""

    def __init__(self, game: str, first: float) -> None:
        self.game, self.due, self.start = game, first, time.process_time()
        self.times, self.rates = [0.0], [0.0]

    @property
    def seconds(self) -> float:
        return time.process_time() - self.start

    def is_done(self, agent: Callable[[], Agent]) -> bool:
        if (now := self.seconds) >= self.due:
            rate = self._win_rate(agent(), MATCHES[self.game] // 5, 0)
            if rate > GOALS[self.game] - NEAR:
                rate = self._win_rate(agent(), MATCHES[self.game], 1)
            self.times, self.rates = [self.times[-1], now], [self.rates[-1], rate]
            self.due, self.start = 1.2 * now, time.process_time() - now
        return self.rates[-1] >= GOALS[self.game]

    def result(self) -> float:
        """When the goal was reached, between the last two measurements."""
        return float(np.interp(GOALS[self.game], self.rates, self.times, right=np.inf))

    def _win_rate(self, agent: Agent, matches: int, deals: int) -> float:
        results = tournament(self.game, [agent, "greedy"], matches=matches, seed=2027 + deals)
        return results.agents[0].win_rate


def ours(game: str, seed: int, first: float = 0.5) -> float:
    watch, config = Watch(game, first), load_config(game, {"threads": 1, "seed": seed})
    for actor in iterations(config, lambda: watch.seconds / config.budget):
        if watch.is_done(lambda actor=actor: TrainedAgent(actor.for_play())):
            break
    return watch.result()


def stock(game: str, seed: int, settings: dict, first: float = 1.0) -> float:
    watch, model = Watch(game, first), stock_ppo(game, seed, **settings)

    class Stop(BaseCallback):
        is_done = False

        def _on_rollout_start(self) -> None:
            self.is_done = watch.is_done(lambda: SB3Agent(model))

        def _on_step(self) -> bool:
            return not self.is_done

    model.learn(STEPS, Stop(), log_interval=None)
    return watch.result()


def main(only: str = "", *given: str) -> None:
    torch.set_num_threads(1)
    seeds = [*map(int, given)] or SEEDS
    for game in [only] if only else GOALS:
        heading(f"{game}: CPU seconds to {GOALS[game]:.0%}")
        SelfPlayPPO(game, {"threads": 1}).learn(1)
        stock_ppo(game, 0, **TUNED[game]).learn(1)
        first = 2 if game == "duizenden" else 0.3  # None is near its goal any sooner.
        times = {
            "kaartspel train": [ours(game, seed, first) for seed in seeds],
            "the stock recipe": [stock(game, seed, RECIPE, 3 * first) for seed in seeds],
            "the same, tuned": [stock(game, seed, TUNED[game], first) for seed in seeds],
        }
        own = statistics.median(times["kaartspel train"])
        for name, seconds in times.items():
            each = ", ".join(f"{it:.1f}" for it in seconds)
            print(f"{name:20}{each:24}{statistics.median(seconds) / own:.1f} x ours", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
