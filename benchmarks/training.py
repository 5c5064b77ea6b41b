"""The quick Duizenden config beside stock MaskablePPO, by the clock, with the strength of both.

Our time includes setting up and all of the run's own evaluations.
"""

import tempfile
import time
from pathlib import Path

from common import heading, row
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from kaartspel.agents import Agent, SB3Agent, load_agent
from kaartspel.arena import tournament
from kaartspel.train import read_curves, train

MINUTES = (1, 2, 4)
SEEDS = (0, 1, 2)


def strength(minutes: float, agent: Agent | Path) -> None:
    it = tournament("duizenden", [agent, "greedy"], matches=2000, seed=2027).agents[0]
    print(f"  {minutes:.1f} min: {it.win_rate:.1%} ({it.low:.1%} to {it.high:.1%})", flush=True)


def stock() -> float:
    """Default settings on 8 environments, learning against greedy. It stops between updates."""
    keywords = {"opponent": load_agent("greedy", "duizenden")}
    env = make_vec_env("kaartspel.envs:Duizenden-v0", 8, env_kwargs=keywords)
    model, spent = MaskablePPO("MlpPolicy", env, seed=0), 0.0
    print("stock MaskablePPO, matches won against greedy")
    for minutes in MINUTES:
        while spent < 60 * minutes:
            start = time.perf_counter()
            model.learn(1, reset_num_timesteps=False)
            spent += time.perf_counter() - start
        strength(spent / 60, SB3Agent(model))
    return model.num_timesteps / spent


def ours(folder: Path, seed: int) -> float:
    start, cpu = time.perf_counter(), time.process_time()
    run = train("duizenden", folder, seed=seed, overrides={"minutes": MINUTES[-1]})
    seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
    curves = read_curves(folder).items()
    shares = {tag[11:]: sum(it[1]) for tag, it in curves if tag.startswith("time/share_")}
    print(f"seed {seed}: {cpu / seconds:.2f} cores busy;", end=" ")
    print(", ".join(f"{name} {it / sum(shares.values()):.0%}" for name, it in shares.items()))
    snapshots = sorted((folder / "snapshots").iterdir())  # One a minute.
    for minutes in MINUTES:
        strength(minutes, snapshots[minutes - 1])
    return run.steps / seconds


def precisions(folder: Path) -> None:
    speeds = {}
    for precision in "float32", "bfloat16":
        overrides = {"minutes": 0.3, "ppo.precision": precision, "evaluation.final_matches": 2}
        run = train("duizenden", folder / precision, overrides=overrides)
        speeds[precision] = run.steps / run.seconds
    row("bfloat16 against float32", speeds["bfloat16"], speeds["float32"])


def main() -> None:
    heading("training")
    with tempfile.TemporaryDirectory() as folder:
        precisions(Path(folder))  # First, so that nothing is left to compile.
        speeds = [ours(Path(folder, str(seed)), seed) for seed in SEEDS]
    peer = stock()
    row("stock MaskablePPO", peer)
    for seed, speed in zip(SEEDS, speeds, strict=True):
        row(f"kaartspel train duizenden, seed {seed}", speed, peer)


if __name__ == "__main__":
    main()
