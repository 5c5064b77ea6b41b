"""Where results and records go, without destroying what was there."""

import contextlib
import itertools
import logging
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from io import FileIO
from pathlib import Path

from kaartspel.common.errors import KaartspelError
from kaartspel.common.files import is_stream, naming, patiently, probe_folder

RECORDS, JSON, CSV, PAGE = "game records", "JSON results", "CSV results", "a results page"
EXPLOIT = "the results of exploit"
# How the first `_HEAD` bytes of each kind of file look.
_LOOKS = {
    RECORDS: r'\{(?![^\n]*"record"\s*:)[^\n]*"moves"\s*:',
    JSON: r'\{(?!.*"ranking":).*"head_to_head":',
    CSV: r"name,win_rate,",
    PAGE: r"<!doctype html>.*<title>\w+ tournament</title>",
    EXPLOIT: r'\{\s*"format":(?=.*"method":).*"win_rate":',
}
_HEAD = 1_000_000


def check_outputs(paths: Mapping[str, str | Path | None]) -> None:
    """Refuse before the work what would fail after it, or would replace another kind of file."""
    given = {kind: Path(path) for kind, path in paths.items() if path is not None}
    files = [os.path.realpath(path) for path in given.values() if not is_stream(path)]
    if len(set(files)) < len(files):
        raise KaartspelError("each output needs a file of its own")
    for kind, path in given.items():
        if path.is_dir():
            raise KaartspelError(f"{path} is a folder; name a file")
        if not is_stream(path):
            _check_kind(path, kind)
            probe_folder(Path(os.path.realpath(path)).parent)


def _check_kind(path: Path, kind: str) -> None:
    if not path.exists():
        return
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(_HEAD).strip()
    if head and not re.match(_LOOKS[kind], head, re.DOTALL | re.IGNORECASE):
        raise KaartspelError(f"{path} holds something other than {kind}; name another file")


class RecordFile:
    """Grows by whole matches, so it can be read however the program ends."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: FileIO | None = None

    def write(self, lines: str) -> None:
        with naming(self.path):
            file = self._file = self._file or self._open()
            left, size = memoryview(lines.encode()), os.fstat(file.fileno()).st_size
            try:
                while left:
                    left = left[file.write(left) :]
            except OSError:
                if not is_stream(self.path):
                    file.truncate(size)
                raise

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _open(self) -> FileIO:
        """Not until there is a match to write, so that an earlier file stays in place till then."""
        if is_stream(self.path) or not self.path.exists() or not self.path.stat().st_size:
            return FileIO(self.path, "a")
        target = self.path.resolve() if self.path.is_symlink() else self.path
        numbered = (target.with_stem(f"{target.stem}.{number}") for number in itertools.count(1))
        earlier = next(it for it in numbered if not os.path.lexists(it))
        patiently(target.rename, earlier)
        logging.getLogger("kaartspel").warning("The earlier %s is kept as %s.", self.path, earlier)
        file = FileIO(target, "x")
        shutil.copymode(earlier, target)
        return file


@contextlib.contextmanager
def record_file(path: str | Path) -> Iterator[RecordFile]:
    """An earlier file of records is kept under a numbered name."""
    check_outputs({RECORDS: path})
    with contextlib.closing(RecordFile(Path(path))) as file:
        yield file
