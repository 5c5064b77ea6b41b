"""The quick Duizenden config beside stock MaskablePPO, by the clock, with the strength of both.

Our time includes setting up and all of the run's own evaluations. The stock learner gets
int8 observations, the faster kind.
"""

import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from common import heading, row
from kaartspel.agents import Agent, SB3Agent, load_agent
from kaartspel.arena import tournament
from kaartspel.envs import RawObservation
from kaartspel.train import SelfPlayPPO, load_config, read_curves, train

MINUTES = load_config("duizenden").minutes or 0
SEEDS = (0,)
STOCK_SECONDS = 60
PAIRS = 3  # Of short runs, taken in turns, for each comparison.


def strength(label: str, agent: Agent | Path) -> None:
    it = tournament("duizenden", [agent, "greedy"], matches=2000, seed=2027).agents[0]
    print(f"  {label}: wins {it.win_rate:.1%} ({it.low:.1%} to {it.high:.1%})", flush=True)


def stock() -> float:
    """Default settings on 8 environments, learning against greedy. It stops between updates."""
    keywords = {"opponent": load_agent("greedy", "duizenden"), "encoder": RawObservation(np.int8)}
    env = make_vec_env("kaartspel.envs:Duizenden-v0", 8, env_kwargs=keywords)
    model, start = MaskablePPO("MlpPolicy", env, seed=0), time.perf_counter()
    while (spent := time.perf_counter() - start) < STOCK_SECONDS:
        model.learn(1, reset_num_timesteps=False)
    print("stock MaskablePPO, against greedy")
    strength(f"{spent / 60:.1f} min", SB3Agent(model))
    return model.num_timesteps / spent


def ours(folder: Path, seed: int) -> float:
    start, cpu = time.perf_counter(), time.process_time()
    run = train("duizenden", folder, seed=seed)
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    curves = read_curves(folder).items()
    shares = {tag[11:]: sum(it[1]) for tag, it in curves if tag.startswith("time/share_")}
    print(f"seed {seed}: {cpu / seconds:.2f} cores busy;", end=" ")
    print(", ".join(f"{name} {it / sum(shares.values()):.0%}" for name, it in shares.items()))
    snapshots = sorted((folder / "snapshots").iterdir())  # One each quarter of the budget.
    for quarters in 1, 2, 4:
        strength(f"{MINUTES * quarters / 4:.1f} min", snapshots[quarters - 1])
    return run.steps / seconds


def learning_speed(overrides: dict[str, Any], steps: int = 600_000) -> float:
    """Of the quick config's learner alone, after an iteration to warm up."""
    model = SelfPlayPPO("duizenden", overrides).learn(1)
    before, start = model.num_timesteps, time.perf_counter()
    model.learn(steps, reset_num_timesteps=False)
    return (model.num_timesteps - before) / (time.perf_counter() - start)


def comparisons() -> None:
    pairs = [[learning_speed({"threads": it}) for it in (2, 1)] for _ in range(PAIRS)]
    two, one = np.median(pairs, axis=0)
    row("two threads against one", two, one)
    row("without the slow features", learning_speed({"network.slow_features": False}), two)
    row("bfloat16 against float32", learning_speed({"ppo.precision": "bfloat16"}), two)


def main() -> None:
    heading("training")
    with tempfile.TemporaryDirectory() as folder:
        warm_up = {"steps": 1, "evaluation.final_matches": 2}
        train("duizenden", Path(folder, "compiling"), overrides=warm_up)
        comparisons()
        speeds = [ours(Path(folder, str(seed)), seed) for seed in SEEDS]
    peer = stock()
    row("stock MaskablePPO", peer)
    for seed, speed in zip(SEEDS, speeds, strict=True):
        row(f"kaartspel train duizenden, seed {seed}", speed, peer)


if __name__ == "__main__":
    main()
