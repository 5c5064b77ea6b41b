"""A game that the script itself registers travels to other processes."""

import csv
import dataclasses
import subprocess
import sys
import threading
from pathlib import Path

import pyspiel
import pytest
from helpers import TINY, as_arguments, forgetting_games
from typer.testing import CliRunner

from kaartspel.arena import tournament
from kaartspel.cli.main import app
from kaartspel.common.errors import BrokenGame, KaartspelError
from kaartspel.envs import game_spec, register_game, register_variant
from kaartspel.train import load_config, sweep, train

SCRIPT = """
from kaartspel.arena import tournament
from kaartspel.envs import register_variant
from kaartspel.envs.eenendertigen.rules import play as plain_play
from kaartspel.envs.eenendertigen.settings import EenendertigenSettings
from kaartspel.envs.jit import kernel

class Mine(EenendertigenSettings):
    lives: int = 1

@kernel
def play(s, action):
    plain_play(s, action)
    s.round_points[0] *= 100  # In the plain game, no margin is over 1.

register_variant("mine", "eenendertigen", play=play, worst_margin=200, settings=Mine)
found = tournament("mine", ["greedy", "random"], matches=50, keep_going=True, time_limit=30)
print(found.withdrawn, found.rules["lives"], found.agents[0].margin.value > 2)
"""


@pytest.mark.slow
def test_a_variant_from_the_script_is_played_under_a_time_limit():
    Path("script.py").write_text(SCRIPT)
    assert subprocess.check_output([sys.executable, "script.py"], text=True) == "{} 1 True\n"


@pytest.mark.slow
def test_a_game_that_cannot_travel_blames_no_agent():
    lock = threading.Lock()
    spec = dataclasses.replace(game_spec("eenendertigen"), name="stuck", on_offer=lambda _: lock)
    with forgetting_games(), pytest.raises(BrokenGame, match=r"stuck cannot be sent.*lock"):
        register_game(spec)
        tournament("stuck", ["random", "random"], keep_going=True, time_limit=30)


@pytest.mark.slow
def test_a_game_that_no_import_registers_is_swept_on_workers_and_ranked_by_its_points():
    options = "--grid=ppo.keep=0.5,1", "--seeds=1", "--matches=200", "--workers=2", "--out=out"
    command = ["sweep", "mine", *options, *as_arguments(TINY | {"steps": 1})]
    with forgetting_games():
        register_variant("mine", "eenendertigen", played_for="points")
        assert "margin a round" in CliRunner().invoke(app, command, catch_exceptions=False).output
    best, worst = csv.DictReader(Path("out/sweep.csv").read_text("utf-8-sig").splitlines())
    behind = float(worst["margin"]) - float(best["margin"])
    assert float(worst["difference"]) == pytest.approx(behind, abs=1e-5)


@pytest.mark.parametrize("use", [train, load_config, sweep])
def test_a_game_of_openspiel_is_refused_with_the_way_to_add_one(use):
    with pytest.raises(KaartspelError, match=r"not leduc_poker.*Add a game"):
        use(pyspiel.load_game("leduc_poker"))
