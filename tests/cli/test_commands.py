import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import TINY, as_arguments, run
from typer.testing import CliRunner

from kaartspel.cli.main import app
from kaartspel.cli.options import pairs


@pytest.mark.parametrize(
    "command", ["", "play", "train", "config", "tournament", "replay", "exploit", "sweep"]
)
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


def test_from_a_config_to_a_replay():
    def invoke(*arguments):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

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
