"""The TensorBoard log, written so that a resumed run has one unbroken curve."""

import contextlib
import logging
import secrets
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch.utils.tensorboard import SummaryWriter

from kaartspel.common.files import patiently

_PREFIX = "events.out.tfevents."


class _Board(TensorBoardOutputFormat):
    """SB3's own takes no `purge_step`."""

    def __init__(self, folder: Path, purge_step: int) -> None:
        self.writer, self._is_closed = SummaryWriter(str(folder), purge_step=purge_step), False


@contextlib.contextmanager
def open_log(folder: Path, steps: int) -> Iterator[Logger]:
    """Go on after `steps`; readers drop whatever an earlier sitting logged beyond that."""
    _sort_first(folder)
    with (
        _failing_once(),
        contextlib.closing(Logger(str(folder), [_Board(folder, steps + 1)])) as log,
    ):
        yield log


def read_curves(run: str | Path) -> dict[str, tuple[list[int], list[float]]]:
    """Every curve that TensorBoard shows for the folder `run`: by name, its steps and values."""
    log = EventAccumulator(str(Path(run, "tensorboard").expanduser()), size_guidance={"scalars": 0})
    with _without_warnings():  # It would warn of each resume.
        log.Reload()
    curves = {}
    for tag in log.Tags()["scalars"]:
        points = dict(sorted({it.step: it.value for it in log.Scalars(tag)}.items()))
        curves[tag] = list(points), list(points.values())
    return curves


def _sort_first(folder: Path) -> None:
    """Readers take the files by name, which has the clock's second. A new one must come last."""
    files, now = sorted(folder.glob(f"{_PREFIX}*")), int(time.time())
    if files and files[-1].name >= f"{_PREFIX}{now:010}":
        for number, file in enumerate(files):
            name = f"{_PREFIX}{now - 1:010}.{number:06}.{secrets.token_hex(4)}"
            patiently(file.rename, folder / name)


@contextlib.contextmanager
def _failing_once() -> Iterator[None]:
    """The writer's thread hands a full disk on to us, and would also print it as a traceback."""
    previous = threading.excepthook

    def hook(failure: threading.ExceptHookArgs) -> None:
        is_writer = type(failure.thread).__module__.startswith("tensorboard.")
        if not (is_writer and isinstance(failure.exc_value, OSError)):
            previous(failure)

    threading.excepthook = hook
    try:
        yield
    finally:
        threading.excepthook = previous


@contextlib.contextmanager
def _without_warnings() -> Iterator[None]:
    logger = logging.getLogger("tensorboard")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)
