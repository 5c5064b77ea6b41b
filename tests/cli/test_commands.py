import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from helpers import TINY, as_arguments, run
from typer.testing import CliRunner

from kaartspel.arena import tournament
from kaartspel.cli.main import app
from kaartspel.cli.options import lists, pairs
from kaartspel.common import commands
from kaartspel.envs import KaartspelError


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_every_help_has_an_example(command):
    assert (
        f"Example: kaartspel {command}"
        in CliRunner().invoke(app, [*command.split(), "--help"]).output
    )


def test_help_imports_nothing_slow():
    code = (
        "import sys, kaartspel.cli.main; print({'numpy', 'torch', 'pydantic'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.slow
def test_printing_a_config_imports_no_torch():
    done = run("config", "duizenden", env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "[ppo]" in done.stdout
    assert " numpy\n" in done.stderr and " torch\n" not in done.stderr


def test_values_as_people_type_them():
    typed = [
        "Scoring=highest",
        "swap_all=True",
        "x = 3e-3",
        "a=[2, 4]",
        "b=[greedy,runs/x]",
        r"c=C:\runs\a=b",
    ]
    expected = ["highest", True, 0.003, [2, 4], ["greedy", "runs/x"], r"C:\runs\a=b"]
    assert pairs(typed) == dict(
        zip(["scoring", "swap_all", "x", "a", "b", "c"], expected, strict=True)
    )


def invoke(*arguments):
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["k=[0.004,0.001],[0.002,0.0005]"], [[0.004, 0.001], [0.002, 0.0005]]),
        (["k=[0.004,0.001]", "K=[0.002,0.0005]"], [[0.004, 0.001], [0.002, 0.0005]]),
        (["k=1,2", "k=3"], [1, 2, 3]),
        (["k=[1, 2,]"], [1, 2]),
        (["k=[[48,16]]"], [[48, 16]]),
        (["k=[greedy,runs/x],expert"], [["greedy", "runs/x"], "expert"]),
        (["k='a,b',it's,2026-12-31,1#2"], ["a,b", "it's", "2026-12-31", "1#2"]),
        (["k={a=1,b=2},0,1e6,1_000"], [{"a": 1, "b": 2}, 0, 1e6, 1000]),
    ],
)
def test_a_grid_means_what_was_meant(typed, expected):
    assert lists(typed) == {"k": expected}


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("tournament duizenden greedy random --rule target=1.000", "as 1000 or 1_000"),
        ("tournament duizenden greedy random --rule target=1,000", "as 1000 or 1_000"),
        ("train duizenden --set steps=500.000", "as 1000 or 1_000"),
        ("train duizenden --set steps=1.000.000", "as 1000 or 1_000"),
        ("train duizenden --set ppo.learning_rate=[0,004]", "as 0.004"),
        ("train duizenden --set ppo.learning_rate=[1,2],[3,4]", "brackets do not match"),
        ("sweep duizenden --grid steps=500,000", "as 0.004 or 1_000"),
        ("sweep duizenden --grid steps=1.000,2.000", "as 1000 or 1_000"),
        ("train duizenden --set seed=" + "9" * 5000, "digits"),
        ("train duizenden --set seed=" + "[" * 2000 + "]" * 2000, "nested more than"),
        ("sweep duizenden --grid " + "a." * 2000 + "a=1,2", "unknown key"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_value_that_would_be_misread_is_refused(arguments, reason):
    with pytest.raises(KaartspelError, match=reason):
        invoke(*arguments.split())


@pytest.mark.slow
@pytest.mark.parametrize("out", ["./champion", "lr:high"][: 1 if sys.platform == "win32" else 2])
def test_the_printed_commands_test_the_run_under_its_rules(out):
    Path("own_loss.py").write_text("from kaartspel.train import ppo_loss as loss")
    overrides = TINY | {"steps": 1, "rules.players": 4, "rules.swap_all": True}
    overrides["ppo.policy_loss"] = "own_loss:loss"  # Playing needs no trust in this.
    output = invoke("train", "eenendertigen", "--out", out, "--resume", *as_arguments(overrides))
    assert "starts at step 0" in output
    assert "--trust" not in output
    lines = re.findall(r"(?:Test|Play) it: +kaartspel (.*)", output.replace("\\", "/"))
    test, play = map(shlex.split, lines)
    assert play[3:] == [test[2], *test[4:]]
    invoke(*test, "--matches", "200", "--json", "r.json")
    results = json.loads(Path("r.json").read_text())
    assert (results["rules"]["players"], results["rules"]["swap_all"]) == (4, True)
    meant = tournament("eenendertigen", [Path(out), "greedy"], rules=results["rules"], matches=200)
    assert results["agents"][0]["margin"] == meant.agents[0].margin._asdict()


@pytest.mark.slow
def test_advice_starts_with_the_best_move_and_ends_with_what_was_assumed():
    words = "hand AH KH 7C pot QH 8S 9D", "--players", "3", "--rule", "after_31=last_turn"
    first, *_, last = invoke("advise", "eenendertigen", *words).splitlines()
    assert first == "swap 7C QH: best"
    assert last.startswith("Assumed: lives 3 3 3; dealer 2;")


@pytest.mark.slow
def test_from_a_config_to_a_replay():
    invoke("config", "eenendertigen", "mine.toml")
    output = invoke("train", "mine.toml", "--out", "my [red] run", *as_arguments(TINY))
    assert "kaartspel tournament eenendertigen 'my [red] run' greedy" in output
    files = ["--json", "r.json", "--csv", "r.csv", "--report", "out/r.html", "--record", "r.jsonl"]
    output = invoke(
        "tournament",
        "eenendertigen",
        "random",
        "my [red] run",
        "--matches",
        "9",
        "--rule",
        "lives=1",
        *files,
    )
    agents = json.loads(Path("r.json").read_text())["agents"]
    assert [agent["name"] for agent in agents] == ["random", "my [red] run"]
    assert f"{agents[0]['low']:.1%} to {agents[0]['high']:.1%}" in output
    assert "my [red] run" in Path("out/r.html").read_text(encoding="utf-8")
    assert "Won by" in invoke("replay", "r.jsonl", "--match", "10")
    assert "lower bound" in invoke("exploit", "my [red] run", *as_arguments(TINY))
    output = invoke(
        "sweep", "mine.toml", "--grid", "ppo.keep=0.5,1", "--seeds", "1", *as_arguments(TINY)
    )
    assert "ppo.keep=0.5" in output


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("tournament poker greedy random", "unknown game 'poker'"),
        ("tournament duizenden greedy random --rule packs", "key=value"),
        ("tournament duizenden greedy random --json .", "is a folder"),
        ("replay missing.jsonl", "missing.jsonl: No such file"),
        ("play duizenden --players 9", "players = 9"),
        ("train duizendn", "did you mean 'duizenden'"),
    ],
)
def test_bad_input_gets_a_message_and_no_traceback(arguments, reason):
    result = run(*arguments.split())
    assert result.returncode != 0
    assert reason in result.stderr
    assert "Traceback" not in result.stderr


def test_printed_commands_work_without_an_activated_environment(monkeypatch):
    ours = Path(sys.executable).with_name("kaartspel")
    monkeypatch.setattr(sys, "argv", [str(ours)])
    monkeypatch.setenv("PATH", "")
    assert shlex.split(commands.command("tensorboard", "runs"))[0] == str(
        ours.with_name("tensorboard")
    )
    monkeypatch.setenv("PATH", str(ours.parent))
    assert commands.command("tensorboard", "runs") == "tensorboard runs"
