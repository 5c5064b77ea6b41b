"""One server for a data folder, as a second would not hear of the first one's moves and tables."""

import contextlib
from collections.abc import Callable, Iterator

import filelock

from kaartspel.envs import KaartspelError
from kaartspel.play.storage.store import data_folder


@contextlib.contextmanager
def claiming_the_folder() -> Iterator[Callable[[str], None]]:
    """Gives a function that notes this server's address, to which a second one is then pointed.

    The system frees the lock when the process ends, in whatever way.
    """
    lock, note = filelock.FileLock(data_folder("locks") / "server"), data_folder("locks") / "url"
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        url = note.read_text(encoding="utf-8") if note.exists() else ""
        raise KaartspelError(
            f"a table is already open{url and ' at '}{url} for the matches in {data_folder()}; "
            "play there, close it first, or set KAARTSPEL_DATA to another folder"
        ) from None

    def note_address(url: str) -> None:
        with contextlib.suppress(OSError):  # A full disk need not keep the table closed.
            note.write_text(url, encoding="utf-8")

    try:
        note_address("")
        yield note_address
    finally:
        lock.release()
