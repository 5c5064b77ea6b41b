"""Training on a machine that shares no disk with this one: files go and come as bytes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from kaartspel.agents.portable import PortableAgent
from kaartspel.common.files import write_atomically
from kaartspel.train.config import Config
from kaartspel.train.named import packed
from kaartspel.train.runs.folder import RunFolder
from kaartspel.train.runs.training import train

Files = dict[str, bytes]


@dataclass(frozen=True)
class Job:
    """All that a worker needs to train one run."""

    config: Config
    agents: dict[str, PortableAgent]  # By the name that the config uses.
    run: Files  # What there is of the run so far.


def pack(config: Config, folder: Path) -> Job:
    names = [*config.opponents.agents, *config.evaluation.against]
    if config.start_from and not RunFolder(folder).resume.exists():
        names.append(config.start_from)
    return Job(config, packed(names, config.game, None), _read(folder))


def train_job(job: Job) -> Files:
    """On the worker: train the job in a scratch folder, and give that folder's files."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        unpack(job.run, folder)
        train(job.config, folder, resume=True, agents=job.agents)
        return _read(folder)


def unpack(files: Files, folder: Path) -> None:
    """Write a run's `files`, in such an order that it never looks finished before it is."""
    run = RunFolder(folder)
    order = {run.config.name: 0, run.resume.name: 2, run.summary.name: 3}
    for name in sorted(files, key=lambda name: order.get(name, 1)):
        path = (folder / name).resolve()
        if path.is_relative_to(folder.resolve()):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, files[name])


def _read(folder: Path) -> Files:
    files = (file for file in folder.rglob("[!.]*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}
