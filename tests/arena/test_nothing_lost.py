"""Outputs never destroy other work, and every way of stopping keeps the finished matches."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import platformdirs
import psutil
import pytest
from helpers import COMMAND, DATA, survivors
from typer.testing import CliRunner

from kaartspel.arena import Stopped, read_records, tournament
from kaartspel.cli.main import app
from kaartspel.common import files
from kaartspel.common.signals import Interrupts
from kaartspel.envs import KaartspelError

PLAY = ["tournament", "eenendertigen", "greedy", "random"]
OUTPUTS = {"--json": "p.json", "--csv": "p.csv", "--report": "p.html", "--record": "p.jsonl"}
posix = pytest.mark.skipif(os.name == "nt", reason="links, pipes and signals as POSIX has them")


def play(*arguments):
    return CliRunner().invoke(app, [*PLAY, "--matches", "2", *arguments], catch_exceptions=False)


@pytest.mark.slow
def test_an_output_replaces_only_its_own_kind():
    for _ in range(2):
        assert play(*(word for pair in OUTPUTS.items() for word in pair)).exit_code == 0
    stored = DATA / "format-1"
    others = [
        stored / "duizenden-run" / it for it in ("best.safetensors", "run.json", "config.toml")
    ]
    names = [shutil.copy(it, it.name) for it in (*others, next(stored.glob("matches/*")))]
    for option, own in OUTPUTS.items():
        for name in {*names, *OUTPUTS.values()} - {own}:
            before = Path(name).read_bytes()
            with pytest.raises(KaartspelError, match=f"{name} holds something other"):
                play(option, name)
            assert Path(name).read_bytes() == before


def test_earlier_records_are_kept_under_numbered_names(caplog):
    for matches in 2, 4, 6:
        tournament("eenendertigen", ["greedy", "random"], matches=matches, record="g.jsonl")
    kept = [len(list(read_records(name))) for name in ("g.1.jsonl", "g.2.jsonl", "g.jsonl")]
    assert kept == [2, 4, 6]
    assert "The earlier g.jsonl is kept as g.2.jsonl." in caplog.text


def test_a_tilde_is_the_home_folder(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", platformdirs.user_cache_dir())  # It keeps the kernels.
    for variable in "HOME", "USERPROFILE":
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    tournament("eenendertigen", ["greedy", "random"], matches=2, record="~/g.jsonl")
    play("--json=~/p.json")
    CliRunner().invoke(app, ["config", "duizenden", "~/mine.toml"], catch_exceptions=False)
    assert len(list(read_records("~/g.jsonl"))) == 2
    assert os.listdir() == ["home"]
    assert set(os.listdir("home")) >= {"g.jsonl", "mine.toml", "p.json"}


@posix
def test_a_signal_that_one_part_held_back_stops_the_whole_job():
    finished = []
    with pytest.raises(KeyboardInterrupt), Interrupts():
        with Interrupts() as part:
            part.hold()
            signal.raise_signal(signal.SIGTERM)
            finished.append("part")
        finished.append("job")
    assert finished == ["part"]
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.slow
@posix
@pytest.mark.parametrize("option", ["--json", "--record"])
def test_links_pipes_and_permissions_stay(option):
    play(option, "real")
    os.chmod("real", 0o600)
    os.symlink("real", "link")
    play(option, "link", "--seed", "5")
    first = Path("real").read_text()
    assert Path("link").is_symlink()
    assert os.stat("real").st_mode & 0o777 == 0o600
    os.mkfifo("pipe")
    read = []
    reader = threading.Thread(target=lambda: read.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    play(option, "pipe", "--seed", "5")
    reader.join(10)
    assert read == [first]
    assert Path("pipe").is_fifo()


def test_a_rename_waits_for_a_reader_on_windows_alone(monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "in use")] * 3

    def busy(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", busy)
    monkeypatch.setattr(files, "ON_WINDOWS", False)
    with pytest.raises(PermissionError):
        files.write_atomically("file", "new")
    assert len(refusals) == 2
    monkeypatch.setattr(files, "ON_WINDOWS", True)
    files.write_atomically("file", "new")
    assert (refusals, os.listdir(), Path("file").read_text()) == ([], ["file"], "new")


def test_a_folder_that_refuses_files_is_probed_once(monkeypatch):
    tries = []

    def refuse(path, *_):
        tries.append(path)
        raise PermissionError(13, "Access is denied")

    monkeypatch.setattr(os, "open", refuse)
    with pytest.raises(PermissionError, match="locked"):
        files.probe_folder(Path("locked"))
    assert len(tries) == 1


@pytest.mark.slow
@posix
def test_results_are_written_though_nobody_reads_the_output():
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, *PLAY, "--matches", "5000", "--json", "p.json"]
    subprocess.run(command, stdout=writing, stderr=writing, timeout=300)
    os.close(writing)
    assert json.loads(Path("p.json").read_text())["matches"] == 5000


@pytest.mark.slow
@posix
@pytest.mark.parametrize("how", ["SIGTERM", "SIGKILL"])
def test_a_signal_keeps_the_finished_matches_and_leaves_no_workers(how):
    options = "--matches", "10000000", "--workers", "2", "--json", "p.json", "--record", "p.jsonl"
    process = subprocess.Popen([*COMMAND, *PLAY, *options], stdout=subprocess.DEVNULL)
    record = Path("p.jsonl")
    while process.poll() is None and not (record.exists() and record.read_bytes().endswith(b"\n")):
        time.sleep(0.05)
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(getattr(signal, how))
    process.wait(60)
    assert (len(children) >= 2, survivors(children)) == (True, [])
    lines = record.read_bytes().count(b"\n")
    assert lines >= 1024
    if how == "SIGTERM":
        results = json.loads(Path("p.json").read_text())
        assert (results["matches"], results["stopped"]) == (lines, "interrupted")


@pytest.mark.slow
@posix
def test_a_full_disk_keeps_the_results_and_whole_records():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_up(done, total):
        resource.setrlimit(resource.RLIMIT_FSIZE, (os.stat("g.jsonl").st_size + 999, limits[1]))

    options = {"rules": {"lives": 1}, "matches": 9000, "record": "g.jsonl", "on_progress": fill_up}
    try:
        with pytest.raises(Stopped, match=r"g\.jsonl") as caught:
            tournament("eenendertigen", ["greedy", "random"], **options)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert caught.value.results.matches == 2048
    assert len(list(read_records("g.jsonl"))) == 1024


@posix
def test_a_full_disk_leaves_no_half_of_a_config():
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        error = CliRunner().invoke(app, ["config", "duizenden", "mine.toml"]).exception
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (error.errno, os.listdir()) == (errno.EFBIG, [])


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux gives it")
def test_a_line_of_millions_of_bad_moves_is_refused_in_little_memory():
    import resource

    line = json.loads((DATA / "format-1" / "eenendertigen.jsonl").read_text().splitlines()[0])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for field, junk in ("moves", [0] * 5_000_000), ("decks", [[0] * 999] * 999), ("seed", 10**99):
        Path("r.jsonl").write_text(json.dumps(line | {field: junk}))
        with pytest.raises(KaartspelError, match=f"line 1: .*{field}"):
            list(read_records("r.jsonl"))
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 500_000
