"""Where work runs: in this process, in local ones, or on a Dask cluster."""

import contextlib
import functools
import os
import pickle
import secrets
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor
from dataclasses import dataclass
from typing import Any

from kaartspel.agents.portable_games import PortableGames
from kaartspel.arena.time_limits import end_supervision, supervised
from kaartspel.arena.worker import Result, Task, Work, start_worker
from kaartspel.common.errors import KaartspelError

MAX_WORKERS = 256


@dataclass(frozen=True)
class Workers:
    """Runs tasks through `submit`. Its own `failures` become errors that a user can read."""

    games: PortableGames | None = None  # Without these, each task runs here when it is needed.
    # Given a `Work`, it gives a function that waits for the result.
    submit: Callable[[Work], Callable[[], Any]] = lambda work: work.run
    ahead: int = 0  # How many tasks to keep queued.
    failures: tuple[type[BaseException], ...] = ()

    def map(self, job: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the order of `tasks`, which are read only as fast as they are needed."""
        if self.games is None:
            yield from map(job, tasks)
            return
        queued: deque[Callable[[], Result]] = deque()
        try:
            for task in tasks:
                queued.append(self.submit(Work.pack(self.games, job, task)))
                if len(queued) > self.ahead:
                    yield queued.popleft()()
            while queued:
                yield queued.popleft()()
        except self.failures as error:
            raise KaartspelError(f"the workers failed: {type(error).__name__}: {error}") from error


HERE = Workers()


def check_workers(workers: int) -> None:
    """Raise `KaartspelError` unless that many local processes can be started."""
    if not 1 <= workers <= MAX_WORKERS:
        raise KaartspelError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}")


@contextlib.contextmanager
def open_workers(
    workers: int = 1,
    cluster: str | None = None,
    games: Iterable[str] = (),
    time_limit: float | None = None,
) -> Iterator[Workers]:
    """This process if `workers` is 1, or else so many local ones, or those of a Dask `cluster`.

    The work may use `games`. No call of an agent in it may take over `time_limit` seconds.
    """
    check_workers(workers)
    if workers == 1 and cluster is None and time_limit is None:
        yield HERE
        return
    packed, owner = PortableGames.pack(*games), secrets.token_hex(8)
    in_child = functools.partial(supervised, owner, time_limit)
    if cluster is not None:
        with _connect(cluster) as client:
            from distributed import KilledWorker
            from distributed.client import ClosedClientError

            # A Dask worker outlives this job, and would keep the code that it has imported. So
            # the work always goes to a child. Dask's own futures fail if the scheduler is lost
            # while a result is being fetched. Those of `client.get_executor()` would wait for ever.
            def submit(work: Work) -> Any:
                return client.submit(in_child, work, pure=False).result

            lost = CancelledError, ClosedClientError, OSError
            ahead = 4 * max(sum(client.nthreads().values()), 16)
            try:
                yield Workers(packed, submit, ahead, (KilledWorker, *lost))
            finally:
                if client.status == "running":
                    with contextlib.suppress(*lost):
                        client.run(end_supervision, owner, on_error="ignore")
    elif workers == 1:
        try:
            yield Workers(packed, lambda work: functools.partial(in_child, work))
        finally:
            end_supervision(owner)
    else:
        run, failures = in_child if time_limit else Work.run, (BrokenExecutor, pickle.PicklingError)
        with local_pool(workers) as pool:
            yield Workers(packed, lambda it: pool.submit(run, it).result, 4 * workers, failures)


@contextlib.contextmanager
def local_pool(workers: int) -> Iterator[Executor]:
    """So many processes on this machine, which end with this block or with this process."""
    import loky

    start = {"initializer": start_worker, "initargs": (os.getpid(),)}
    executor = loky.ProcessPoolExecutor(workers, env={"OMP_NUM_THREADS": "1"}, **start)
    try:
        yield executor
    finally:
        executor.shutdown(kill_workers=True)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise KaartspelError("a cluster needs the extra: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KaartspelError(f"no Dask scheduler answers at {address}: {error}") from None
