"""One run in several processes: our own on this machine, and those of two launchers."""

import json
import os
import queue
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
import torch
from helpers import TINY, as_arguments, load_actor

from kaartspel.agents import Agent
from kaartspel.envs import KaartspelError
from kaartspel.train import Paused, SelfPlayPPO, load_config, ppo_loss, processes, train
from kaartspel.train.config_files import shipped

GAME = "eenendertigen"
posix = pytest.mark.skipif(os.name == "nt", reason="these signals are POSIX")


def followers():
    mine = psutil.Process().children()
    return [it for it in mine if "LokyProcess" in " ".join(it.cmdline())]


@pytest.mark.slow
@posix
def test_two_processes_learn_what_two_threads_do_with_every_hook_and_resume_on_other_cores():
    """Only the order of the sums differs. The code is local, so no other process can import it."""

    class Network(torch.nn.Module):
        def __init__(self, positions, moves):
            super().__init__()
            self.layer = torch.nn.Linear(moves, 1)

        def forward(self, positions, moves, rows, history):
            return self.layer(moves)[:, 0] * (1 + (history[rows, 0, 0] > 0))

    class Last(Agent):
        def act(self, observations, masks):
            return masks.cumsum(axis=1).argmax(axis=1)

    def loss(batch):
        return ppo_loss(batch) + batch.total((batch.log_probs - batch.average_log_probs) ** 2)

    def look_and_stop(status):
        for process in psutil.Process(), *followers():
            addresses.update(
                it.laddr.ip for it in process.net_connections() if it.status == "LISTEN"
            )
        if status.done > 0.3:
            (follower,) = followers()
            follower.terminate()  # As a cluster does when the time is up.
            time.sleep(0.1)

    hooks = {
        "network": {"factory": Network, "history": 1, "slow_features": False},
        "ppo.policy_loss": loss,
        "ppo.critic_factory": lambda inputs: torch.nn.Linear(inputs, 1),
        "reward.per_move": lambda positions, moves: moves["passes"],
        "opponents": {"pool": 1, "pool_every": 300, "agents": {"last": 1}},
        "evaluation.matches": 64,
        "rules.lives": 1,
    }
    options, addresses = {"agents": {"last": Last()}, "resume": True}, set()
    overrides = TINY | hooks | {"steps": 2500}
    whole = train(GAME, "threads", overrides=overrides, **options)
    with pytest.raises(Paused):
        train(
            GAME, "run", overrides=overrides | {"processes": 2}, on_status=look_and_stop, **options
        )
    assert addresses == {"127.0.0.1"}
    assert not followers()
    assert 0.3 < json.loads(Path("run/run.json").read_text())["steps"] / 2500 < 0.8
    assert train(GAME, "run", overrides=overrides, **options).steps == whole.steps
    weights = (load_actor(Path(it, "latest.safetensors")).state_dict() for it in ("threads", "run"))
    torch.testing.assert_close(*weights, rtol=1e-3, atol=1e-4)


@pytest.mark.slow
def test_a_mistake_in_another_process_is_named():
    def reward(positions, moves, leader=os.getpid()):  # noqa: B008
        return np.zeros(len(moves)) + 1 // (os.getpid() == leader)

    with pytest.raises(KaartspelError, match="reward failed: ZeroDivisionError"):
        train(GAME, "run", overrides=TINY | {"processes": 2, "reward.per_move": reward})
    assert not followers()


def test_what_cannot_be_shared_is_refused_before_the_start():
    lock, two = threading.Lock(), TINY | {"processes": 2}
    with pytest.raises(KaartspelError, match=r"lambda\S* does not work with several processes"):
        train(GAME, "run", overrides=two | {"reward.per_round": lambda rounds: lock})
    with pytest.raises(KaartspelError, match="callback works in one process only"):
        train(GAME, "run", overrides=two, callback=lambda *_: True)
    with pytest.raises(KaartspelError, match="SelfPlayPPO works in one process only"):
        SelfPlayPPO(GAME, two)
    assert not Path("run").exists()


@pytest.mark.parametrize("size", [2, 3, 6, 7, 16])
def test_every_process_gets_the_sum_at_any_number_of_them(size, monkeypatch):
    """Threads stand in for the processes, and queues for the wires between them."""
    own = threading.local()
    wires = [[queue.SimpleQueue() for _ in range(size)] for _ in range(size)]

    def send(tensor, to):
        wires[own.rank][to].put(tensor.clone())

    def recv(tensor, source):
        tensor.copy_(wires[source][own.rank].get(timeout=10))

    def broadcast(tensor, source):
        for to in range(size) if own.rank == source else ():
            send(tensor, to)
        recv(tensor, source)

    def take_part(rank):
        own.rank = rank
        return processes.summed(torch.tensor(2**rank), SimpleNamespace(processes=size)).item()

    wiring = SimpleNamespace(send=send, recv=recv, broadcast=broadcast, get_rank=lambda: own.rank)
    monkeypatch.setattr(processes, "dist", wiring)
    with ThreadPoolExecutor(size) as threads:
        assert list(threads.map(take_part, range(size))) == [2**size - 1] * size


@pytest.mark.parametrize("config", shipped())
def test_every_shipped_config_gives_two_processes_twice_the_work(config):
    one, two = (load_config(config, {"processes": it}).ppo for it in (1, 2))
    assert (two.games, two.batch_size) == (2 * one.games, 2 * one.batch_size)
    assert two.rate_scale == pytest.approx(2**0.5)


def test_sizes_grow_with_the_processes_unless_given_and_a_resume_keeps_them():
    one, eight = (load_config("duizenden-cards", {"processes": it}) for it in (1, 8))
    assert (eight.threads, eight.ppo.games) == (1, 4 * one.ppo.games)
    assert load_config(eight, {"processes": 1}) == one
    assert load_config(eight, {"ppo.batch_size": 500}).ppo.rate_scale == 1
    small = {key: it for key, it in TINY.items() if key != "ppo.batch_size"} | {"steps": 1}
    first = train(GAME, "run", overrides=small | {"threads": 4})
    again = train(GAME, "run", overrides=small | {"threads": 3, "steps": 900}, resume=True)
    assert first.config.ppo.batch_size == again.config.ppo.batch_size == 4096


class TwoMachines:
    """Two launchers on loopback, each with one process."""

    def __init__(self, *arguments):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        torchrun = [sys.executable, "-m", "torch.distributed.run", "--nnodes", "2"]
        torchrun += ["--master-addr", "127.0.0.1", "--master-port", str(port), "--node-rank"]
        command = ["-m", "kaartspel.cli", "train", GAME, "--out", "run", "--resume", *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        options["env"] = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
        self.launchers = [psutil.Popen([*torchrun, it, *command], **options) for it in "01"]

    def wait_for_steps(self, steps):
        while saved_steps() <= steps:
            assert all(it.poll() is None for it in self.launchers), self.end()
            time.sleep(0.05)
        self.processes = [it.children()[0] for it in self.launchers]

    def end(self):
        return [it.communicate(timeout=60)[0] for it in self.launchers]


def saved_steps():
    summary = Path("run/run.json")
    return json.loads(summary.read_text())["steps"] if summary.exists() else 0


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it names Linux's loopback")
def test_two_launchers_stop_together_at_a_signal_and_at_a_kill():
    arguments = as_arguments(TINY | {"steps": 10**6, "evaluation.times": 1000})
    machines = TwoMachines(*arguments)
    machines.wait_for_steps(0)
    for process in machines.processes[1], machines.launchers[1]:  # So it gets the signal twice.
        process.send_signal(signal.SIGTERM)
    first, second = machines.end()
    assert "Stopped and saved" in first and "Stopped" not in second
    assert not any(it.is_running() for it in machines.processes)

    steps, machines = saved_steps(), TwoMachines(*arguments)
    machines.wait_for_steps(steps)
    machines.processes[1].kill()
    assert "error: training stopped: another process of the run has ended" in machines.end()[0]
    assert not any(it.is_running() for it in machines.processes)

    statuses, steps = [], saved_steps()
    train(
        "run",
        overrides={"processes": 1},
        resume=True,
        callback=lambda *_: False,
        on_status=statuses.append,
    )
    assert statuses[0].steps == steps < statuses[-1].steps
