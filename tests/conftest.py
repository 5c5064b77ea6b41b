import importlib
import sys
from pathlib import Path

import kuhn
import pytest
from hypothesis import Phase, settings

from kaartspel.envs import GAMES

# No shrinking: a failing seed is no simpler for being small, and the search takes minutes.
settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    phases=[Phase.explicit, Phase.generate],
)
settings.load_profile("seeded")

sys.path.append(str(Path(__file__).parents[1] / "examples"))
importlib.import_module("leduc")
# Most tests count on the games that we ship.
KUHN, LEDUC = GAMES.pop(kuhn.NAME), GAMES.pop("leduc")


@pytest.fixture
def third_game(monkeypatch):
    monkeypatch.setitem(GAMES, kuhn.NAME, KUHN)


@pytest.fixture
def leduc(monkeypatch):
    monkeypatch.setitem(GAMES, "leduc", LEDUC)


@pytest.fixture(params=["duizenden", "eenendertigen"])
def name(request):
    """Runs a test for each game."""
    return request.param


@pytest.fixture(autouse=True)
def _keep_to_a_temporary_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KAARTSPEL_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("KAARTSPEL_TRUST", "")
    monkeypatch.setenv("KAARTSPEL_IMPORT", "")
