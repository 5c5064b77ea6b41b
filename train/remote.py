"""Training on a machine that shares no disk with this one: files go and come as bytes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from kaartspel.agents.factories import trust, trusted
from kaartspel.agents.loading import checkpoint_path, standing_in
from kaartspel.envs.files import write_atomically
from kaartspel.train.config import Config
from kaartspel.train.folder import RunFolder
from kaartspel.train.runs import train

Files = dict[str, bytes]


@dataclass(frozen=True)
class Parcel:
    config: Config
    checkpoints: Files  # By the name that the config uses.
    run: Files  # What there is of the run so far.
    trusted: list[str]


def pack(config: Config, folder: Path) -> Parcel:
    names = [config.start_from, *config.opponents.agents, *config.evaluation.against]
    paths = {name: checkpoint_path(name, config.game) for name in names if name}
    checkpoints = {name: path.read_bytes() for name, path in paths.items() if path}
    return Parcel(config, checkpoints, _read(folder), trusted())


def train_parcel(parcel: Parcel) -> Files:
    """Runs on the worker."""
    trust(*parcel.trusted)
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(Path(scratch, "run"))
        here = {name: Path(scratch, f"agent-{i}") for i, name in enumerate(parcel.checkpoints)}
        for name, path in here.items():
            path.write_bytes(parcel.checkpoints[name])
        unpack(parcel.run, folder.path)
        with standing_in(here):
            train(parcel.config, folder.path, resume=True)
        return _read(folder.path)


def unpack(files: Files, folder: Path) -> None:
    """The config goes first and the summary last, so that a half-written run can be resumed."""
    first, last = RunFolder(folder).config.name, RunFolder(folder).summary.name
    for name in sorted(files, key=lambda name: (name != first, name == last)):
        path = (folder / name).resolve()
        if path.is_relative_to(folder.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, files[name])


def _read(folder: Path) -> Files:
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
