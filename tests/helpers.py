"""What several test files share."""

import contextlib
import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import psutil
from hypothesis import strategies as st

from kaartspel.agents import load_agent
from kaartspel.envs.engine.registry import GAMES, MODULES

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
COMMAND = [sys.executable, "-P", "-m", "kaartspel.cli"]

SEEDS = st.integers(0, 2**32)
SETTINGS = {
    "duizenden": st.fixed_dictionaries(
        {
            "players": st.integers(2, 6),
            "packs": st.integers(1, 2),
            "target": st.sampled_from([1, 150, 1000, 10_000]),
            "reshuffles": st.sampled_from([0, 1, 3, 10]),
            "max_rounds": st.integers(1, 3),
        }
    ).filter(lambda rules: rules["packs"] == 2 or rules["players"] <= 3),
    "eenendertigen": st.fixed_dictionaries(
        {
            "players": st.integers(2, 8),
            "scoring": st.sampled_from(["lives", "highest"]),
            "lives": st.integers(1, 3),
            "max_laps": st.sampled_from([1, 2, 20, 100]),
            "vuile_was": st.sampled_from(["deal", "always"]),
            "after_31": st.sampled_from(["show", "last_turn", "all_lose"]),
            **dict.fromkeys(["swap_all", "wrong_pass", "last_chance", "open_pot"], st.booleans()),
        }
    ),
}
TABLES = st.one_of(*(st.tuples(st.just(name), rules) for name, rules in SETTINGS.items()))
SHORT = {"duizenden": {"max_rounds": 2}, "eenendertigen": {"lives": 2}}

# A module with a game that no unpickling would find, since all of its classes are ours.
OWN_GAME = """
from dataclasses import replace
from kaartspel.envs import game_spec, register_game
register_game(replace(game_spec("eenendertigen"), name="mine"))
"""

# A run of a second or so.
TINY = {
    "steps": 6000,
    "network.slow_features": False,
    "opponents.pool": 0,
    "ppo.games": 32,
    "ppo.n_steps": 16,
    "ppo.batch_size": 128,
    "evaluation.against": ["greedy"],
    "evaluation.times": 2,
    "evaluation.snapshots": 2,
    "evaluation.matches": 4,
    "evaluation.final_matches": 4,
}


def positions(game, seed, greedy=0.5):
    """Play `game` out with a mix of random and greedy moves, yielding it before each one."""
    generator, agent = random.Random(seed), load_agent("greedy", game.name)
    while not game.is_over:
        yield game
        game.play(
            agent.choose(game)
            if generator.random() < greedy
            else generator.choice(game.legal_moves())
        )


def played_out(game, seed=0):
    for _ in positions(game, seed):
        pass
    return game


@contextlib.contextmanager
def forgetting_games():
    """Remove the games that are registered inside it, as most tests count on the shipped two."""
    before = set(GAMES), set(gymnasium.registry), set(MODULES)
    yield
    for registry, known in zip((GAMES, gymnasium.registry, MODULES), before, strict=True):
        for name in set(registry) - known:
            del registry[name]


def survivors(processes):
    """Those of `processes` that do not end within a minute."""

    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    left, deadline = list(processes), time.monotonic() + 60
    while (left := list(filter(is_alive, left))) and time.monotonic() < deadline:
        time.sleep(0.1)
    return left


def undocumented(written, file):
    """The keys, at any depth of a JSON value, that the manual does not name for this `file`."""
    text = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")
    shared, table = text.split("## Results as JSON\n")[1].split("\n|", 1)
    section = shared + table.split(f"| {file} |")[1].split("\n")[0]
    keys = re.findall(r'"([^"]+)": ', json.dumps(written))
    return {it for it in keys if f"`{it}`" not in section}


def as_arguments(overrides):
    return [word for key, value in overrides.items() for word in ("--set", f"{key}={value}")]


def run(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300, **options)


def load_actor(path):
    from kaartspel.agents.networks import actor, checkpoint  # torch takes seconds to import.

    return actor.stored_actor(checkpoint.read(path, checkpoint.AGENT, None))
