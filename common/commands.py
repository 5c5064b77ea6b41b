"""Writing commands for people to paste."""

import os
import shlex
import subprocess


def command(*words: object) -> str:
    """A line that can be pasted into this system's shell."""
    texts = [str(word) for word in words]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)
