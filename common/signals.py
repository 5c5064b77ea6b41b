"""Stopping long work at a signal, without losing what is finished."""

import contextlib
import signal
import threading
from collections.abc import Iterator
from typing import Self

_STOPS = [getattr(signal, it) for it in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, it)]


class Interrupts:
    """Within `with`, SIGTERM and a closed terminal raise `KeyboardInterrupt`, as Ctrl-C does.

    Work that must not be cut short *holds* the first signal back. A second one always acts at
    once. A signal that the user's program handles or ignores itself is left alone.
    """

    def __init__(self) -> None:
        self._is_held = False
        self.is_pending = False  # Whether a signal was held back. A loop can stop on this.

    def __enter__(self) -> Self:
        is_main = threading.current_thread() is threading.main_thread()
        numbers = [it for it in _STOPS if is_main and _may_replace(signal.getsignal(it))]
        self._previous = {number: signal.signal(number, self) for number in numbers}
        return self

    def __exit__(self, kind: type | None, *details: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)
        # If this was one part of a longer job, such as a sweep, that job still has to stop.
        outer = next((it for it in self._previous.values() if isinstance(it, Interrupts)), None)
        if outer and self.is_pending and kind is None:
            outer()

    def __call__(self, *signal_and_frame: object) -> None:
        if not self._is_held or self.is_pending:
            raise KeyboardInterrupt
        self.is_pending = True

    def hold(self) -> None:
        """From here on, a first signal only sets `is_pending`."""
        self._is_held = True

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """A first signal takes effect only after this block."""
        self.hold()
        yield
        self._is_held = False
        if self.is_pending:
            self.is_pending = False
            raise KeyboardInterrupt


def _may_replace(handler: object) -> bool:
    is_default = handler in (signal.SIG_DFL, signal.default_int_handler)
    return is_default or isinstance(handler, Interrupts)
