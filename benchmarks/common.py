"""What the benchmarks share. Run them on an otherwise idle machine."""

import platform
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def rate(work: Callable[[], int], seconds: float = 2.0) -> float:
    """Decisions a second of `work`, which returns how many it made, after one call to warm up."""
    work()
    decisions, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        decisions += work()
    return decisions / (time.perf_counter() - start)


def row(label: str, speed: float, peer: float | None = None) -> None:
    print(f"{label:52}{speed:14,.0f} /s" + (f"{speed / peer:9.2f} x" if peer else ""), flush=True)


def peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def heading(title: str) -> None:
    print(f"\n{title} ({platform.machine()}, Python {platform.python_version()})")


def first_champion(game: str) -> Any:
    """The champion of release 0.1.0: a strong opponent that no search has for its model."""
    from kaartspel.agents import load_agent

    return load_agent(Path(__file__).with_name("champions-0.1.0") / f"{game}.safetensors", game)


def true_world(game: Any, copies: int = 1) -> Any:
    """A batch that holds `game` with its true hidden cards, which no agent may get."""
    from kaartspel.envs import Batch

    return Batch(game.name, [0], **game.settings.model_dump()).holding(game._states.repeat(copies))


def rlcard_gin_rummy() -> Callable[[], int]:
    """Ten games of random play through RLCard's own tournament."""
    import rlcard
    from rlcard.agents.random_agent import RandomAgent
    from rlcard.utils import tournament

    env = rlcard.make("gin-rummy", config={"seed": 0})
    env.set_agents([RandomAgent(env.num_actions) for _ in range(2)])

    def play() -> int:
        before = env.timestep
        tournament(env, 10)
        return env.timestep - before

    return play


def open_spiel(name: str) -> Callable[[], int]:
    """One game of random play. Both games' chance outcomes are uniform, so this is fair dealing."""
    import pyspiel

    game = pyspiel.load_game(name)

    def play() -> int:
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if not state.is_chance_node():
                state.observation_tensor()
                decisions += 1
            state.apply_action(random.choice(state.legal_actions()))
        return decisions

    return play


def pgx(name: str, size: int) -> Callable[[], int]:
    """Ten steps of random legal play in `size` games that restart, jitted and vmapped."""
    import jax
    import pgx
    from pgx.experimental import auto_reset

    env = pgx.make(name)

    def move(state: Any, key: Any) -> Any:
        picking, dealing = jax.random.split(key)
        action = jax.random.categorical(picking, jax.numpy.log(state.legal_action_mask))
        return auto_reset(env.step, env.init)(state, action, dealing)

    @jax.jit
    def step(states: Any, key: Any) -> Any:
        key, now = jax.random.split(key)
        return jax.vmap(move)(states, jax.random.split(now, size)), key

    key = jax.random.key(0)
    carried = jax.jit(jax.vmap(env.init))(jax.random.split(key, size)), key

    def play() -> int:
        nonlocal carried
        for _ in range(10):
            carried = step(*carried)
        jax.block_until_ready(carried)
        return 10 * size

    return play


def on_one_core(name: str, size: int) -> float:
    """The speed of Pgx's game, in a process that is kept to one core before JAX starts threads."""
    code = (
        "import os; os.sched_setaffinity(0, {min(os.sched_getaffinity(0))}); import common; "
        f"print(common.rate(common.pgx({name!r}, {size})))"
    )
    return float(subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent))
