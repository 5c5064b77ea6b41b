"""Where work runs: in this process, in local ones, or on a Dask cluster."""

import contextlib
import functools
import os
import pickle
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from dataclasses import dataclass
from typing import Any, TypeVar

import cloudpickle

from kaartspel.agents.factories import import_users_module
from kaartspel.agents.imports import game_modules, import_games
from kaartspel.common.commands import IMPORTED, listed_in
from kaartspel.common.errors import KaartspelError

MAX_WORKERS = 256
Task = TypeVar("Task")
Result = TypeVar("Result")
# The modules that must be imported, those that may be of use, and a pickled job with its task.
Work = tuple[list[str], list[str], bytes]


@dataclass(frozen=True)
class Workers:
    """Runs tasks through `submit`. Its own `failures` become errors that a user can read."""

    # It gives a future, as an executor's does. None runs each task here, when its result is needed.
    submit: Callable[..., Any] | None
    ahead: int = 0  # How many tasks to keep queued.
    failures: tuple[type[BaseException], ...] = ()

    def map(self, job: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
        """Results in the order of `tasks`, which are read only as fast as they are needed."""
        if self.submit is None:
            yield from map(job, tasks)
            return
        queued: deque[Any] = deque()
        try:
            for task in tasks:
                queued.append(self.submit(run_packed, packed(job, task)))
                if len(queued) > self.ahead:
                    yield queued.popleft().result()
            while queued:
                yield queued.popleft().result()
        except self.failures as error:
            raise KaartspelError(f"the workers failed: {type(error).__name__}: {error}") from error


HERE = Workers(None)  # No workers: each task runs in this process.


def packed(job: Callable[[Task], Result], task: Task) -> Work:
    """`job` and `task` for `run_packed`. Raises `KaartspelError` if they cannot be pickled."""
    try:
        return listed_in(IMPORTED), game_modules(), cloudpickle.dumps((job, task))
    except Exception as error:
        raise KaartspelError(f"the work cannot be sent to a worker: {error}") from error


def run_packed(work: Work) -> Any:
    """Do the work in another process. The user's games come first, as unpickling may need them."""
    asked, in_use, pickled = work
    import_games(*asked)
    for module in in_use:
        # The work may be of another game, and then this machine need not have the module.
        with contextlib.suppress(ModuleNotFoundError):
            import_users_module(module)
    job, task = pickle.loads(pickled)
    return job(task)


def check_workers(workers: int) -> None:
    """Raise `KaartspelError` unless that many local processes can be started."""
    if not 1 <= workers <= MAX_WORKERS:
        raise KaartspelError(f"workers must be from 1 to {MAX_WORKERS}, not {workers}")


@contextlib.contextmanager
def open_workers(workers: int = 1, cluster: str | None = None) -> Iterator[Workers]:
    """This process if `workers` is 1, or else so many local ones, or those of a Dask `cluster`."""
    check_workers(workers)
    if cluster is not None:
        with _connect(cluster) as client:
            from distributed import KilledWorker
            from distributed.client import ClosedClientError

            # Dask's own futures fail if the scheduler is lost while a result is being fetched.
            # Those of `client.get_executor()` would wait for ever.
            submit = functools.partial(client.submit, pure=False)
            lost = CancelledError, ClosedClientError, OSError
            ahead = 4 * max(sum(client.nthreads().values()), 16)
            yield Workers(submit, ahead, (KilledWorker, *lost))
    elif workers == 1:
        yield HERE
    else:
        import loky

        start = {"initializer": start_worker, "initargs": (os.getpid(),)}
        executor = loky.ProcessPoolExecutor(workers, env={"OMP_NUM_THREADS": "1"}, **start)
        try:
            yield Workers(executor.submit, 4 * workers, (BrokenExecutor, pickle.PicklingError))
        finally:
            executor.shutdown(kill_workers=True)


def start_worker(parent: int) -> None:
    """Make this process one that leaves stopping to the process `parent`, and ends with it."""
    # Ctrl-C reaches the whole process group; only the parent should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """Exit when `parent` does. If it is killed it cannot stop us, and we may hold a run's lock."""
    import psutil

    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise KaartspelError("a cluster needs the extra: pip install '.[cluster]'") from None
    try:
        return Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KaartspelError(f"no Dask scheduler answers at {address}: {error}") from None
