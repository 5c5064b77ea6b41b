"""The processes of one run, joined by `torch.distributed`: ours on this machine, or torchrun's.

The first process *leads*: it keeps the run's folder, and tells the others what to do.
"""

import atexit
import contextlib
import os
import pickle
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from typing import Any

import cloudpickle
import psutil
import torch.distributed as dist
from torch import Tensor

from kaartspel.agents.portable_games import PortableGames
from kaartspel.arena.executors import local_pool
from kaartspel.common.commands import keeping
from kaartspel.common.errors import CRASHES, KaartspelError, described
from kaartspel.train.config import Config


class Lost(KaartspelError):
    """Another process of the run has ended."""


def launched() -> int:
    """How many processes torchrun has started, or 0 if this is not one of them."""
    return int(os.environ["WORLD_SIZE"]) if "TORCHELASTIC_RUN_ID" in os.environ else 0


def is_follower() -> bool:
    """Whether torchrun started this process, and another one leads."""
    return launched() > 1 and os.environ["RANK"] != "0"


def own_workers(config: Config) -> range:
    """The numbers of this process's threads, which count on through all processes."""
    rank = dist.get_rank() if config.processes > 1 and dist.is_initialized() else 0
    return range(rank * config.threads, (rank + 1) * config.threads)


def summed(tensor: Tensor, config: Config) -> Tensor:
    """The sum of `tensor` over the processes, all of which have to ask for it.

    They add up in pairs, as in a knockout. Gloo's `all_reduce` goes round a ring, which for a
    gradient as small as ours takes six times as long at 16 processes.
    """
    if config.processes == 1:
        return tensor
    total, rank, gap = tensor.cpu(), dist.get_rank(), 1
    with _connection():
        while gap < config.processes and rank % (2 * gap) == 0:
            if rank + gap < config.processes:
                dist.recv(other := total.new_empty(total.shape), rank + gap)
                total += other
            gap *= 2
        if rank:
            dist.send(total, rank - gap)
        dist.broadcast(total, 0)
    return total.to(tensor.device)


def broadcast(message: Any = None) -> Any:
    """The leader's `message`, in every process."""
    box = [cloudpickle.dumps(message)]  # It may hold code from a script or a notebook.
    with _connection():
        dist.broadcast_object_list(box)
    return message if dist.get_rank() == 0 else pickle.loads(box[0])


def gathered(answer: Any) -> list[Any]:
    """In the leader, the `answer` of every process."""
    answers = [None] * dist.get_world_size() if dist.get_rank() == 0 else None
    with _connection():
        dist.gather_object(answer, answers)
    return answers or []


def join_launched() -> None:
    """Join torchrun's processes. They stay joined, as its store cannot serve a second meeting."""
    if not dist.is_initialized():
        with _connection():
            dist.init_process_group("gloo")
        atexit.register(dist.destroy_process_group)


@contextlib.contextmanager
def leading(config: Config, follow: Callable[[], object]) -> Iterator[None]:
    """Lead the run's processes. Unless torchrun has started them, they run `follow` within this."""
    if (size := config.processes) == 1 or launched():
        if size > 1:
            join_launched()
        yield
        return
    if dist.is_initialized():
        raise KaartspelError("processes needs torch.distributed, which this program already uses")
    with tempfile.TemporaryDirectory() as scratch, local_pool(size - 1) as pool:
        # They meet through a file, since torch's other store would listen on every address.
        store = dist.FileStore(file := os.path.join(scratch, "meeting"))
        games = PortableGames.pack(config.game)
        followers = [
            pool.submit(_follow, follow, games, file, rank, size) for rank in range(1, size)
        ]
        try:
            while store.add("present", 0) < size - 1:  # Joining would wait for one that has died.
                if wait(followers, 0.05, "FIRST_COMPLETED").done:
                    raise Lost("a process of the run could not start")
            with _joined(store, 0, size):
                yield
        except Lost as error:
            raise Lost(store.compare_set("cause", "", str(error)).decode()) from None


def _follow(
    follow: Callable[[], object], games: PortableGames, file: str, rank: int, size: int
) -> None:
    """If it fails, leave the cause for the leader. Only ending is sure to close connections."""
    (store := dist.FileStore(file)).add("present", 1)
    with _joined(store, rank, size):
        try:
            games.register()
            follow()
        except CRASHES as error:
            cause = str(error) if isinstance(error, KaartspelError) else described(error)
            store.compare_set("cause", "", cause)  # The first cause stands.
            os._exit(1)


@contextlib.contextmanager
def _joined(store: Any, rank: int, size: int) -> Iterator[None]:
    """Joined over this machine's loopback, so that nothing listens to the network."""
    adapters = psutil.net_if_addrs().items()
    loopback = next(name for name, own in adapters if any(it.address == "127.0.0.1" for it in own))
    with keeping("GLOO_SOCKET_IFNAME"), _connection():
        os.environ["GLOO_SOCKET_IFNAME"] = loopback
        dist.init_process_group("gloo", store=store, rank=rank, world_size=size)
    try:
        yield
    finally:
        dist.destroy_process_group()


@contextlib.contextmanager
def _connection() -> Iterator[None]:
    """torch has no error class of its own for a connection that is closed."""
    try:
        yield
    except RuntimeError as error:
        detail = str(error).partition("\n")[0].rpartition("] ")[2].partition(". ")[0]
        raise Lost(f"another process of the run has ended, or is out of reach ({detail})") from None
