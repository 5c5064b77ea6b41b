"""A run folder: its files, and the checks that keep a run from being overwritten."""

import contextlib
import json
import platform
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from kaartspel.agents.loading import BEST, SNAPSHOTS
from kaartspel.envs.errors import KaartspelError
from kaartspel.envs.files import write_atomically
from kaartspel.envs.registry import game_spec
from kaartspel.train.config import Config
from kaartspel.train.config_files import BUDGETS, flattened, load_config, resolved, to_toml

FORMAT = 1
CONFIG = "config.toml"
_PACKAGES = ("kaartspel", "torch", "numpy", "numba", "stable-baselines3", "sb3-contrib")


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other processes out. The system frees the lock however this process ends."""
    folder.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise KaartspelError(f"{folder} is in use by another process") from None
    try:
        yield
    finally:
        lock.release()


def has_files(folder: Path) -> bool:
    return folder.is_dir() and any(not file.name.startswith(".") for file in folder.iterdir())


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config, self.summary = self.path / CONFIG, self.path / "run.json"
        self.best, self.latest = self.path / BEST, self.path / "latest.safetensors"
        self.resume, self.snapshots = self.path / "resume.safetensors", self.path / SNAPSHOTS
        self.tensorboard = self.path / "tensorboard"

    def check_is_ours(self) -> None:
        if self.path.is_file() or (has_files(self.path) and not self.config.exists()):
            raise KaartspelError(f"{self.path} holds something else; choose a folder with --out")

    def check(self, config: Config, resume: bool) -> None:
        """Refuse to train `config` here if that would damage the run that is here."""
        if not self.config.exists():
            return
        if not resume:
            raise KaartspelError(
                f"{self.path} already holds a run; continue it with --resume, "
                "or choose another folder with --out"
            )
        self._check_same(resolved(load_config(self.config)), config)

    def begin(self, config: Config) -> None:
        write_atomically(self.config, to_toml(config))
        for folder in self.snapshots, self.tensorboard:
            folder.mkdir(exist_ok=True)
        for draft in [*self.path.glob(".*.safetensors.*.tmp"), *self.snapshots.glob(".*.tmp")]:
            draft.unlink()  # Left by a process that was killed while it saved.

    def snapshot(self, steps: int) -> Path:
        return self.snapshots / f"{steps:012}.safetensors"

    def drop_snapshots_after(self, steps: int) -> None:
        for file in self.snapshots.glob("[0-9]*.safetensors"):
            if file.stem.isdigit() and int(file.stem) > steps:
                file.unlink()

    def describe(self, config: Config, figures: dict[str, Any]) -> None:
        versions = {name: metadata.version(name) for name in _PACKAGES}
        summary = {
            "format": FORMAT,
            "game": config.game,
            "environment": game_spec(config.game).version,
            "seed": config.seed,
            "versions": versions | {"python": platform.python_version()},
        }
        write_atomically(self.summary, json.dumps(summary | figures, indent=2) + "\n")

    def _check_same(self, stored: Config, config: Config) -> None:
        old, new = flattened(stored), flattened(config)
        ignored = (*BUDGETS, "format", *(["network."] if config.start_from else []))
        changes = [
            f"{key} = {old.get(key)} there, and {new.get(key)} now"
            for key in old | new
            if old.get(key) != new.get(key) and not key.startswith(ignored)
        ]
        changes += [
            f"{key} = {old[key]} there, which may only grow, and {new[key]} now"
            for key in BUDGETS
            if old[key] and new[key] and new[key] < old[key]
        ]
        if changes:
            raise KaartspelError(
                f"{self.path} was trained with other settings: {'; '.join(changes)}"
            )
