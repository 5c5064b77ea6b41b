"""A game that the script itself registers travels to other processes."""

import dataclasses
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from helpers import forgetting_games

from kaartspel.arena import tournament
from kaartspel.common.errors import BrokenGame
from kaartspel.envs import game_spec, register_game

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
