"""A real Dask cluster on this machine, whose workers cannot see the test's folder."""

import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from distributed import Client
from helpers import DATA, TINY, forgetting_games

from kaartspel.arena import Stopped, tournament
from kaartspel.arena.executors import open_workers
from kaartspel.envs import KaartspelError, register_variant
from kaartspel.train import sweep

ENTRANT = """
from kaartspel.agents import load_agent
def make(game, seed): return load_agent("{}", game, seed)
"""


@pytest.fixture
def cluster(tmp_path_factory):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-P", "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, "--nthreads", "1", "--no-nanny", *local]
    commands = [[*dask, "scheduler", "--port", str(port), *local], worker, worker]
    options = {"cwd": tmp_path_factory.mktemp("elsewhere"), "stderr": subprocess.DEVNULL}
    processes = [subprocess.Popen(command, **options) for command in commands]
    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, *processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_killed_worker_changes_no_result_and_a_lost_scheduler_loses_none(cluster):
    address, scheduler, *workers = cluster
    shutil.copytree(DATA / "format-1" / "eenendertigen-run", "local")
    options = {"matches": 12_000, "sample": True}

    def kill_one(done, total):
        if done > total / 10:
            workers[0].kill()

    remote = tournament(
        "eenendertigen", ["local", "random"], cluster=address, on_progress=kill_one, **options
    )
    assert workers[0].wait(10) != 0
    assert remote == tournament("eenendertigen", ["local", "random"], **options)

    there, options = Path(psutil.Process(workers[1].pid).cwd()), {"matches": 2, "cluster": address}
    for name in "greedy", "champion":  # The entrant is edited, and must be scored as it is now.
        for folder in there, Path():
            (folder / "edited.py").write_text(ENTRANT.format(name))
        with forgetting_games():
            register_variant("mine", "eenendertigen")  # No import on the worker would do this.
            found = tournament("mine", ["edited:make", "greedy"], **options)
        assert (found.agents[0].margin.value == 0) == (name == "greedy")
        assert not psutil.Process(workers[1].pid).children()

    overrides = TINY | {"opponents.agents.local": 1, "start_from": "local"}
    options = {"seeds": 2, "matches": 50, "overrides": overrides}
    there = sweep("eenendertigen", "there", cluster=address, **options)
    here = sweep("eenendertigen", "here", **options)
    assert there.tournaments == here.tournaments
    for file in "best.safetensors", "config.toml":
        path = f"setting-1-seed-1/{file}"
        assert (there.folder / path).read_bytes() == (here.folder / path).read_bytes()

    with pytest.raises(Stopped, match="the workers failed") as caught:
        options = {"matches": 10**6, "on_progress": lambda done, total: scheduler.kill()}
        tournament("eenendertigen", ["greedy", "random"], cluster=address, **options)
    assert 0 < caught.value.results.matches < 10**6


@pytest.mark.slow
def test_a_scheduler_that_is_lost_while_a_result_is_fetched_ends_the_work(cluster):
    address, scheduler, *_ = cluster

    class Fatal:
        """A worker's child pickles a result at once, and the worker only when it is fetched."""

        def __init__(self, process, is_in_child=True):
            self.process, self.is_in_child = process, is_in_child

        def __reduce__(self):
            if self.is_in_child:
                return Fatal, (self.process, False)
            psutil.Process(self.process).kill()
            return int, ()

    with open_workers(cluster=address) as pool, pytest.raises(KaartspelError, match="failed"):
        list(pool.map(Fatal, [scheduler.pid]))
    assert scheduler.wait(10) != 0


def test_a_bad_address_is_explained():
    with pytest.raises(KaartspelError, match="no Dask scheduler"):
        tournament("eenendertigen", ["greedy", "random"], cluster="nonsense://127.0.0.1:1")
