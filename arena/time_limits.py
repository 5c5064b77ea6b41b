"""Bounding the time of each call of an agent.

A call that hangs cannot be stopped from inside its own process. So the work goes to a child
process, which announces each call to its parent and has `faulthandler` end it if the call runs
over. That needs no signals and no GIL, so it works on any system and whatever the agent does.
"""

import base64
import contextlib
import faulthandler
import os
import pickle
import re
import subprocess
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any

import cloudpickle
from numba.core import event

from kaartspel.arena.executors import Result, Task, Work, packed, run_packed, start_worker
from kaartspel.common.errors import KaartspelError, described

LOADING_SECONDS = 30  # An agent gets at least this long to import its libraries and to be made.
# The child writes lines that start with one of these. Any other line is from `faulthandler`.
_CALLING, _ANSWER = b"calling ", b"answer "
_own = threading.local()  # Each thread that supervises has a child of its own.


class AgentFailure(KaartspelError):
    """The agent called `agent` raised an error, played an illegal move or ran out of time."""

    def __init__(self, agent: str, cause: str) -> None:
        super().__init__(agent, cause)
        self.agent, self.cause = agent, cause

    def __str__(self) -> str:
        return f"{self.agent} {self.cause}"


def calling(agent: str, at_least: float = 0) -> contextlib.AbstractContextManager[None]:
    """Put this around each call of an agent. It only has an effect under `supervised`."""
    watch = _Watch.current
    return watch.over(agent, max(watch.limit, at_least)) if watch else contextlib.nullcontext()


def supervised(limit: float | None, job: Callable[[Task], Result], task: Task) -> Result:
    """`job(task)`, in which no call of an agent may take over `limit` seconds, if there is one.

    Raises `AgentFailure` if one does, or if it ends its process. The child process is kept for the
    next task, until `end_supervision`.
    """
    if limit is None:
        return job(task)
    work = limit, packed(job, task)
    try:
        result, error = _ask(_child(), work)
    except BaseException:
        end_supervision()
        raise
    if error is not None:
        raise error
    return result


def end_supervision() -> None:
    """End the child process of this thread, if it has one."""
    if child := vars(_own).pop("child", None):
        child.kill()
        child.communicate()


def _child() -> subprocess.Popen[bytes]:
    if not hasattr(_own, "child"):
        code = f"import {__name__} as module; module.serve({os.getpid()})"
        paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        _own.child = subprocess.Popen(
            [sys.executable, "-Pc", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | paths,
        )
    return _own.child


def _ask(child: Any, work: object) -> tuple[Any, Exception | None]:
    """The child's result or its error. If it ends instead, the call that it was in is blamed."""
    pickle.dump(work, child.stdin)
    child.stdin.flush()
    call, dump = None, ""
    for line in child.stdout:
        if line.startswith(_ANSWER):
            return _decoded(line)
        if line.startswith(_CALLING):
            call = _decoded(line)
        else:
            dump += line.decode(errors="replace")
    status = child.wait()
    if call is None:
        raise KaartspelError(f"the process that plays the matches ended with status {status}")
    agent, seconds = call
    if dump.startswith("Timeout"):
        raise AgentFailure(agent, f"took over {seconds:g} s for one call{_place(dump)}")
    raise AgentFailure(agent, f"ended its process, with status {status}")


def _place(dump: str) -> str:
    """Where the agent was stuck. The main thread comes last, with its innermost line first."""
    frames = re.findall(r'File "(.*)", line (\d+)', dump.rpartition("Thread 0x")[2])
    ours = [os.path.join(Path(__file__).parents[1], it, "") for it in ("envs", "agents", "arena")]
    libraries = "<", *ours, sysconfig.get_path("stdlib"), sysconfig.get_path("purelib")
    own = [f" (in {file}, line {line})" for file, line in frames if not file.startswith(libraries)]
    return next(iter(own), "")


def _decoded(line: bytes) -> Any:
    return pickle.loads(base64.b64decode(line.split()[1]))


class _Watch(event.Listener):
    """The child's side. The time that numba takes to compile our kernels does not count."""

    current: "_Watch | None" = None

    def __init__(self, parent: IO[bytes]) -> None:
        self.parent, self.limit, self._seconds, self._compilations = parent, 0.0, 0.0, 0

    def tell(self, kind: bytes, message: object) -> None:
        self.parent.write(kind + base64.b64encode(cloudpickle.dumps(message)) + b"\n")
        self.parent.flush()

    @contextlib.contextmanager
    def over(self, agent: str, seconds: float) -> Iterator[None]:
        self.tell(_CALLING, (agent, seconds))
        self._seconds = seconds
        self._start_clock()
        try:
            yield
        finally:
            self._seconds = 0
            faulthandler.cancel_dump_traceback_later()
            self.tell(_CALLING, None)

    def on_start(self, compilation: Any) -> None:
        self._compilations += 1
        faulthandler.cancel_dump_traceback_later()

    def on_end(self, compilation: Any) -> None:
        self._compilations -= 1
        self._start_clock()

    def _start_clock(self) -> None:
        if self._seconds and not self._compilations:
            faulthandler.dump_traceback_later(self._seconds, file=self.parent, exit=True)


def serve(parent: int) -> None:
    """The child's main loop: answer each piece of work, until the parent is gone."""
    start_worker(parent)
    # The pipes get descriptors of their own, so that an agent's print and input cannot reach them.
    works, watch = os.fdopen(os.dup(0), "rb"), _Watch(os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    _Watch.current = watch
    event.register("numba:compiler_lock", watch)
    while works.peek():
        watch.limit, work = pickle.load(works)
        answer = _answer(work)
        sys.stdout.flush()
        watch.tell(_ANSWER, answer)


def _answer(work: Work) -> tuple[Any, Exception | None]:
    try:
        return run_packed(work), None
    except KaartspelError as error:
        return None, error
    except Exception as error:  # It may not survive pickling, so only its text goes back.
        return None, KaartspelError(described(error))
