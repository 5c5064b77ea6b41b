"""The quick Duizenden config beside stock MaskablePPO, by the clock, with the strength of both.

Our time includes setting up and all of the run's own evaluations. This also draws the README's
learning curve.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import heading, row
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from kaartspel.agents import Agent, SB3Agent, load_agent
from kaartspel.arena import tournament
from kaartspel.train import read_curves, train

MINUTES = 4
MEASURED_AT = (0.5, 1, 2, 3, 4)
SEEDS = (0, 1, 2)
PLOT = Path(__file__).parents[1] / "docs" / "learning.png"
Curve = list[tuple[float, float, float]]  # Win rates with their bounds.


def strength(minutes: float, agent: Agent | Path) -> tuple[float, float, float]:
    it = tournament("duizenden", [agent, "greedy"], matches=2000, seed=2027).agents[0]
    print(f"  {minutes:.1f} min: {it.win_rate:.1%} ({it.low:.1%} to {it.high:.1%})", flush=True)
    return it.win_rate, it.low, it.high


def stock() -> tuple[float, Curve]:
    """Default settings on 8 environments, learning against greedy. It stops between updates."""
    keywords = {"opponent": load_agent("greedy", "duizenden")}
    env = make_vec_env("kaartspel.envs:Duizenden-v0", 8, env_kwargs=keywords)
    model, spent, curve = MaskablePPO("MlpPolicy", env, seed=0), 0.0, []
    print("stock MaskablePPO, matches won against greedy")
    for minutes in MEASURED_AT:
        while spent < 60 * minutes:
            start = time.perf_counter()
            model.learn(1, reset_num_timesteps=False)
            spent += time.perf_counter() - start
        curve.append(strength(spent / 60, SB3Agent(model)))
    return model.num_timesteps / spent, curve


def ours(folder: Path, seed: int) -> tuple[float, Curve]:
    start, cpu = time.perf_counter(), time.process_time()
    overrides = {"minutes": MINUTES, "evaluation.snapshots": 2 * MINUTES}
    run = train("duizenden", folder, seed=seed, overrides=overrides)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    curves = read_curves(folder).items()
    shares = {tag[11:]: sum(it[1]) for tag, it in curves if tag.startswith("time/share_")}
    print(f"seed {seed}: {cpu / seconds:.2f} cores busy;", end=" ")
    print(", ".join(f"{name} {it / sum(shares.values()):.0%}" for name, it in shares.items()))
    snapshots = sorted((folder / "snapshots").iterdir())
    return run.steps / seconds, [strength(it, snapshots[int(2 * it) - 1]) for it in MEASURED_AT]


def precisions(folder: Path) -> None:
    speeds = {}
    for precision in "float32", "bfloat16":
        overrides = {"minutes": 0.3, "ppo.precision": precision, "evaluation.final_matches": 2}
        run = train("duizenden", folder / precision, overrides=overrides)
        speeds[precision] = run.steps / run.seconds
    row("bfloat16 against float32", speeds["bfloat16"], speeds["float32"])


def plot(our_curves: list[Curve], stock_curve: Curve) -> None:
    figure = Figure(figsize=(7.5, 3), layout="constrained")
    axis = figure.subplots()
    lines = [(curve, "#1b6647") for curve in our_curves] + [(stock_curve, "#c2262d")]
    for curve, colour in lines:
        rate, low, high = 100 * np.array(curve).T
        axis.plot(MEASURED_AT, rate, marker="o", markersize=3, color=colour)
        axis.fill_between(MEASURED_AT, low, high, color=colour, alpha=0.12, linewidth=0)
    axis.legend(axis.lines[-2:], ["kaartspel train duizenden, three seeds", "stock MaskablePPO"])
    axis.axhline(50, color="grey", linestyle=":")
    axis.set(xlabel="minutes on two cores", ylabel="matches won against greedy (%)")
    axis.set(xlim=(0, MINUTES + 0.1), ylim=(-2, 100))
    axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(PLOT, dpi=110)


def main() -> None:
    heading("training")
    with tempfile.TemporaryDirectory() as folder:
        precisions(Path(folder))  # First, so that nothing is left to compile.
        runs = [ours(Path(folder, str(seed)), seed) for seed in SEEDS]
    peer, stock_curve = stock()
    row("stock MaskablePPO", peer)
    for seed, (speed, _) in zip(SEEDS, runs, strict=True):
        row(f"kaartspel train duizenden, seed {seed}", speed, peer)
    plot([curve for _, curve in runs], stock_curve)


if __name__ == "__main__":
    main()
