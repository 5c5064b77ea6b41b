"""The engines beside OpenSpiel and RLCard: heads-up, random legal play, an observation and the
legal moves made at every decision."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
from common import heading, open_spiel, rate, rlcard_gin_rummy, row

from kaartspel.agents import load_agent
from kaartspel.envs import Batch
from kaartspel.envs.agent import RandomAgent

PEERS = {"duizenden": "gin_rummy", "eenendertigen": "leduc_poker"}


def batched(name: str, size: int, threads: int = 1) -> Callable[[], int]:
    batch, generator = Batch(name, np.arange(size), threads), np.random.default_rng(0)
    agents, arrays = [RandomAgent(i) for i in range(threads)], batch.observe()
    # Picking the random moves is part of the work, so the threads share that too.
    shares = [np.array_split(array, threads) for array in arrays]
    spread = ThreadPoolExecutor(threads).map if threads > 1 else map

    def step() -> int:
        batch.observe(out=arrays)
        batch.step(np.concatenate(list(spread(RandomAgent.act, agents, *shares))))
        over = np.flatnonzero(batch.is_over)
        batch.reset(generator.integers(2**62, size=len(over)), over)
        return size

    for _ in range(60):  # Past the first deal, so that the games are at all stages.
        step()
    return step


def vectorised(name: str, seconds: float = 2.0) -> float:
    """The learner's steps a second of time in `step`; a step that only restarts does not count."""
    envs = gymnasium.make_vec(f"kaartspel.envs:{name.title()}-v0", 1024)
    agent, (observations, infos) = load_agent("random", name, 0), envs.reset(seed=0)
    steps, spent, done = 0, 0.0, np.zeros(1024, bool)
    while spent < seconds:
        actions = agent.act(observations, infos["action_mask"])
        steps, start = steps + (~done).sum(), time.perf_counter()
        observations, _, done, _, infos = envs.step(actions)
        spent += time.perf_counter() - start
    return steps / spent


def start_up(name: str) -> list[float]:
    """Seconds to import and play a move: with an empty cache, and again."""
    code = (
        f"from kaartspel.envs import new_game; g = new_game('{name}'); g.play(g.legal_moves()[0])"
    )
    times = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(2):
            start, environment = time.perf_counter(), os.environ | {"NUMBA_CACHE_DIR": cache}
            subprocess.run(
                [sys.executable, "-c", code], env=environment, check=True, capture_output=True
            )
            times.append(time.perf_counter() - start)
    return times


def main() -> None:
    for name, peer_name in PEERS.items():
        heading(name)
        peer = rate(open_spiel(peer_name))
        row(f"OpenSpiel {peer_name}", peer)
        if name == "duizenden":
            row("RLCard gin-rummy", rate(rlcard_gin_rummy()), peer)
        speeds = {size: rate(batched(name, size)) for size in (1000, 10_000, 100_000)}
        for size, speed in speeds.items():
            row(f"Batch of {size:,}", speed, peer)
        row("make_vec of 1,024", vectorised(name), peer)
        row(
            "Batch of 100,000, two threads against one",
            rate(batched(name, 100_000, 2)),
            speeds[100_000],
        )
        batch = Batch(name, [0])
        print(
            f"A game takes {batch.states.nbytes + sum(a.nbytes for a in batch.observe()):,} bytes."
        )
        print(
            "The first move takes {:.1f} s on first use, and then {:.1f} s.".format(*start_up(name))
        )


if __name__ == "__main__":
    main()
