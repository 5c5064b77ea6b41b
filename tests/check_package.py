"""Installs a wheel, and the git repository, into fresh environments and uses each.

The wheel is tried twice: with the newest dependencies, and with the oldest that we allow.

Run it as `make check-package`. Other Pythons to try may follow: `check_package.py python3.13`.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TYPED = """
from importlib.resources import files
for part in "common envs agents arena configs train play cli".split():
    assert files(f"kaartspel.{part}").joinpath("py.typed").is_file(), part
"""
EXTRAS = """
import distributed, pyspiel
from kaartspel.arena import tournament
from kaartspel.envs import openspiel
pyspiel.random_sim_test(openspiel.load_game("eenendertigen"), 2, True, False)
with distributed.LocalCluster(n_workers=1, threads_per_worker=1, dashboard_address=None) as it:
    found = tournament("eenendertigen", ["run", "greedy"], cluster=it.scheduler_address)
assert found.matches == 1000
"""


def check(python, source, is_oldest=False):
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, "env", "Scripts" if os.name == "nt" else "bin")
        options = {"cwd": folder, "env": os.environ | {"KAARTSPEL_DATA": folder}, "text": True}

        def run(*command, typed=""):
            return subprocess.check_output(command, input=typed, **options)

        run(python, "-m", "venv", "env")
        install = scripts / "pip", "install", "--quiet"
        if is_oldest:
            run(*install, "uv")
            lowest = "--resolution=lowest-direct", "--python=env", "--quiet"
            wanted = "-r", ROOT / "pyproject.toml", "--extra=cluster", "--extra=openspiel"
            run(scripts / "uv", "pip", "install", *lowest, *wanted)
            run(*install, "--no-deps", source)
        else:
            run(*install, "--constraint", ROOT / "constraints.txt", source)
        run(scripts / "python", "-c", TYPED)
        kaartspel = scripts / "kaartspel"
        small = "--set", "steps=30000", "--set", "evaluation.final_matches=20"
        assert "fresh deals" in run(kaartspel, "train", "eenendertigen", "--out", "run", *small)
        more = "run", "--resume", "--set", "steps=60000", "--set", "processes=2"
        assert re.search(r"Trained [6-9]\d,\d{3} steps", run(kaartspel, "train", *more))
        grid = "--grid", "ppo.keep=0.5,1", "--seeds", "1", "--matches", "20", "--workers", "2"
        assert "ppo.keep=0.5" in run(kaartspel, "sweep", "duizenden", *grid, *small)
        shutil.copy(ROOT / "examples" / "leduc.py", folder)
        assert "passed" in run(kaartspel, "--import", "leduc", "check", "leduc", "--matches", "50")
        refused = subprocess.run([kaartspel, "train"], capture_output=True, **options)
        assert "Missing argument" in refused.stderr
        if is_oldest:
            run(scripts / "python", "-c", EXTRAS)
        agents = "run", "champion", "--report", "report.html", "--time-limit", "30"
        assert "win rate" in run(kaartspel, "tournament", "eenendertigen", *agents)
        assert "is saved" in run(kaartspel, "play", "duizenden", "--terminal", typed="1\nhint\n")
        command = kaartspel, "play", "--no-browser", "--port", "0"
        with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
            try:
                url = re.findall(r"http://\S+", server.stdout.readline())[0]
                opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
                for path in "", "app.js", "games/duizenden.js", "table/table.css", "api/lobby":
                    assert opener.open(url + path).read()
            finally:
                server.terminate()
        version = run(scripts / "python", "--version").strip()
        print(f"{source} works on {version}{' with the oldest versions' * is_oldest}", flush=True)


if __name__ == "__main__":
    pythons = sys.argv[1:] or [sys.executable]
    with tempfile.TemporaryDirectory() as wheels:
        build = sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", wheels, ROOT
        subprocess.run(build, check=True)
        for is_oldest in True, False:
            check(pythons[0], next(Path(wheels).glob("*.whl")), is_oldest)
    check(pythons[-1], f"git+{ROOT.as_uri()}")
