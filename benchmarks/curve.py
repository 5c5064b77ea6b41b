"""Draws the README's learning curves: the quick configs' snapshots against the shipped agents."""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kaartspel.arena import tournament
from kaartspel.train import train

MATCHES = {"duizenden": 600, "eenendertigen": 4000}
RIVALS = {"greedy": "#1b6647", "expert": "#27477d", "champion": "#c2262d"}
POINTS = 7
# A snapshot after nearly every iteration, and next to no time spent on evaluating them.
OVERRIDES = {"evaluation": {"times": 120, "snapshots": 120, "matches": 2, "final_matches": 2}}


def draw(axis: Axes, name: str, folder: Path) -> None:
    train(name, folder, overrides=OVERRIDES, resume=True)
    times = [it["seconds"] for it in json.loads((folder / "run.json").read_text())["evaluations"]]
    snapshots = sorted((folder / "snapshots").iterdir())
    chosen = np.unique(np.geomspace(1, len(snapshots), POINTS).round().astype(int)) - 1
    seconds = [times[i] for i in chosen]
    for rival, colour in RIVALS.items():
        options = {"matches": MATCHES[name], "seed": 2027}
        results = [tournament(name, [snapshots[i], rival], **options).agents[0] for i in chosen]
        rate, low, high = 100 * np.array([(it.win_rate, it.low, it.high) for it in results]).T
        axis.plot(seconds, rate, marker=".", color=colour, label=f"against {rival}")
        axis.fill_between(seconds, low, high, color=colour, alpha=0.15, linewidth=0)
    axis.axhline(50, color="grey", linestyle=":")
    axis.set(title=f"kaartspel train {name}", xlabel="seconds on two cores", ylim=(0, 100))
    axis.spines[["top", "right"]].set_visible(False)


def main() -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots(1, len(MATCHES), sharey=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[1] if sys.argv[1:] else scratch  # A folder keeps the runs for next time.
        for axis, name in zip(axes, MATCHES, strict=True):
            draw(axis, name, Path(folder, name))
    axes[0].set_ylabel("matches won (%)")
    axes[-1].legend(loc="lower right", frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "learning.png", dpi=110)


if __name__ == "__main__":
    main()
