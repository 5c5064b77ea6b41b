"""This tree beside release 0.1.0: self-play of that release's champions, and opening the table.

It needs the git history, and a system with `os.wait4`.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from common import heading, row

ROOT, RELEASE = Path(__file__).resolve().parents[1], "2b10909"
MATCHES = {"duizenden": 1024, "eenendertigen": 8192}
SELF_PLAY = """
import sys, time
from kaartspel.arena import tournament
name, agent, matches = sys.argv[1:]
tournament(name, [agent, agent], matches=2)
times = [time.process_time()]  # Until the last block, as the statistics are no part of playing.
clock = lambda done, total: times.append(time.process_time())
decisions = tournament(name, [agent, agent], matches=int(matches), on_progress=clock).decisions
print(decisions / (times[-1] - times[0]))
"""


def self_play(environment: dict[str, str], name: str) -> float:
    agent = ROOT / "benchmarks" / "champions-0.1.0" / f"{name}.safetensors"
    command = [sys.executable, "-Pc", SELF_PLAY, name, agent, str(MATCHES[name])]
    return float(subprocess.check_output(command, env=environment))


def sit_down(environment: dict[str, str], name: str) -> tuple[float, float]:
    """CPU seconds and peak megabytes for a few moves, so that the opponent has played too."""
    command = [sys.executable, "-Pm", "kaartspel.cli", "play", name, "--terminal"]
    with tempfile.TemporaryDirectory() as data:
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = environment | {"KAARTSPEL_DATA": data}
        process = subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, **quiet)
        process.stdin.write(b"1\n" * 6)
        process.stdin.close()
        _, status, used = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(command)} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def compare(name: str, trees: list[Path], scratch: Path) -> None:
    heading(name)
    environments = [
        os.environ | {"PYTHONPATH": str(tree / ".typing"), "NUMBA_CACHE_DIR": str(scratch / f"{i}")}
        for i, tree in enumerate(trees)
    ]
    for label in "the very first time", "warm":
        (old, old_size), (new, size) = (sit_down(it, name) for it in environments)
        print(
            f"play --terminal, {label}: {new:.1f} s of CPU against {old:.1f} ({new / old:.2f} x), "
            f"{size:.0f} MB against {old_size:.0f} ({size / old_size:.2f} x)"
        )
    old, new = (self_play(it, name) for it in environments)
    row("self-play, 0.1.0", old)
    row("self-play, this tree", new, old)


def main() -> None:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    with (
        tempfile.TemporaryDirectory() as folder,
        tarfile.open(fileobj=io.BytesIO(archive)) as files,
    ):
        files.extractall(Path(folder, "old"), filter="tar")
        for name in sys.argv[1:] or MATCHES:
            compare(name, [Path(folder, "old"), ROOT], Path(folder, name))


if __name__ == "__main__":
    main()
