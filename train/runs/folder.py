"""A run folder: its files, and the checks that keep a run from being overwritten."""

import contextlib
import json
import platform
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock
from pydantic import BaseModel

from kaartspel.agents.loading import BEST, SNAPSHOTS, as_name
from kaartspel.arena.intervals import Estimate
from kaartspel.common.commands import our_command
from kaartspel.common.errors import KaartspelError
from kaartspel.common.files import write_atomically
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.engine.versions import check_versions
from kaartspel.train.config import SCALED, Config
from kaartspel.train.config_files import (
    BUDGETS,
    CONFIG,
    flattened,
    load_config,
    resolved,
    to_toml,
    with_network,
)

FORMAT = 1
_PACKAGES = ("kaartspel", "torch", "numpy", "numba", "stable-baselines3", "sb3-contrib")
_LISTS = ("position_features", "move_features")


class Measurement(BaseModel):
    steps: int
    seconds: float
    win_rates: dict[str, Estimate]


class Summary(BaseModel):
    """What we read back of `run.json`."""

    steps: int
    seconds: float
    finished: bool
    final: dict[str, Estimate]
    evaluations: list[Measurement]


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
    """Hidden files and empty folders do not count."""
    entries = (it for it in folder.glob("[!.]*") if folder.is_dir())
    return any(not it.is_dir() or any(it.iterdir()) for it in entries)


class RunFolder:
    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self.config, self.summary = self.path / CONFIG, self.path / "run.json"
        self.best, self.latest = self.path / BEST, self.path / "latest.safetensors"
        self.resume, self.snapshots = self.path / "resume.safetensors", self.path / SNAPSHOTS
        self.start, self.tensorboard = self.path / "start.safetensors", self.path / "tensorboard"

    @property
    def holds_run(self) -> bool:
        """A `config.toml` by itself is the user's own."""
        is_begun = self.snapshots.is_dir() and self.tensorboard.is_dir()
        return self.config.is_file() and (is_begun or self.resume.exists() or self._has_agents)

    @property
    def _has_agents(self) -> bool:
        return self.best.exists() or self.latest.exists() or has_files(self.snapshots)

    def check(self, resume: bool) -> None:
        """Refuse to train here if that would damage what is here."""
        if not self.holds_run:
            if self.path.is_file() or has_files(self.path):
                raise KaartspelError(
                    f"{self.path} holds something else; choose a new folder with --out"
                )
        elif self._has_agents and not self.resume.exists():
            raise KaartspelError(
                f"{self.path} has lost its {self.resume.name}, so it cannot be resumed. "
                + self.fresh_start()
            )
        elif not resume:
            raise KaartspelError(
                f"{self.path} already holds a run; continue it with --resume, "
                "or choose another folder with --out"
            )
        self.read_summary()

    def fresh_start(self) -> str:
        """Advice, for a run that cannot go on where it is."""
        agent = f"start_from={as_name(self.path)}"
        line = our_command("train", self.config, "--set", agent, "--out", "NEW_FOLDER")
        return f"To go on from its best agent in a new folder: {line}"

    def continued(self, config: Config) -> Config:
        """`config` with the network of the run here, or a refusal if it differs from that run."""
        stored = resolved(load_config(self.config))
        # "All features" means those that there were when the run started.
        lists = {
            key: getattr(config.network, key) or getattr(stored.network, key) for key in _LISTS
        }
        network = stored.network if config.start_from else config.network.model_copy(update=lists)
        # On other cores it keeps the sizes that followed from the first ones.
        sizes = {key: getattr(stored.ppo, key) for key in {*SCALED} - config.ppo.model_fields_set}
        config = with_network(
            config.model_copy(update={"ppo": config.ppo.model_copy(update=sizes)}), network
        )
        if config.workers > config.ppo.games:
            raise KaartspelError(
                f"{self.path} has {config.ppo.games} games, so it takes no more threads than that"
            )
        self._check_same(stored, config)
        return config

    def begin(self, config: Config) -> None:
        is_current = self.holds_run and resolved(load_config(self.config)) == config
        for folder in self.snapshots, self.tensorboard:
            folder.mkdir(exist_ok=True)
        if not is_current:
            write_atomically(self.config, to_toml(config))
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

    def read_summary(self) -> Summary | None:
        """None if `run.json` is missing or damaged. Resuming the run writes it again."""
        try:
            fields = json.loads(self.summary.read_bytes())
            check_versions(fields, FORMAT)
            return Summary.model_validate(fields)
        except KaartspelError as error:
            raise KaartspelError(f"{self.summary}: {error}") from None
        except (FileNotFoundError, ValueError, RecursionError):
            return None

    def _check_same(self, stored: Config, config: Config) -> None:
        old, new = flattened(stored), flattened(config)
        changes = [
            f"{key} = {old.get(key)} there, and {new.get(key)} now"
            for key in old | new
            if old.get(key) != new.get(key)
            and key not in (*BUDGETS, "device", "threads", "processes", "ppo.sizes")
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
