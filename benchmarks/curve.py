"""Trains each quick config once, and draws the README's learning curves from its snapshots.

Give a folder to keep the runs in.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kaartspel.arena import tournament
from kaartspel.train import read_curves, train

MATCHES = {"duizenden": 1000, "eenendertigen": 3000}
RIVALS = {"champion-2": "#c2262d", "greedy": "#1b6647"}


def draw(axis: Axes, name: str, folder: Path) -> None:
    run = train(name, folder, overrides={"evaluation.snapshots": 8}, resume=True)
    curves = read_curves(folder).items()
    shares = {tag[11:]: sum(it[1]) for tag, it in curves if tag.startswith("time/share_")}
    spent = ", ".join(f"{part} {it / sum(shares.values()):.0%}" for part, it in shares.items())
    print(f"{name}: {run.steps:,} steps; {spent}")
    times = [it["seconds"] for it in json.loads((folder / "run.json").read_text())["evaluations"]]
    snapshots, chosen = sorted((folder / "snapshots").iterdir()), [0, 1, 3, 5, 7]
    for rival, colour in RIVALS.items():
        options = {"matches": MATCHES[name], "seed": 2027}
        results = [tournament(name, [snapshots[i], rival], **options).agents[0] for i in chosen]
        rate, low, high = 100 * np.array([(it.win_rate, it.low, it.high) for it in results]).T
        print(f"  against {rival}: {rate.round(1)}, the last from {low[-1]:.1f} to {high[-1]:.1f}")
        seconds = np.take(times, chosen)
        axis.plot(seconds, rate, marker=".", color=colour, label=f"against {rival}")
        axis.fill_between(seconds, low, high, color=colour, alpha=0.15, linewidth=0)
    axis.axhline(50, color="grey", linestyle=":")
    axis.set(title=f"kaartspel train {name}", xlabel="seconds on two cores", xlim=0)
    axis.spines[["top", "right"]].set_visible(False)


def main() -> None:
    figure = Figure(figsize=(9, 3.2), layout="constrained")
    axes = figure.subplots(1, len(MATCHES))
    with tempfile.TemporaryDirectory() as scratch:
        folder = sys.argv[1] if sys.argv[1:] else scratch
        for axis, name in zip(axes, MATCHES, strict=True):
            draw(axis, name, Path(folder, name))
    axes[0].set_ylabel("matches won (%)")
    axes[0].legend(loc="center right", frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "learning.png", dpi=110)


if __name__ == "__main__":
    main()
