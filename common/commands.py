"""Writing commands for people to paste."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

# What `--import` and `--trust` were given is kept in the environment, which workers inherit.
IMPORTED, TRUSTED = "KAARTSPEL_IMPORT", "KAARTSPEL_TRUST"


def listed_in(variable: str) -> list[str]:
    """The names in an environment variable, which spaces or commas separate."""
    return os.environ.get(variable, "").replace(",", " ").split()


def add_to(variable: str, *names: str) -> None:
    """Add those of `names` to an environment variable that it does not list yet."""
    os.environ[variable] = " ".join(dict.fromkeys([*listed_in(variable), *names]))


@contextlib.contextmanager
def keeping(variable: str) -> Iterator[None]:
    """Forget what this block adds to an environment variable."""
    before = listed_in(variable)
    try:
        yield
    finally:
        os.environ[variable] = " ".join(before)


def our_command(*words: object) -> str:
    """`kaartspel` with `words`, and with the modules and the trust that this process has."""
    options = [("--import", it) for it in listed_in(IMPORTED)]
    options += [("--trust", it) for it in listed_in(TRUSTED)]
    return command("kaartspel", *(word for option in options for word in option), *words)


def command(program: str, *words: object) -> str:
    """A line that can be pasted into this system's shell, also if no environment is activated."""
    ours = Path(sys.argv[0])
    if ours.name == "kaartspel" and shutil.which(ours.name) != str(ours):
        program = str(ours.with_name(program))
    texts = [program, *map(str, words)]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)
