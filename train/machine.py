"""What training asks of the machine: a device that works, enough memory, threads, and torch."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np
import psutil
import torch
from stable_baselines3.common.utils import get_device

from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.networks.layers import one_thread
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.engine.registry import game_spec
from kaartspel.train.config import MOVES_A_DECISION, Config
from kaartspel.train.processes import launched

T = TypeVar("T")
_PROCESS_BYTES = 300_000_000  # What torch and our kernels take in each further process.
_SPARE_BYTES = 200_000_000  # Kept free, because the compiler aborts if it runs out of memory.
_SMALLER = "lower ppo.games or ppo.n_steps, or use a smaller network"


def checked_device(config: Config) -> torch.device:
    """SB3 would put the CPU in the place of a missing GPU, without a word."""
    try:
        device = get_device("auto") if config.device == "auto" else torch.device(config.device)
        if device.type == "mps" and (config.threads > 1 or config.ppo.precision != "float32"):
            raise RuntimeError('it needs threads = 1 and ppo.precision = "float32"')
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise KaartspelError(
            f"device = {config.device!r} cannot be used: {reason}; set device=cpu"
        ) from None
    return device


def check_memory(config: Config, inputs: Inputs) -> None:
    spec, ppo = game_spec(config.game), config.ppo
    # A position is kept for the actor and for the critic. The rest is room for what is hidden.
    floats = 3 * len(inputs.position.computed) + MOVES_A_DECISION * len(inputs.move.computed) + 64
    needed = ppo.games * (4 * floats * ppo.n_steps + 2 * spec.state.itemsize + spec.layout.size)
    here = int(os.environ["LOCAL_WORLD_SIZE"]) if launched() else config.processes
    own, others = needed // config.processes, (here - 1) * _PROCESS_BYTES
    if others > psutil.virtual_memory().total:
        raise KaartspelError(f"this machine has too little memory for {here} processes")
    with contextlib.suppress(MemoryError):
        if here * own + others < psutil.virtual_memory().total:
            np.empty(own + _SPARE_BYTES, np.uint8)  # Fails under a limit on the process.
            return
    raise KaartspelError(
        f"a rollout of {ppo.games * ppo.n_steps:,} decisions needs about {needed / 1e9:.1f} GB of "
        f"memory, which is more than there is; {_SMALLER}"
    )


@contextlib.contextmanager
def explaining_memory() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # torch has an error class for a GPU's memory only.
        is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError)
        if not is_memory and "DefaultCPUAllocator" not in str(error):
            raise
        raise KaartspelError(f"out of memory; {_SMALLER}") from None


@contextlib.contextmanager
def torch_settings(config: Config) -> Iterator[None]:
    """One thread, and oneDNN only for bfloat16: it sets itself up anew for each ragged shape."""
    was_enabled = torch.backends.mkldnn.enabled
    torch.backends.mkldnn.enabled = config.ppo.precision == "bfloat16"  # type: ignore[assignment]
    try:
        with one_thread():
            yield
    finally:
        torch.backends.mkldnn.enabled = was_enabled


def in_threads(job: Callable[..., T], *arguments: Iterable[Any]) -> list[T]:
    """As `map`, with a thread for each call. This thread makes the first."""
    mine, *theirs = zip(*arguments, strict=True)
    others = [_threads(os.getpid()).submit(job, *it) for it in theirs]
    try:
        return [job(*mine), *(other.result() for other in others)]
    except Exception:
        wait(others)
        raise


@functools.cache
def _threads(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because threads do not survive a fork."""
    return ThreadPoolExecutor(64, initializer=torch.set_num_threads, initargs=(1,))
