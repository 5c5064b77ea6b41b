"""The player's matches on disk: one JSON file each, rewritten at every move."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

import filelock
import platformdirs
from pydantic import BaseModel, ValidationError

from kaartspel.arena.records import Record
from kaartspel.envs.errors import KaartspelError
from kaartspel.envs.files import write_atomically

FORMAT = 1


class NotFound(KaartspelError):
    pass


class Saved(BaseModel):
    format: int = FORMAT
    id: str
    started: str
    seat: int
    hinted: bool = False
    replayed: bool = False  # The player had seen these deals before.
    is_out: bool = False  # The player has lost, though the others may play on.
    rounds_seen: int = 0  # Play waits until the player has looked at each round's result.
    record: Record

    @property
    def is_decided(self) -> bool:
        return self.is_out or bool(self.record.winners)

    @property
    def opponents(self) -> list[str]:
        """Clockwise from the player."""
        agents = self.record.agents
        return agents[self.seat + 1 :] + agents[: self.seat]


class Store:
    def __init__(self) -> None:
        root = os.environ.get("KAARTSPEL_DATA") or platformdirs.user_data_dir("kaartspel")
        self.folder = Path(root, "matches")
        self.folder.mkdir(parents=True, exist_ok=True)
        # Held while a match is read, changed and written, as another process may have it open too.
        self.lock = filelock.FileLock(self.folder / ".lock")

    def write(self, saved: Saved) -> None:
        write_atomically(self.folder / f"{saved.id}.json", saved.model_dump_json())

    def read(self, match: str) -> Saved:
        path = self.folder / f"{match}.json"
        if not re.fullmatch(r"[0-9a-f]{16}", match) or not path.is_file():
            raise NotFound("there is no such match")
        try:
            saved = Saved.model_validate_json(path.read_bytes())
        except ValidationError:
            raise KaartspelError(f"{path} is damaged, or from a newer kaartspel") from None
        if saved.format > FORMAT:
            raise KaartspelError(f"{path} is from a newer kaartspel; please upgrade")
        return saved

    def all(self) -> Iterator[Saved | KaartspelError]:
        """Last played first. A file that cannot be read gives its error, and stays where it is."""
        for path in sorted(self.folder.glob("*.json"), key=lambda path: -path.stat().st_mtime_ns):
            try:
                yield self.read(path.stem)
            except NotFound:
                continue
            except KaartspelError as error:
                yield error
