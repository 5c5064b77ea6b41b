import errno
import json
import os
import shlex
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import psutil
import pytest
import torch
from helpers import COMMAND, TINY, as_arguments, load_actor, run
from training import assert_same_runs
from typer.testing import CliRunner

from kaartspel.agents import load_agent
from kaartspel.agents.loading import checkpoint_path
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena.blocks import play_block
from kaartspel.cli.main import app
from kaartspel.envs import KaartspelError
from kaartspel.envs.seats.agent import Agent, RandomAgent
from kaartspel.train import SelfPlayPPO, exploit, load_config, read_curves, train
from kaartspel.train.runs import board, evaluation
from kaartspel.train.runs.folder import locked

GAME = "eenendertigen"
MIXED = TINY | {
    "rules.players": [2, 3],
    "opponents.pool": 1,
    "opponents.pool_every": 1000,
    "opponents.pool_size": 3,
    "opponents.agents.random": 0.5,
    "ppo.averaging": 0.9,
}


def stop_at(steps):
    return lambda variables, _: variables["self"].num_timesteps < steps


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*.*")}


@pytest.mark.slow
def test_a_run_folder_describes_itself(name):
    done = train(name, "run", seed=3, overrides=TINY | {"steps": 20_000})
    summary = json.loads(Path("run/run.json").read_text())
    assert (summary["seed"], summary["finished"], summary["steps"]) == (3, True, done.steps)
    assert summary["device"] == "cpu"
    assert summary["versions"]["torch"] == torch.__version__
    assert summary["final"]["greedy"] == done.final["greedy"]._asdict()
    assert len(summary["evaluations"]) == len(os.listdir("run/snapshots")) == 2
    habit = "queens_caught_a_hand" if name == "duizenden" else "hand_at_first_pass"
    ending = "went_out" if name == "duizenden" else "verbied"
    wanted = f"""strength/greedy strength/greedy_low final/greedy play/{habit} train/value_loss
        train/entropy train/approx_kl train/explained_variance time/steps_a_second
        time/share_features endings/{ending}"""
    assert set(wanted.split()) <= set(read_curves("run"))
    assert load_agent("run/latest.safetensors", name).game == name


@pytest.mark.slow
def test_a_stopped_run_resumes_bit_for_bit(name):
    overrides = MIXED | {"network.slow_features": True}
    train(name, "whole", overrides=overrides)
    for steps in 1500, 4000:
        assert not train(
            name, "broken", overrides=overrides, resume=True, callback=stop_at(steps)
        ).final
    assert train("broken", resume=True).final
    assert_same_runs("whole", "broken")


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="these signals are POSIX")
def test_a_run_survives_signals_and_being_killed():
    overrides = MIXED | {"steps": 30_000, "evaluation.times": 10}
    command = [*COMMAND, "train", GAME, "--out", "broken", "--resume", *as_arguments(overrides)]
    state = Path("broken/resume.safetensors")
    for number in signal.SIGKILL, signal.SIGINT, signal.SIGTERM:
        before = state.exists() and state.stat().st_mtime_ns
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        while process.poll() is None and before == (state.exists() and state.stat().st_mtime_ns):
            time.sleep(0.01)
        time.sleep(0.05)
        process.send_signal(number)
        output = process.communicate(timeout=60)[0]
        assert ("kaartspel train broken --resume" in output) == (number != signal.SIGKILL)
    train("broken", resume=True)
    train(GAME, "whole", overrides=overrides)
    assert_same_runs("whole", "broken")


@pytest.mark.slow
def test_a_run_is_never_overwritten():
    train(GAME, "run", overrides=TINY)
    before = contents("run")
    for options, reason in [
        ({"overrides": TINY}, "run already holds a run"),
        (
            {"overrides": TINY | {"ppo.keep": 0.9}, "resume": True},
            "ppo.keep = .* there, and 0.9 now",
        ),
        ({"overrides": TINY | {"steps": 10}, "resume": True}, "may only grow"),
    ]:
        with pytest.raises(KaartspelError, match=reason):
            train(GAME, "run", **options)
    with locked(Path("run")):
        assert "run is in use by another process" in run("train", "run", "--resume").stderr
    with pytest.raises(KaartspelError, match="holds something else"):
        train(GAME, ".", overrides=TINY, resume=True)
    assert before == contents("run")


@pytest.mark.slow
def test_a_run_that_lost_its_resume_state_goes_on_only_in_a_new_folder():
    train(GAME, "run", overrides=TINY)
    with pytest.raises(KaartspelError, match="resumes in its own folder"):
        train("run", "other", resume=True)
    assert not Path("other").exists()
    Path("run/resume.safetensors").unlink()
    before = contents("run")
    for source in "run", GAME:
        with pytest.raises(KaartspelError, match=r"lost its resume\.safetensors") as refusal:
            train(source, "run", overrides=TINY, resume=True)
    advice = shlex.split(str(refusal.value).partition(": kaartspel ")[2])
    assert CliRunner().invoke(app, advice, catch_exceptions=False).exit_code == 0
    assert load_config("NEW_FOLDER/config.toml").start_from == "run"
    assert before == contents("run")


@pytest.mark.parametrize("resume", [False, True])
@pytest.mark.parametrize("source", ["own", "own/config.toml"])
def test_a_users_own_config_is_never_overwritten(source, resume):
    Path("own").mkdir()
    Path("own/config.toml").write_text(text := f'game = "{GAME}"  # Mine.\n')
    with pytest.raises(KaartspelError, match="own holds something else"):
        train(source, "own", overrides=TINY, resume=resume)
    assert os.listdir("own") == ["config.toml"]
    assert Path("own/config.toml").read_text() == text


@pytest.mark.slow
def test_a_larger_budget_goes_on_from_where_the_schedules_stand():
    overrides = TINY | {"ppo.learning_rate": [0.002, 0.0]}
    train(GAME, "run", overrides=overrides, callback=stop_at(3000))
    assert train("run", overrides={"steps": 20_000}, resume=True).steps >= 20_000
    steps, rates = read_curves("run")["train/learning_rate"]
    assert steps == sorted(set(steps))
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] < 0.0001 < rates[steps.index(12_288)]


def test_a_resume_drops_what_was_logged_after_the_save_even_if_the_clock_went_back():
    for saved, logged in (0, [10, 20, 30, 40]), (20, [25]), (25, [35]):
        with board.open_log(Path("run/tensorboard"), saved) as logger:
            for step in logged:
                logger.record("x", saved)
                logger.dump(step)
        newest = max(Path("run/tensorboard").iterdir())
        newest.rename(newest.with_name("events.out.tfevents.9999999999.ahead"))
    assert read_curves("run")["x"] == ([10, 20, 25, 35], [0, 0, 20, 25])


@pytest.mark.slow
def test_a_budget_in_minutes():
    assert 1.2 <= train(GAME, "run", overrides=TINY | {"minutes": 0.02}).seconds < 20


@pytest.mark.slow
@pytest.mark.parametrize("disaster", ["No space left", "NaN"])
def test_a_disaster_keeps_the_last_good_checkpoint(disaster, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def strike(variables, _):
        model = variables["self"]
        if model.num_timesteps > 4000 and disaster == "NaN":
            model.policy.critic[0].weight.data.fill_(float("nan"))
        elif model.num_timesteps > 4000:
            monkeypatch.setattr(os, "fsync", full)
        return True

    with pytest.raises(KaartspelError, match=f"{disaster}.*last good checkpoint"):
        train(GAME, "broken", overrides=TINY, callback=strike)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    train("broken", resume=True)
    train(GAME, "whole", overrides=TINY)
    assert_same_runs("whole", "broken")


@pytest.mark.slow
def test_starting_from_a_checkpoint():
    done = train(GAME, "run", overrides=TINY | {"start_from": "champion", "ppo.learning_rate": 0})
    old, new = (
        load_actor(checkpoint_path(it, GAME)).state_dict() for it in ("champion", done.folder)
    )
    assert all(torch.allclose(old[key], new[key]) for key in old)


@pytest.mark.slow
def test_bfloat16_trains():
    losses = read_curves(train(GAME, "run", overrides=TINY | {"ppo.precision": "bfloat16"}).folder)
    assert losses["train/value_loss"][1][-1] < 10


@pytest.mark.slow
def test_a_users_network_trains_and_loads_only_when_trusted(tmp_path):
    (tmp_path / "linear_net.py").write_text(
        "import torch\n"
        "class Net(torch.nn.Module):\n"
        "    def __init__(self, positions, moves):\n"
        "        super().__init__()\n"
        "        self.layer = torch.nn.Linear(moves, 1)\n"
        "    def forward(self, positions, moves, rows):\n"
        "        return self.layer(moves)[:, 0]\n"
    )
    done = train(GAME, "run", overrides=TINY | {"network.factory": "linear_net:Net"})
    assert type(done.agent.network.scorer).__name__ == "Net"
    os.environ["KAARTSPEL_TRUST"] = ""
    arguments = "tournament", GAME, "run", "greedy", "--matches", 2
    assert "--trust linear_net:Net" in run(*arguments).stderr
    assert run("--trust", "linear_net:Net", *arguments).returncode == 0


@pytest.mark.slow
def test_an_exploiter_beats_a_random_player():
    overrides = TINY | {"steps": 40_000, "evaluation.final_matches": 200}
    assert exploit("random", GAME, overrides=overrides).final["random"].low > 0.7


class Remembering(Agent):
    """Needs whole games, as an agent that searches does."""

    def choose(self, game):
        return game.legal_moves()[len(game.moves) % len(game.legal_moves())]


@pytest.mark.slow
@pytest.mark.parametrize("agent", [Remembering(), RandomAgent(0)], ids=["choose", "act"])
def test_an_exploiter_takes_an_agent_object_and_resumes(agent):
    options = {"overrides": TINY | {"steps": 600}, "resume": True}
    assert not exploit(agent, GAME, callback=stop_at(200), **options).final
    assert list(exploit(agent, GAME, **options).final) == [type(agent).__name__]


@pytest.mark.slow
def test_an_exploiter_plays_by_the_runs_rules_and_not_a_shipped_namesake():
    train(
        GAME, "champion", overrides=TINY | {"steps": 1, "rules.players": [4, 2], "rules.lives": 1}
    )
    for agent in Path("champion"), "champion/latest.safetensors":
        config = exploit(agent, overrides=TINY | {"steps": 1}).config
        assert (config.rules["players"], config.rules["lives"]) == (4, 1)
        assert Path(*config.opponents.agents) == Path(agent)
        assert "champion" not in config.opponents.agents


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="this limit is POSIX")
def test_a_full_disk_under_the_log_is_one_clear_error(monkeypatch):
    import resource

    def fill(status):
        if status.steps:
            resource.setrlimit(resource.RLIMIT_FSIZE, (2000, before[1]))

    monkeypatch.setattr(threading, "excepthook", failures := Mock())
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        with pytest.raises(KaartspelError, match=r"training stopped: .*File too large"):
            train(GAME, "broken", overrides=TINY, on_status=fill)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
    assert not failures.called
    train("broken", resume=True)
    train(GAME, "whole", overrides=TINY)
    assert_same_runs("whole", "broken")


def test_a_rollout_too_large_for_the_memory_is_refused(monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=2e9))
    with pytest.raises(KaartspelError, match=r"GB of memory.*lower ppo\.games"):
        train("duizenden", "run", overrides={"ppo.games": 65_536, "ppo.n_steps": 16})
    assert not Path("run").exists()


def test_by_default_the_champion_judges_and_evaluations_keep_to_their_moves():
    def play(blocks):
        played = list(map(play_block, blocks))
        moves[blocks[0].entrants[1].name] += sum(it.decisions for it in played)
        return played

    moves, config = Counter(), load_config("eenendertigen", {"evaluation.effort": 0.09})
    agent = PortableAgent.pack("expert", config.game)
    rates = evaluation.Evaluator(config, None, play).measure(agent, evaluation.FINAL, 600_000)
    assert [*rates] == ["champion-2", "greedy"]
    # A third of the effort goes to the final figure, and two thirds of that to the first yardstick.
    assert dict(moves) == pytest.approx({"champion-2": 12_000, "greedy": 6000}, rel=0.4)


@pytest.mark.slow
def test_a_curve_starts_after_the_first_update():
    run = train(GAME, "run", overrides=TINY | {"evaluation.matches": 0})
    steps, _ = read_curves(run.folder)["strength/greedy"]
    assert len(steps) == 1 + TINY["evaluation.times"]
    assert steps[0] <= TINY["ppo.games"] * TINY["ppo.n_steps"]
    assert run.config.ppo.warm_up > SelfPlayPPO.load(run.folder).config.ppo.warm_up == 0
