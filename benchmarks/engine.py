"""The engines beside Pgx, OpenSpiel and RLCard: heads-up, random legal play, an observation and
the legal moves made at every decision."""

import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from common import heading, on_one_core, open_spiel, rate, rlcard_gin_rummy, row
from kaartspel.envs import Batch
from kaartspel.envs.seats.agent import RandomAgent

PEERS = {"duizenden": "gin_rummy", "eenendertigen": "leduc_poker"}
PGX = {"duizenden": "sparrow_mahjong", "eenendertigen": "leduc_holdem"}
SIZES = 1000, 2000, 10_000, 100_000


def batched(name: str, size: int, threads: int = 1, lists: bool = False) -> Callable[[], int]:
    batch, generator = Batch(name, np.arange(size), threads), np.random.default_rng(0)
    agents, arrays = [RandomAgent(i) for i in range(threads)], batch.observe()
    # Picking the random moves is part of the work, so the threads share that too.
    shares = [np.array_split(array, threads) for array in arrays]
    spread = ThreadPoolExecutor(threads).map if threads > 1 else map

    def with_masks() -> np.ndarray:
        batch.observe(out=arrays)
        return np.concatenate(list(spread(RandomAgent.act, agents, *shares)))

    def with_lists() -> np.ndarray:
        _, actions, starts = batch.observe_lists()
        return actions[
            starts[:-1] + (generator.random(size) * (starts[1:] - starts[:-1])).astype(int)
        ]

    def step() -> int:
        batch.step(with_lists() if lists else with_masks())
        over = np.flatnonzero(batch.is_over)
        batch.reset(generator.integers(2**62, size=len(over)), over)
        return size

    for _ in range(60):  # Past the first deal, so that the games are at all stages.
        step()
    return step


def main(*games: str) -> None:
    for name in games or PEERS:
        heading(name)
        peer_name = PEERS[name]
        peer = rate(open_spiel(peer_name))
        row(f"OpenSpiel {peer_name}", peer)
        if name == "duizenden":
            row("RLCard gin-rummy", rate(rlcard_gin_rummy()), peer)
        fastest = max(on_one_core(PGX[name], size) for size in SIZES[:3])
        row(f"Pgx {PGX[name]}, at its best batch size", fastest, peer)
        speeds = {size: rate(batched(name, size)) for size in SIZES}
        for size, speed in speeds.items():
            row(f"Batch of {size:,} with masks", speed, peer)
            row("  against Pgx", speed, fastest)
        for size in SIZES[:3]:
            row(f"Batch of {size:,} with lists", rate(batched(name, size, lists=True)), peer)
        row(
            "Batch of 100,000, two threads against one",
            rate(batched(name, 100_000, 2)),
            speeds[100_000],
        )
        batch = Batch(name, [0])
        print(
            f"A game takes {batch.states.nbytes + sum(a.nbytes for a in batch.observe()):,} bytes."
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
