"""What a second thread gains in training, and what more of them could gain.

The *serial share* is the time outside the compiled kernels, when the work of eight threads is done
in turn on one. That is an upper bound, since numpy and torch release the GIL at times too.
A second estimate follows from the gain of two threads. Amdahl's law projects each to more cores.
"""

import cProfile
import gc
import pstats
import time

from numba.core.dispatcher import Dispatcher

from common import heading
from kaartspel.train import SelfPlayPPO

STEPS = {"duizenden": 240_000, "eenendertigen": 110_000}


def learner(game: str, threads: int) -> SelfPlayPPO:
    """After its warm-up, with the work for each thread that it has by default."""
    sizes = {"ppo.games": 512 * threads, "ppo.batch_size": 1024 * threads, "ppo.warm_up": 0}
    return SelfPlayPPO(game, sizes | {"threads": threads}).learn(1)


def seconds_a_step(model: SelfPlayPPO) -> float:
    start = time.perf_counter()
    model.learn(STEPS[model.config.game], log_interval=None)
    return (time.perf_counter() - start) / model.num_timesteps


def in_kernels(model: SelfPlayPPO) -> float:
    """Seconds a step. The profiler slows Python down, but not the kernels."""
    with cProfile.Profile() as profile:
        seconds_a_step(model)
    codes = [it.py_func.__code__ for it in gc.get_objects() if type(it).__base__ is Dispatcher]
    kernels = {(it.co_filename, it.co_firstlineno, it.co_name) for it in codes}
    times = [it[2] for place, it in pstats.Stats(profile).stats.items() if place in kernels]
    return sum(times) / model.num_timesteps


def main() -> None:
    for game in STEPS:
        heading(game)
        one, two = (seconds_a_step(learner(game, threads)) for threads in (1, 2))
        print(f"one thread: {1 / one:,.0f} steps a second; two: {one / two:.2f} x")
        model = learner(game, 8)
        model._in_threads = lambda job, *arguments: list(map(job, *arguments))
        for serial in 1 - in_kernels(model) / seconds_a_step(model), 2 * two / one - 1:
            gains = [f"{1 / (serial + (1 - serial) / it):.1f} x on {it}" for it in (8, 32)]
            print(f"a serial share of {serial:.1%} projects {', '.join(gains)}")


if __name__ == "__main__":
    main()
