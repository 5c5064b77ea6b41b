"""What the benchmarks share. Run them on an otherwise idle machine."""

import platform
import random
import resource
import sys
import time
from collections.abc import Callable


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
