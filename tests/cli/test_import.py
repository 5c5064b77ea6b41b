"""`--import` and `KAARTSPEL_IMPORT`, with a game in the current folder."""

import importlib
import os
import shlex
from pathlib import Path

import pytest
from helpers import OWN_GAME, run

from kaartspel.agents import import_games, trust
from kaartspel.arena import tournament
from kaartspel.common.commands import our_command
from kaartspel.envs import GAMES, KaartspelError


@pytest.mark.slow
def test_workers_replay_and_the_terminal_reach_the_game(monkeypatch):
    Path("mine.py").write_text(OWN_GAME)
    options = "--matches", 2, "--workers", 2, "--record", "r.jsonl"
    played = run("--import", "mine", "tournament", "mine", "random", "random", *options)
    assert played.returncode == 0, played.stderr
    monkeypatch.setenv("KAARTSPEL_IMPORT", "mine.py")
    assert "run: kaartspel --import mine train" in run("config", "mine", "mine.toml").stdout
    assert "Won by" in run("replay", "r.jsonl").stdout
    assert "pot" in run("play", "mine", "--terminal", input="").stdout


@pytest.fixture
def own_module(monkeypatch, request):
    """The name of a module that registers a game. The game is forgotten after the test."""
    name = f"own{request.param}"
    Path("games").mkdir()
    Path(f"games/{name}.py").write_text(OWN_GAME.replace('"mine"', f'"{name}"'))
    monkeypatch.syspath_prepend(os.getcwd())
    yield name
    GAMES.pop(name, None)


@pytest.mark.slow
@pytest.mark.parametrize("own_module", [0], indirect=True)
def test_workers_reach_a_game_that_python_imported(own_module):
    importlib.import_module(f"games.{own_module}")
    assert tournament(own_module, ["random", "random"], matches=2, workers=2).matches == 2


@pytest.mark.parametrize(
    ("own_module", "typed"), [(1, "games.{}"), (2, " ./games/{}.py")], indirect=["own_module"]
)
def test_printed_commands_keep_the_module_however_it_was_typed(own_module, typed):
    import_games(typed.format(own_module), f"games.{own_module}")
    trust("my:network")
    assert own_module in GAMES
    expected = f"kaartspel --import games.{own_module} --trust my:network play"
    assert shlex.split(our_command("play")) == expected.split()


@pytest.mark.parametrize(
    ("module", "source", "reason"),
    [
        ("idle", "def main(): ...", r"idle \(.*idle.py\) registers no game"),
        ("numpy", None, "registers no game"),
        ("absent", None, "cannot import absent: ModuleNotFoundError"),
        ("broken", "\n1 / 0", r"ZeroDivisionError.*broken.py, line 2"),
        ("leaving", "raise SystemExit(0)", "cannot import leaving: SystemExit"),
        ("../up.py", None, "is not a module's name"),
        ("", None, "is not a module's name"),
    ],
)
def test_a_module_that_brings_no_game_is_refused(module, source, reason):
    if source:
        Path(f"{module}.py").write_text(source)
    with pytest.raises(KaartspelError, match=reason):
        import_games(module)
    assert our_command() == "kaartspel"
