"""The quick Duizenden config beside stock MaskablePPO, by the clock, with the strength of both.

It takes about 17 minutes. Our time includes setting up and all of the run's own evaluations.
"""

import tempfile
import time
from pathlib import Path

from common import heading, peak_megabytes, row
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_util import make_vec_env

from kaartspel.agents import Agent, SB3Agent, load_agent
from kaartspel.arena import tournament
from kaartspel.train import read_curves, train

MINUTES = (1, 2, 4)
SEEDS = (0, 1, 2)


def strength(label: str, agent: Agent | Path) -> None:
    it = tournament("duizenden", [agent, "greedy"], matches=2000, seed=2027).agents[0]
    print(
        f"  {label}: wins {it.win_rate:.1%} ({it.low:.1%} to {it.high:.1%}) against greedy",
        flush=True,
    )


def stock() -> float:
    """Default settings on 8 environments, learning against greedy. It stops between updates."""
    keywords = {"opponent": load_agent("greedy", "duizenden")}
    env = make_vec_env("kaartspel.envs:Duizenden-v0", 8, env_kwargs=keywords)
    model, spent = MaskablePPO("MlpPolicy", env, seed=0), 0.0
    for minutes in MINUTES:
        while spent < 60 * minutes:
            start = time.perf_counter()
            model.learn(1, reset_num_timesteps=False)
            spent += time.perf_counter() - start
        strength(f"after {spent:.0f} s", SB3Agent(model))
    return model.num_timesteps / spent


def ours(folder: Path, seed: int) -> float:
    start = time.perf_counter()
    run = train("duizenden", folder, seed=seed, overrides={"minutes": MINUTES[-1]})
    speed = run.steps / (time.perf_counter() - start)
    snapshots = sorted((folder / "snapshots").iterdir())  # One a minute.
    for minutes in MINUTES:
        strength(f"after {minutes} min", snapshots[minutes - 1])
    shares = {
        tag[11:]: it[1] for tag, it in read_curves(folder).items() if tag.startswith("time/share_")
    }
    points = len(shares["learning"])
    print("  time: " + ", ".join(f"{name} {sum(it) / points:.0%}" for name, it in shares.items()))
    return speed


def main() -> None:
    heading("training")
    with tempfile.TemporaryDirectory() as folder:
        train(
            "duizenden",
            Path(folder, "compile"),
            overrides={"steps": 1, "evaluation.final_matches": 2},
        )
        speeds = [ours(Path(folder, str(seed)), seed) for seed in SEEDS]
    print(f"Peak memory: {peak_megabytes():.0f} MB.")
    peer = stock()
    row("stock MaskablePPO", peer)
    for seed, speed in zip(SEEDS, speeds, strict=True):
        row(f"kaartspel train duizenden, seed {seed}", speed, peer)


if __name__ == "__main__":
    main()
