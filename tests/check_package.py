"""Installs a wheel, and the git repository, into fresh environments and uses each.

Run it as `make check-package`. Other Pythons to try may follow: `check_package.py python3.13`.
"""

import os
import re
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


def check(python, source):
    with tempfile.TemporaryDirectory() as folder:
        scripts = Path(folder, "env", "Scripts" if os.name == "nt" else "bin")
        options = {"cwd": folder, "env": os.environ | {"KAARTSPEL_DATA": folder}, "text": True}

        def run(*command, typed=""):
            return subprocess.check_output(command, input=typed, **options)

        run(python, "-m", "venv", "env")
        run(scripts / "pip", "install", "--quiet", "--constraint", ROOT / "constraints.txt", source)
        run(scripts / "python", "-c", TYPED)
        kaartspel = scripts / "kaartspel"
        small = "--set", "steps=30000", "--set", "evaluation.final_matches=20"
        assert "fresh deals" in run(kaartspel, "train", "eenendertigen", "--out", "run", *small)
        agents = "run", "champion", "--report", "report.html"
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
        print(f"{source} works on {run(scripts / 'python', '--version').strip()}", flush=True)


if __name__ == "__main__":
    pythons = sys.argv[1:] or [sys.executable]
    with tempfile.TemporaryDirectory() as wheels:
        build = sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", wheels, ROOT
        subprocess.run(build, check=True)
        check(pythons[0], next(Path(wheels).glob("*.whl")))
    check(pythons[-1], f"git+{ROOT.as_uri()}")
