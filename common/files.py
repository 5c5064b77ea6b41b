"""Writing files so that a crash or a full disk leaves the old one whole."""

import contextlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import tenacity

ON_WINDOWS = os.name == "nt"
# `patiently(function, *arguments)` makes a call that uses a file. Windows refuses that for as long
# as another program, such as a virus scanner, has the file open. Elsewhere a refusal is final.
patiently = tenacity.Retrying(
    retry=tenacity.retry_if_exception(lambda it: ON_WINDOWS and isinstance(it, PermissionError)),
    wait=tenacity.wait_exponential(0.01, max=0.5),
    stop=tenacity.stop_after_delay(10),
    reraise=True,
)


def write_atomically(path: str | Path, content: str | bytes) -> None:
    """Replace `path` by `content`, or raise `OSError` and leave it as it was. Text is UTF-8."""
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextlib.contextmanager
def replacing(path: str | Path) -> Iterator[BinaryIO]:
    """A new file that takes the place and the permissions of `path` once it is complete.

    A link is written through, and a pipe or a device is written to.
    """
    with naming(path):
        if is_stream(path):
            with open(path, "ab") as stream:
                yield stream
            return
        target = Path(os.path.realpath(path))
        draft = _draft(target)
        try:
            with draft.open("xb") as file:
                with contextlib.suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
                yield file
                file.flush()
                os.fsync(file.fileno())
            patiently(draft.replace, target)
        finally:
            draft.unlink(missing_ok=True)


def is_stream(path: str | Path) -> bool:
    """Whether `path` is a pipe, a device, or the file that this process prints to."""
    try:
        found = os.stat(path)
        return not stat.S_ISREG(found.st_mode) or os.path.samestat(found, os.fstat(1))
    except OSError:
        return False


def probe_folder(folder: Path) -> None:
    """Make `folder`, and raise `OSError` unless files can be made in it.

    This avoids `tempfile`, which on Windows before Python 3.13 goes on trying billions of names
    in a folder that refuses it.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with naming(folder):
        probe = _draft(folder / "probe")
        probe.touch(exist_ok=False)
        patiently(probe.unlink)


@contextlib.contextmanager
def naming(path: str | Path) -> Iterator[None]:
    """Let an `OSError` within this name `path`, which the user knows, and not a draft of it."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None


def _draft(path: Path) -> Path:
    return path.with_name(f".{path.name[:200]}.{secrets.token_hex(4)}.tmp")
