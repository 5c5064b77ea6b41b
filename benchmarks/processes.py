"""What more processes gain: `processes.py [sums] [speed] [cost] [strength]`, by default all.

Each run is timed from the end of its second iteration, so starting up does not count.
"""

import contextlib
import os
import re
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
import torch
import torch.distributed as dist

from common import heading
from kaartspel.arena import tournament
from kaartspel.train import Run, SelfPlayPPO, load_config, train
from kaartspel.train.processes import summed
from kaartspel.train.runs.supervisor import Status

CARDS = "duizenden-cards"
NO_EVALUATION = {"against": "random", "times": 1, "matches": 2, "final_matches": 2}
STRENGTH_STEPS, MATCHES, SUMS = 8_000_000, 4000, 200


def attention() -> dict:
    """The settings of the manual's example."""
    page, names = Path(__file__).parents[1] / "docs/ideas.md", {"torch": torch, "nn": torch.nn}
    exec(re.search(r"(?s)class Attentive.*?\n\n\n", page.read_text())[0], names)
    return {"network.factory": names["Attentive"], "network.history": 8}


@contextlib.contextmanager
def trained(config: str, overrides: dict, **options: object) -> Iterator[Run]:
    with tempfile.TemporaryDirectory() as folder:
        settings = {"threads": 1, "evaluation": NO_EVALUATION} | overrides
        yield train(config, folder, overrides=settings, **options)


def costs(config: str, overrides: dict) -> tuple[float, float]:
    """Seconds a step: by the clock, and of the CPU in all processes together."""
    marks = []

    def mark(status: Status) -> None:
        everyone = [psutil.Process(), *psutil.Process().children()]
        spent = sum(sum(it.cpu_times()[:2]) for it in everyone)
        marks.append((status.steps, time.perf_counter(), spent))

    with trained(config, overrides, on_status=mark):
        steps, clock, cpu = (last - first for first, last in zip(marks[2], marks[-2], strict=True))
    return clock / steps, cpu / steps


def speed() -> None:
    heading("steps a second")
    for config, overrides in (CARDS, {}), ("eenendertigen-cards", attention()):
        one, two = (costs(config, overrides | {"minutes": 0.4, "processes": it}) for it in (1, 2))
        print(f"{config}: one process {1 / one[0]:,.0f}; two {one[0] / two[0]:.2f} x")


def sum_seconds(rank: int, size: int, file: str, weights: int) -> None:
    dist.init_process_group("gloo", f"file://{file}", rank=rank, world_size=size)
    torch.set_num_threads(1)
    summed(gradient := torch.zeros(weights), config := load_config(CARDS, {"processes": size}))
    clock, cpu = time.perf_counter(), time.process_time()
    for _ in range(SUMS):
        summed(gradient, config)
    clock, cpu = time.perf_counter() - clock, time.process_time() - cpu
    if rank == 0:
        print(
            f"{size} processes: {1000 * clock / SUMS:.2f} ms; CPU {1000 * cpu / SUMS:.2f} ms each"
        )
    dist.destroy_process_group()


def sums() -> None:
    weights = len(SelfPlayPPO(CARDS).policy.flat)
    heading(f"summing a gradient of {weights:,} weights")
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    for size in 2, 16:
        with tempfile.TemporaryDirectory() as folder:
            arguments = size, f"{folder}/meeting", weights
            torch.multiprocessing.start_processes(sum_seconds, arguments, size, start_method="fork")


def cost() -> None:
    """Both get as many updates, since a player that has learned less holds more cards to judge."""
    heading("CPU time a step")
    runs = ({"steps": steps, "processes": it} for it, steps in ((1, 400_000), (16, 3_200_000)))
    one, many = (costs(CARDS, it)[1] for it in runs)
    print(f"one process {1e6 * one:.1f} µs; sixteen {many / one:.2f} x")


def strength() -> None:
    heading(f"wins against expert after {STRENGTH_STEPS:,} steps")
    for seed in range(3):
        for processes in 1, 8:
            overrides = {"steps": STRENGTH_STEPS, "processes": processes, "seed": seed}
            with trained(CARDS, overrides) as run:
                agents = [run.folder, "expert"]
                won = tournament("duizenden", agents, matches=MATCHES, seed=2027).agents[0]
            rate = f"{won.win_rate:.1%} ({won.low:.1%} to {won.high:.1%})"
            print(f"seed {seed}, {processes} processes: {rate}", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or ["sums", "speed", "cost", "strength"]:
        globals()[name]()
