"""Working in a child process, which bounds the time of each call of an agent.

A call that hangs cannot be stopped from inside its own process. So the work goes to a child
process, which announces each call to its parent and has `faulthandler` end it if the call runs
over. That needs no signals and no GIL, so it works on any system and whatever the agent does.
"""

import base64
import contextlib
import faulthandler
import functools
import os
import pickle
import re
import signal
import subprocess
import sys
import sysconfig
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import cloudpickle
from numba.core import event

from kaartspel.arena.worker import Work, kill_with_helpers, start_worker
from kaartspel.common.errors import KaartspelError, described

LOADING_SECONDS = 30  # An agent gets at least this long to import its libraries and to be made.
# The child writes lines that start with one of these. Any other line is from `faulthandler`.
_CALLING, _ANSWER = b"calling ", b"answer "
_TRIES = 3  # How often work is done, if it runs out of time while the machine is suspended.
_children: dict[int, "_Child"] = {}  # Each thread that supervises has one of its own.
_ended: set[str] = set()  # A cluster may still have work of these owners in its queue.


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
    if watch is None or not watch.limit:
        return contextlib.nullcontext()
    return watch.over(agent, max(watch.limit, at_least))


def has_time_limit() -> bool:
    return bool(_Watch.current and _Watch.current.limit)


def supervised(owner: str, limit: float | None, work: Work) -> Any:
    """Do `work` in a child, where no call of an agent may take over `limit` seconds.

    Raises `AgentFailure` if one does, or if it ends its process. The child is kept for more work
    of the same `owner`, until `end_supervision`.
    """
    thread = threading.get_ident()
    for tries_left in reversed(range(_TRIES)):
        if owner in _ended:
            break
        if (child := _children.get(thread)) is None or child.owner != owner:
            _end(thread)
            child = _children[thread] = _Child(owner)
        try:
            result, error = child.ask(limit, work)
        except BaseException as failure:
            _end(thread)
            # Time in which everything stood still is not the agent's.
            if isinstance(failure, AgentFailure) and tries_left and child.was_suspended():
                continue
            raise
        if error is not None:
            raise error
        return result
    raise KaartspelError("the work is no longer wanted")


def end_supervision(owner: str) -> None:
    """End the children of this process that work for `owner`."""
    _ended.add(owner)
    for thread, child in list(_children.items()):
        if child.owner == owner:
            _end(thread)


def _end(thread: int) -> None:
    if child := _children.pop(thread, None):
        child.end()


class _Child:
    """The parent's side."""

    def __init__(self, owner: str) -> None:
        code = f"import {__name__} as module; module.serve({os.getpid()})"
        paths = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        self.owner, self._awake, self._has_slept = owner, time.monotonic(), False
        self.process: Any = subprocess.Popen(
            [sys.executable, "-Pc", code],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | paths,
            # Ctrl-Z then does not stop it with its clock running, and its helpers can be found.
            start_new_session=True,
        )
        threading.Thread(target=self._stay_awake, daemon=True).start()

    def ask(self, limit: float | None, work: Work) -> tuple[Any, Exception | None]:
        """The result or the error. If the child ends instead, the call that it was in is blamed."""
        pickle.dump((limit, work), self.process.stdin)
        self.process.stdin.flush()
        call, dump, self._has_slept = None, "", False
        for line in self.process.stdout:
            if line.startswith(_ANSWER):
                return _decoded(line)
            if line.startswith(_CALLING):
                call = _decoded(line)
            else:
                dump += line.decode(errors="replace")
        status = self.process.wait()
        if call is None:
            raise KaartspelError(f"the process that does the work ended with status {status}")
        agent, seconds = call
        if dump.startswith("Timeout"):
            raise AgentFailure(agent, f"took over {seconds:g} s for one call{_place(dump)}")
        raise AgentFailure(agent, f"ended its process, with status {status}")

    def was_suspended(self) -> bool:
        """Whether this process stood still during the work, as when SLURM suspends a job."""
        return self._has_slept or time.monotonic() - self._awake > 0.5

    def end(self) -> None:
        if self.process.poll() is None:
            kill_with_helpers(self.process.pid)
        if hasattr(os, "killpg"):  # This finds the helpers of a child that has already ended.
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        with contextlib.suppress(OSError), self.process:  # That closes the pipes, and waits.
            pass

    def _stay_awake(self) -> None:
        while self.process.returncode is None:
            time.sleep(0.1)
            self._has_slept, self._awake = self.was_suspended(), time.monotonic()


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
    if hasattr(os, "register_at_fork"):  # A forked helper must not keep the parent's pipe open.
        os.register_at_fork(after_in_child=functools.partial(os.dup2, 0, watch.parent.fileno()))
    _Watch.current = watch
    event.register("numba:compiler_lock", watch)
    while works.peek():
        watch.limit, work = pickle.load(works)
        answer = _answer(work)
        sys.stdout.flush()
        watch.tell(_ANSWER, answer)
    kill_with_helpers(os.getpid())


def _answer(work: Work) -> tuple[Any, Exception | None]:
    try:
        return work.run(), None
    except KaartspelError as error:
        return None, error
    except Exception as error:  # It may not survive pickling, so only its text goes back.
        return None, KaartspelError(described(error))
