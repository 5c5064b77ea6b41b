"""One thread for all analysis, so that moves keep a core, and people take turns at it."""

import logging
import threading
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future
from typing import TypeVar

from kaartspel.play.errors import Refused

T = TypeVar("T")
_DONE = object()


class Analyst:
    """Each person has at most one question and one long job. Questions go first."""

    def __init__(self) -> None:
        self._questions: dict[Hashable, Iterator[None]] = {}
        self._jobs: dict[Hashable, Iterator[None]] = {}
        self._lock = threading.Lock()
        self._is_running = False

    def ask(self, person: Hashable, question: Callable[[], T]) -> Future[T]:
        answer: Future[T] = Future()
        with self._lock:
            if person in self._questions:
                raise Refused("too_fast", status=429)
            self._questions[person] = _answering(question, answer)
            self._wake()
        return answer

    def work_on(self, person: Hashable, job: Iterator[None]) -> None:
        """`job` takes the place of their earlier one. It yields after each piece of work."""
        with self._lock:
            self._jobs[person] = job
            self._wake()

    def drop(self, person: Hashable) -> None:
        with self._lock:
            self._jobs.pop(person, None)

    def _wake(self) -> None:
        if not self._is_running:
            self._is_running = True
            threading.Thread(target=self._run, name="analysis", daemon=True).start()

    def _run(self) -> None:
        while True:
            with self._lock:
                queue = self._questions or self._jobs
                if not queue:
                    self._is_running = False
                    return
                person, job = next(iter(queue.items()))
                del queue[person]
                if queue is self._jobs:
                    queue[person] = job
            if _has_finished(job):
                with self._lock:
                    if self._jobs.get(person) is job:
                        del self._jobs[person]


def _answering(question: Callable[[], T], answer: Future[T]) -> Iterator[None]:
    if answer.set_running_or_notify_cancel():
        try:
            answer.set_result(question())
        except Exception as error:
            answer.set_exception(error)
    yield


def _has_finished(job: Iterator[None]) -> bool:
    try:
        return next(job, _DONE) is _DONE
    except Exception:  # The others' jobs go on.
        logging.getLogger(__name__).exception("A review failed")
        return True
