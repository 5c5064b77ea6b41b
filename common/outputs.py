"""Where results and records go, without destroying what was there."""

import contextlib
import itertools
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from io import FileIO
from pathlib import Path
from typing import NamedTuple

from kaartspel.common.errors import KaartspelError
from kaartspel.common.files import is_stream, naming, patiently, probe_folder

_HEAD = 1_000_000  # The characters of a text file that are read to tell its kind.


class Kind(NamedTuple):
    """A kind of output. A new file may only replace an earlier one of the same kind."""

    description: str  # Completes "PATH holds something other than ...".
    recognises: Callable[[Path], bool]  # Whether an existing file, which is not empty, is one.


def text_kind(description: str, start: str) -> Kind:
    """The kind of text file whose beginning matches the regular expression `start`."""

    def recognises(path: Path) -> bool:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            head = file.read(_HEAD).strip()
        return not head or bool(re.match(start, head, re.DOTALL | re.IGNORECASE))

    return Kind(description, recognises)


RECORDS = text_kind("game records", r'\{(?![^\n]*"record"\s*:)[^\n]*"moves"\s*:')
JSON = text_kind("JSON results", r'\{(?!.*"ranking":).*"head_to_head":')
CSV = text_kind("CSV results", r"name,win_rate,")
PAGE = text_kind("a results page", r"<!doctype html>.*<title>[^<]+ tournament</title>")
SCORE = text_kind("a score", r'\{\s*"format":(?=.*"protocol":).*"against":')
EXPLOIT = text_kind("the results of exploit", r'\{\s*"format":(?=.*"method":).*"win_rate":')


def given_path(path: str | Path) -> Path:
    """The place that a user means by the file `path` now, whatever the current folder is later."""
    file = Path(os.path.expanduser(path)).absolute()
    if file.is_dir() or not os.path.basename(path):  # The latter ends in a slash.
        raise KaartspelError(f"{path} is a folder; name a file")
    return file


def check_outputs(
    paths: Mapping[Kind, str | Path | None], advice: str = "name another file"
) -> dict[Kind, Path]:
    """The guard for every path that a user gives us to write to. Call it before the work starts.

    `paths` says where each kind of output is to go, or None if it is not wanted. Missing folders
    are made. Raises `KaartspelError`, ending in `advice`, if a file of another kind would be
    replaced, and `OSError` if a path cannot be written to. Write only to the paths that it returns.
    """
    given = {kind: given_path(path) for kind, path in paths.items() if path is not None}
    files = {kind: path for kind, path in given.items() if not is_stream(path)}
    if len(set(map(os.path.realpath, files.values()))) < len(files):
        raise KaartspelError("each output needs a file of its own")
    for kind, file in files.items():
        if file.exists() and file.stat().st_size and not kind.recognises(file):
            raise KaartspelError(f"{file} holds something other than {kind.description}; {advice}")
    for file in files.values():
        probe_folder(Path(os.path.realpath(file)).parent)
    return given


class RecordFile:
    """A file of game records. It grows by whole matches, so it is sound however we stop."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._file: FileIO | None = None

    def write(self, lines: str) -> None:
        """Add all of `lines`, or raise `OSError` and add none."""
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

    def start_over(self) -> None:
        """Drop the matches that were written so far, unless they went to a pipe."""
        if self._file is not None and not is_stream(self.path):
            self._file.truncate(0)
            self._file.seek(0)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _open(self) -> FileIO:
        """Move an earlier file aside. This waits for the first match, in case none comes."""
        if is_stream(self.path) or not self.path.exists() or not self.path.stat().st_size:
            return FileIO(self.path, "a")
        target = self.path.resolve() if self.path.is_symlink() else self.path
        numbered = (target.with_stem(f"{target.stem}.{number}") for number in itertools.count(1))
        earlier = next(it for it in numbered if not os.path.lexists(it))
        patiently(target.rename, earlier)
        logging.getLogger("kaartspel").warning(
            "The earlier %s is kept as %s.", target.name, earlier.name
        )
        file = FileIO(target, "x")
        shutil.copymode(earlier, target)
        return file


@contextlib.contextmanager
def record_file(path: str | Path) -> Iterator[RecordFile]:
    """Guard `path` and open it for records. Earlier records are kept under a numbered name."""
    with contextlib.closing(RecordFile(check_outputs({RECORDS: path})[RECORDS])) as file:
        yield file
