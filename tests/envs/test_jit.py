"""The kernel cache, tried on a small package of its own under the `kaartspel` namespace."""

import ast
import errno
import os
import subprocess
import sys

import pytest
from helpers import ROOT
from numba.core import caching

from kaartspel.envs import jit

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


@pytest.mark.slow
def test_an_edit_two_imports_away_recompiles(toy, tmp_path):
    code = "from kaartspel.toy.outer import answer; print(answer())"
    assert python(code, tmp_path / "cache") == ("42", True)
    assert python(code, tmp_path / "cache") == ("42", False)
    (toy / "inner.py").write_text("NUMBER = 50")
    assert python(code, tmp_path / "cache") == ("100", True)


def twice(number):
    return 2 * number


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Calls `twice` as a new process would, and gives its answer and whether it was compiled."""
    monkeypatch.setattr(jit, "is_ours", lambda module: True)
    monkeypatch.setattr(jit, "_cache_folder", lambda *modules: str(tmp_path))

    def call(number):
        function = jit.entry(twice)
        return function(number), not function.stats.cache_hits

    return call


def over_quota(*_):
    raise OSError(errno.EDQUOT, "Disk quota exceeded")


@pytest.mark.parametrize("files", ["*.nbi", "*.nbc"])
@pytest.mark.parametrize("kept", [0, 30])
def test_a_damaged_cache_is_compiled_again_and_mended(start, tmp_path, files, kept):
    start(21)
    (file,) = tmp_path.rglob(files)
    file.write_bytes(file.read_bytes()[:kept])
    assert [start(21), start(21)] == [(42, True), (42, False)]


def test_a_full_cache_neither_stops_a_kernel_nor_gives_it_other_code(start, tmp_path, monkeypatch):
    start(21)
    next(tmp_path.rglob("*.nbi")).write_bytes(b"")
    monkeypatch.setattr(caching.IndexDataCacheFile, "_save_data", over_quota)
    assert [start(0.25), start(0.25)] == [(0.5, True), (0.5, True)]


def test_a_kernel_is_never_cached_in_a_folder_where_it_could_go_stale(start, monkeypatch):
    monkeypatch.setattr(caching.UserProvidedCacheLocator, "ensure_cache_path", over_quota)
    assert [start(21), start(21)] == [(42, True), (42, True)]


@pytest.mark.slow
def test_a_game_runs_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()
    code = "from kaartspel.envs import new_game; print(new_game('eenendertigen').legal_moves())"
    assert python(code, tmp_path / "file" / "cache") == ("['keep', 'switch']", True)


def test_the_cache_sees_every_import_that_python_does():
    """One that it missed could leave a stale kernel."""

    def statements(source):
        imports = (
            it for it in ast.parse(source).body if isinstance(it, ast.Import | ast.ImportFrom)
        )
        return [it for it in map(ast.unparse, imports) if "kaartspel" in it]

    for path in [*ROOT.glob("envs/**/*.py"), *ROOT.glob("agents/**/*.py")]:
        source = path.read_bytes()
        assert statements(b"\n".join(jit._IMPORT.findall(source))) == statements(source), path


@pytest.mark.slow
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
