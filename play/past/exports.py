"""Saved matches as ordinary game records, which name no guest."""

import contextlib
import hashlib
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from kaartspel.arena.records import MAX_LINE, Record
from kaartspel.envs import KaartspelError
from kaartspel.play.players.opponents import reported_name
from kaartspel.play.storage.saved import HOST, Saved
from kaartspel.play.storage.store import read_saved


class ExportedRecord(Record):
    blind: bool = False  # The people were not told which agent they played.


def exported(saved: Saved, name_agent: Callable[[str], str] | None = None) -> ExportedRecord:
    names = [(name_agent or _without_folders)(name) for name in saved.record.agents]
    for seat, person in saved.people.items():
        names[seat] = _numbered(person.guest or HOST)
    return ExportedRecord(**saved.record.model_dump() | {"agents": names, "blind": saved.blind})


def seat_of_a_person(record: Record) -> int:
    """The host's seat in an exported record, or else a guest's, or else the first."""
    guests = [it for it in record.agents if re.fullmatch(r"(former )?guest \d+", it)]
    return record.agents.index("host" if "host" in record.agents else [*guests, *record.agents][0])


def _without_folders(agent: str) -> str:
    """A full path holds the host's login name. A tag keeps runs with the same last part apart."""
    path = Path(name := reported_name(agent))
    if not path.is_absolute() and Path.home().name not in path.parts[:-1]:
        return name
    return f"{path.name} ({hashlib.sha256(name.encode()).hexdigest()[:4]})"


@contextlib.contextmanager
def as_record_file(path: Path | None) -> Iterator[Path | None]:
    """`path` itself, or for a saved match a temporary file with its record."""
    if path is None or not _is_saved_match(path):
        yield path
        return
    saved = read_saved(path)
    if not saved.record.winners:
        raise KaartspelError(f"{path} is a match that is not over, so its hands stay closed")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        copy.write_text(exported(saved, reported_name).line(), encoding="utf-8")
        yield copy


def _is_saved_match(path: Path) -> bool:
    with path.open("rb") as file, contextlib.suppress(ValueError, RecursionError):
        fields = json.loads(file.read(MAX_LINE))
        return isinstance(fields, dict) and "record" in fields
    return False


def _numbered(guest: int) -> str:
    if guest == HOST:
        return "host"
    return f"guest {guest}" if guest > HOST else f"former guest {-guest}"
