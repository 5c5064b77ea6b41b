"""A process that works for another: what it is sent, and how it ends with its parent."""

import contextlib
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple, Self, TypeVar

import cloudpickle
import psutil

from kaartspel.agents.portable_games import PortableGames
from kaartspel.common.errors import KaartspelError

Task = TypeVar("Task")
Result = TypeVar("Result")


class Work(NamedTuple):
    """A job and its task, pickled, with the user's games that they need."""

    games: PortableGames
    pickled: bytes

    @classmethod
    def pack(cls, games: PortableGames, job: Callable[[Task], Any], task: Task) -> Self:
        """Raises `KaartspelError` if `job` or `task` cannot be pickled."""
        try:
            return cls(games, cloudpickle.dumps((job, task)))
        except Exception as error:
            raise KaartspelError(f"the work cannot be sent to a worker: {error}") from error

    def run(self) -> Any:
        self.games.register()  # This comes first, as unpickling may need them.
        job, task = pickle.loads(self.pickled)
        return job(task)


def start_worker(parent: int) -> None:
    """Make this process one that leaves stopping to the process `parent`, and ends with it."""
    # Ctrl-C reaches the whole process group; only the parent should act on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def kill_with_helpers(process: int) -> None:
    """Kill a process, and all that it started: an agent may keep a pool of its own."""
    with contextlib.suppress(psutil.NoSuchProcess):
        found = psutil.Process(process)
        for it in [*found.children(recursive=True), found]:
            with contextlib.suppress(psutil.Error):
                it.kill()


def _end_with(parent: int) -> None:
    """Exit when `parent` does. If it is killed it cannot stop us, and we may hold a run's lock."""
    with contextlib.suppress(psutil.NoSuchProcess):
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    kill_with_helpers(os.getpid())
