"""Every interface as its users call it, on one core: heads-up, with random legal moves."""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import kaartspel.envs.openspiel  # noqa: F401  # This registers our games.
from common import heading, open_spiel
from kaartspel.agents import CardPlanes, MoveCards, MoveFeatures, load_agent
from kaartspel.arena import read_decisions, tournament
from kaartspel.envs import Agent, Game, RawObservation, aec_env, new_game
from kaartspel.envs.sb3 import vec_env
from kaartspel.envs.seats.agent import RandomAgent

GAMES = {"duizenden": 6, "eenendertigen": 8}  # With the size of the largest table.
TURNS, SECONDS = 3, 0.4  # Each row is timed so often and so long, by turns with the peer.
INT8 = RawObservation(np.int8)
Work = Callable[[], int]  # It gives the number of decisions that it made.


def any_of(mask: np.ndarray) -> int:
    return random.choice(np.flatnonzero(mask))


def single(env: gymnasium.Env, pick: Callable[[dict[str, Any]], int]) -> Work:
    def episode() -> int:
        (_, info), steps, done, truncated = env.reset(), 0, False, False
        while not (done or truncated):
            _, _, done, truncated, info = env.step(pick(info))
            steps += 1
        return steps

    return episode


def gym(name: str, opponent: str | None = None, **keywords: Any) -> Work:
    agent = opponent and load_agent(opponent, name)
    env = gymnasium.make(f"kaartspel.envs:{name.title()}-v0", opponent=agent, **keywords)
    return single(env, lambda info: any_of(info["action_mask"]))


def gym_vector(name: str, size: int, **keywords: Any) -> Work:
    """A step that only restarts a game does not count."""
    envs = gymnasium.make_vec(f"kaartspel.envs:{name.title()}-v0", size, **keywords)
    (observations, infos), done, agent = envs.reset(seed=0), np.zeros(size, bool), RandomAgent(0)

    def step() -> int:
        nonlocal observations, infos, done
        steps = size - np.count_nonzero(done)
        observations, _, done, _, infos = envs.step(agent.act(observations, infos["action_mask"]))
        return int(steps)

    return step


def sb3_vector(name: str, size: int, **keywords: Any) -> Work:
    env, agent = vec_env(name, size, seed=0, **keywords), RandomAgent(0)
    observations = env.reset()

    def step() -> int:
        nonlocal observations
        observations, *_ = env.step(agent.act(observations, env.unwrapped.action_masks()))
        return size

    return step


def petting_zoo(env: Any) -> Work:
    def episode() -> int:
        env.reset()
        steps = 0
        for _ in env.agent_iter():
            observation, _, done, truncated, _ = env.last()
            env.step(None if done or truncated else any_of(observation["action_mask"]))
            steps += not (done or truncated)
        return steps

    return episode


def as_text(name: str, agent: Agent) -> Work:
    def match() -> int:
        game = new_game(name)
        while not game.is_over:
            game.play(agent.choose(game))
        return len(game.moves)

    return match


class Chooser(Agent):
    def choose(self, game: Game) -> str:
        return random.choice(game.legal_moves())


def matches(name: str, agent: Any, size: int, record: Path | None = None) -> Work:
    def play() -> int:
        if record:
            record.unlink(missing_ok=True)
        return tournament(name, [agent, "greedy"], matches=size, record=record).decisions

    return play


def decisions(name: str, path: Path) -> Work:
    matches(name, "random", 500, path)()
    return lambda: len(read_decisions(path).actions)


def speed(work: Work) -> float:
    """Decisions a CPU second. The loop watches the wall clock, which is quicker to read."""
    count, start, end = 0, time.process_time(), time.perf_counter() + SECONDS
    while time.perf_counter() < end:
        count += work()
    return count / (time.process_time() - start)


def cell(work: Work, peer: Work) -> str:
    """The median of the speed's ratios to the peer's just before."""
    work()  # This compiles.
    ratios = [1 / speed(peer) * speed(work) for _ in range(TURNS)]
    return f"{np.median(ratios):.3g}"


def peers() -> dict[str, Work]:
    cart_pole = single(gymnasium.make("CartPole-v1"), lambda _: random.randrange(2))
    found = {"*beside those:* Gymnasium's `CartPole-v1`": cart_pole}
    try:
        from pettingzoo.classic import gin_rummy_v4
    except ImportError:
        print("PettingZoo's gin_rummy needs the benchmarks extra.", file=sys.stderr)
        return found
    return found | {"PettingZoo's `gin_rummy_v4`": petting_zoo(gin_rummy_v4.env())}


def main(folder: Path) -> None:
    """Any arguments are words, and pick the rows that have one of them."""
    rows: dict[str, Callable[[str], Work]] = {
        "`gymnasium.make`": gym,
        "`gymnasium.make` against `greedy`": lambda it: gym(it, "greedy"),
        "`gymnasium.make` against the champion": lambda it: gym(it, "champion"),
        "`gymnasium.make` at a table of six, or eight": lambda it: gym(it, players=GAMES[it]),
        "`gymnasium.make` with `MoveFeatures`": lambda it: gym(it, encoder=MoveFeatures()),
        "`gymnasium.make` with `MoveCards`": lambda it: gym(it, encoder=MoveCards()),
        "`gymnasium.make` with `CardPlanes`": lambda it: gym(it, encoder=CardPlanes()),
        "`make_vec` of 8 games": lambda it: gym_vector(it, 8),
        "`make_vec` of 1,024 games": lambda it: gym_vector(it, 1024),
        "`make_vec` of 1,024, in int8": lambda it: gym_vector(it, 1024, encoder=INT8),
        "`vec_env` of 8 games": lambda it: sb3_vector(it, 8),
        "`vec_env` of 8, with `MoveFeatures`": lambda it: sb3_vector(it, 8, encoder=MoveFeatures()),
        "`vec_env` of 1,024 games": lambda it: sb3_vector(it, 1024),
        "`aec_env`": lambda it: petting_zoo(aec_env(it)),
        "our game in OpenSpiel": lambda it: open_spiel(f"kaartspel_{it}"),
        "`Game.legal_moves` and `Game.play`": lambda it: as_text(it, Chooser()),
        "the champion's `choose`": lambda it: as_text(it, load_agent("champion", it)),
        "a tournament of `random` and `greedy`": lambda it: matches(it, "random", 1000),
        "the same with `record=`": lambda it: matches(it, "random", 1000, folder / "a"),
        "a tournament of the champion and `greedy`": lambda it: matches(it, "champion", 200),
        "a tournament of your own `choose` and `greedy`": lambda it: matches(it, Chooser(), 200),
        "`read_decisions`": lambda it: decisions(it, folder / "b"),
    }
    peer, words = open_spiel("gin_rummy"), sys.argv[1:]
    heading("Interfaces")
    print(f"In multiples of OpenSpiel's gin_rummy, at {speed(peer):,.0f} decisions a CPU second.\n")
    print("| | Duizenden | Eenendertigen |\n|---|---|---|")
    for label, make in rows.items():
        if not words or any(word in label for word in words):
            cells = [cell(make(it), peer) for it in GAMES]
            print("|", " | ".join([label, *cells]), "|", flush=True)
    for label, work in {} if words else peers().items():
        print(f"| {label} | {cell(work, peer)} | |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
