"""The kernel cache, tried on a small package of its own under the `kaartspel` namespace."""

import os
import subprocess
import sys

import pytest

OUTER = """
from kaartspel.envs.jit import entry
from kaartspel.toy.middle import double

@entry
def answer():
    return double()
"""
MIDDLE = """
from kaartspel.envs.jit import kernel
from kaartspel.toy.inner import NUMBER

@kernel
def double():
    return 2 * NUMBER
"""


@pytest.fixture
def toy(tmp_path):
    folder = tmp_path / "kaartspel" / "toy"
    folder.mkdir(parents=True)
    for module, source in {"outer": OUTER, "middle": MIDDLE, "inner": "NUMBER = 21"}.items():
        (folder / f"{module}.py").write_text(source)
    return folder


def python(code, cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    done = subprocess.run(
        [sys.executable, "-Bc", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip(), "compiling" in done.stderr


def test_an_edit_two_imports_away_recompiles(toy, tmp_path):
    code = "from kaartspel.toy.outer import answer; print(answer())"
    assert python(code, tmp_path / "cache") == ("42", True)
    assert python(code, tmp_path / "cache") == ("42", False)
    (toy / "inner.py").write_text("NUMBER = 50")
    assert python(code, tmp_path / "cache") == ("100", True)


def test_a_game_runs_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    code = "from kaartspel.envs import new_game; print(new_game('eenendertigen').legal_moves())"
    assert python(code, tmp_path / "file" / "cache") == ("['keep', 'switch']", True)


def test_playing_and_analysing_import_no_torch():
    code = """
import sys, kaartspel.envs.adapters.gym, kaartspel.envs.adapters.aec
from kaartspel.agents import analyse
from kaartspel.arena import tournament
tournament("eenendertigen", ["random", "greedy", "expert", "champion"], matches=2)
analyse(kaartspel.envs.new_game("eenendertigen"), effort=0.01)
print("torch" in sys.modules)
"""
    assert python(code, os.environ.get("NUMBA_CACHE_DIR", ""))[0] == "False"
