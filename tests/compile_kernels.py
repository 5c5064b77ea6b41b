"""Compiles the kernels that most tests need, by playing a little of each game."""

import gymnasium

from kaartspel.agents import load_agent
from kaartspel.arena import tournament
from kaartspel.envs import new_game

for name in "duizenden", "eenendertigen":
    tournament(name, ["champion", "expert", "greedy", "random"], matches=2)
    game = new_game(name, 0)
    game.play(load_agent("champion", name).choose(game))
    game.redeal(0)
    gymnasium.make(f"{name.title()}-v0").reset()
