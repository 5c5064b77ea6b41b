"""The matches on disk: one JSON file each, rewritten at every move."""

import json
import os
import re
from pathlib import Path

import filelock
import platformdirs

from kaartspel.arena.records import FORMAT as RECORD_FORMAT
from kaartspel.common.errors import validated
from kaartspel.common.files import patiently, write_atomically
from kaartspel.envs import game_spec
from kaartspel.envs.engine.versions import check_versions
from kaartspel.play.errors import NotFound, Unreadable
from kaartspel.play.storage.saved import FORMAT, Saved

Stamp = tuple[int, int, int]


def data_folder(*parts: str) -> Path:
    root = os.environ.get("KAARTSPEL_DATA") or platformdirs.user_data_dir("kaartspel")
    folder = Path(root, *parts).expanduser()
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def stamp(path: Path) -> Stamp:
    """A value that changes whenever the file does, and that sorts files by time."""
    found = path.stat()
    return found.st_mtime_ns, found.st_size, found.st_ino


def read_saved(path: Path) -> Saved:
    """A saved match, checked for all but its moves, which take a replay."""
    try:
        fields = json.loads(patiently(path.read_bytes))
        check_versions(fields, FORMAT)
        check_versions(isinstance(fields, dict) and fields.get("record"), RECORD_FORMAT)
        saved = validated(Saved, fields, "field")
        game_spec(saved.record.game)
    except FileNotFoundError:
        raise NotFound from None
    except (OSError, ValueError, RecursionError) as error:
        raise Unreadable(path, error) from None
    return saved


class Store:
    def __init__(self) -> None:
        self.folder, self._locks = data_folder("matches"), data_folder("locks")
        self._seen: dict[str, tuple[Stamp, Saved | Unreadable]] = {}

    def path(self, match: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{16}", match):
            raise NotFound
        return self.folder / f"{match}.json"

    def lock(self, match: str) -> filelock.BaseFileLock:
        """Held while a match is read, changed and written, as another process may have it too."""
        return filelock.FileLock(self._locks / self.path(match).stem)

    def write(self, saved: Saved) -> None:
        path, text = self.path(saved.id), saved.model_dump_json()
        write_atomically(path, text)
        self._seen[saved.id] = stamp(path), Saved.model_validate_json(text)  # The quickest copy.

    def delete(self, match: str) -> None:
        patiently(self.path(match).unlink, missing_ok=True)
        self._seen.pop(match, None)

    def read(self, match: str) -> Saved:
        path = self.path(match)
        saved = read_saved(path)
        if saved.id != match:
            raise Unreadable(path, f"it is a copy of match {saved.id}")
        return saved

    def condemn(self, match: str, cause: Exception) -> Unreadable:
        """Note that a match does not replay, so that it is listed as a problem until it changes."""
        error = Unreadable(self.path(match), cause)
        self._seen[match] = stamp(self.path(match)), error
        return error

    def matches(self, rescan: bool = True) -> list[Saved]:
        """All readable matches, last played first. They are cached, so do not change them.

        Only a `rescan` finds what another process has written.
        """
        return [it for it in self._files(rescan) if isinstance(it, Saved)]

    def last_seen(self, match: str) -> Saved | None:
        """One of `matches`, without a look at the disk."""
        _, saved = self._seen.get(match, (None, None))
        return saved if isinstance(saved, Saved) else None

    def problems(self) -> list[str]:
        return [str(it) for it in self._files(rescan=True) if not isinstance(it, Saved)]

    def _files(self, rescan: bool) -> list[Saved | Unreadable]:
        if rescan:
            for match in {path.stem for path in self.folder.glob("*.json")} | {*self._seen}:
                self._refresh(match)
        return [it for _, it in sorted(self._seen.values(), key=lambda it: it[0], reverse=True)]

    def _refresh(self, match: str) -> None:
        try:
            now = stamp(self.path(match))
            if self._seen.get(match, (None,))[0] != now:
                self._seen[match] = now, self.read(match)
        except (FileNotFoundError, NotFound):
            self._seen.pop(match, None)
        except Unreadable as error:
            self._seen[match] = now, error
