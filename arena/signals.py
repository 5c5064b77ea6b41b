"""Making every request to stop act as Ctrl-C does, but not in the middle of saving."""

import contextlib
import signal
import threading
from collections.abc import Iterator

_STOPS = [getattr(signal, it) for it in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, it)]


class Interrupts:
    """Within `with`, signals that the program does not handle itself raise `KeyboardInterrupt`."""

    def __init__(self) -> None:
        self._is_held = self._is_pending = False

    def __enter__(self) -> "Interrupts":
        is_main = threading.current_thread() is threading.main_thread()
        defaults = signal.SIG_DFL, signal.default_int_handler
        numbers = [it for it in _STOPS if is_main and signal.getsignal(it) in defaults]
        self._previous = {number: signal.signal(number, self._interrupt) for number in numbers}
        return self

    def __exit__(self, *error: object) -> None:
        for number, handler in self._previous.items():
            signal.signal(number, handler)

    def hold(self) -> None:
        """Ignore a first signal from here on, because all that is left is to save the results."""
        self._is_held = True

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """A first signal takes effect only after this block. A second one does so at once."""
        self.hold()
        yield
        self._is_held = False
        if self._is_pending:
            self._is_pending = False
            raise KeyboardInterrupt

    def _interrupt(self, number: int, frame: object) -> None:
        if not self._is_held or self._is_pending:
            raise KeyboardInterrupt
        self._is_pending = True
