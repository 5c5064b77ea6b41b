"""Trains each quick config once, and draws the README's learning curves.

Give a new folder to keep the runs in.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from stable_baselines3.common.callbacks import BaseCallback

from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.arena import tournament
from kaartspel.train import SelfPlayPPO, train

MATCHES = {"duizenden": 400, "eenendertigen": 2000}
RIVALS = {"champion-2": "#c2262d", "expert": "#27477d", "greedy": "#1b6647"}


class Snapshots(BaseCallback):
    """Keeps the agent each time that the run has become three times as old."""

    def _on_training_start(self) -> None:
        self.agents, self.due, self.start = {}, 0.5, time.monotonic()

    def _on_step(self) -> bool:
        if (seconds := time.monotonic() - self.start) >= self.due:
            self.agents[seconds] = TrainedAgent(self.model.agent_actor.for_play())
            self.due *= 3
        return True


def draw(axis: Axes, name: str, folder: Path) -> None:
    SelfPlayPPO(name).learn(1)  # So that compiling is not part of the curve.
    run = train(name, folder, callback=(snapshots := Snapshots()))
    print(f"{name}: {run.steps:,} steps; {run.final}", flush=True)
    agents = snapshots.agents | {run.seconds: run.agent}
    for rival, colour in RIVALS.items():
        options = {"matches": MATCHES[name], "seed": 2027}
        results = [tournament(name, [it, rival], **options).agents[0] for it in agents.values()]
        rate, low, high = 100 * np.array([(it.win_rate, it.low, it.high) for it in results]).T
        print(f"  against {rival}: {rate.round(1)}")
        axis.plot([*agents], rate, marker=".", color=colour, label=f"against {rival}")
        axis.fill_between([*agents], low, high, color=colour, alpha=0.15, linewidth=0)
    axis.axhline(50, color="grey", linestyle=":")
    axis.set(title=f"kaartspel train {name}", xlabel="seconds on two cores", xscale="log")
    axis.xaxis.set_major_formatter("{x:g}")
    axis.spines[["top", "right"]].set_visible(False)


def main() -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots(1, len(MATCHES))
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[1] if sys.argv[1:] else scratch
        for axis, name in zip(axes, MATCHES, strict=True):
            draw(axis, name, Path(folder, name))
    axes[0].set_ylabel("matches won (%)")
    axes[0].legend(loc="lower right", frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "learning.png", dpi=110)


if __name__ == "__main__":
    main()
