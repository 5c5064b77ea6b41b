"""The TensorBoard log, written so that a resumed run has one unbroken curve."""

import os
import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard import FileWriter, SummaryWriter

_FILES = "events.out.tfevents.*"


class _EventFile(FileWriter):
    """Writes in the caller's thread, so that a full disk is an error there and sizes are exact."""

    def __init__(self, path: Path) -> None:
        self._records = RecordWriter(path.open("xb", buffering=0))
        self.add_event(Event(file_version="brain.Event:2"))

    def add_event(self, event: Any, step: int | None = None, walltime: float | None = None) -> None:
        event.wall_time, event.step = walltime or time.time(), int(step or 0)
        self._records.write(event.SerializeToString())

    def flush(self) -> None:
        pass

    def close(self) -> None:
        self._records.close()


class _Writer(SummaryWriter):
    def __init__(self, path: Path) -> None:
        self._file = _EventFile(path)
        super().__init__(str(path.parent))

    def _get_file_writer(self) -> FileWriter:
        self.file_writer, self.all_writers = self._file, {self.log_dir: self._file}  # type: ignore[assignment]
        return self._file


class _Board(TensorBoardOutputFormat):
    def __init__(self, path: Path) -> None:
        self.writer, self._is_closed = _Writer(path), False


def sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.glob(_FILES)}


def open_log(folder: Path, kept: dict[str, int]) -> Logger:
    """Cut the log back to the `sizes` that were saved with the run, and go on in a new file."""
    for name, size in sizes(folder).items():
        if name not in kept:
            (folder / name).unlink()
        elif size > kept[name]:
            os.truncate(folder / name, kept[name])
    path = folder / f"events.out.tfevents.{int(time.time())}.{len(kept):04}"
    return Logger(str(folder), [_Board(path)])


def read_curves(run: str | Path) -> dict[str, tuple[list[int], list[float]]]:
    """The steps and values of every curve in a run folder's log."""
    log = EventAccumulator(str(Path(run, "tensorboard")), size_guidance={"scalars": 0}).Reload()
    curves = {tag: log.Scalars(tag) for tag in log.Tags()["scalars"]}
    return {tag: ([p.step for p in ps], [p.value for p in ps]) for tag, ps in curves.items()}
