"""Environment version 0 is fixed: for a seed, each interface gives what release 0.3.0 gave.

The stored digests came from running this file with that release.
"""

import hashlib
import json
import random
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest

from kaartspel.agents import load_agent
from kaartspel.envs import Agent, Encoder, ListAgent, aec_env
from kaartspel.envs.sb3 import vec_env

STORED = Path(__file__).parents[1] / "data" / "episodes-0.3.0.json"


class Lister(ListAgent):
    generator = np.random.default_rng(0)

    def pick(self, observations, actions, starts):
        return actions[self.generator.integers(starts[:-1], starts[1:])]


class Chooser(Agent):
    generator = np.random.default_rng(0)

    def choose(self, game):
        """What it picks depends on the redeal as well."""
        moves = game.legal_moves()
        return moves[(self.generator.integers(99) + ord(game.hands()[0][0][0])) % len(moves)]


class LastMoves(Encoder):
    history = 3

    def encode(self, table, observations, masks, history):
        return {"moves": history, "mask": masks.copy()}


CASES = {
    "rummy": ("duizenden", "random", {"max_rounds": 1, "packs": 1, "reshuffles": 0}),
    "rummy, shaped": ("duizenden", "greedy", {"players": 4, "shaping": 0.3, "target": 200}),
    "rummy, rounds": ("duizenden", "lister", {"players": 3, "episode": "round"}),
    "plain": ("eenendertigen", "random", {}),
    "eight": ("eenendertigen", "greedy", {"players": 8, "lives": 2, "shaping": 0.7}),
    "eight, at random": ("eenendertigen", "random", {"players": 8, "lives": 1, "max_laps": 1}),
    "highest": ("eenendertigen", "greedy", {"players": 8, "scoring": "highest", "shaping": 1}),
    "rounds": ("eenendertigen", "lister", {"players": 5, "episode": "round"}),
    "truncated": ("eenendertigen", "random", {"max_episode_steps": 5, "encoder": LastMoves()}),
    "searching": ("eenendertigen", "chooser", {"lives": 2}),
}


def pick(mask, generator):
    """Now and then, an action that is probably illegal."""
    is_careless = generator.random() < 0.01
    return generator.choice(range(len(mask)) if is_careless else np.flatnonzero(mask).tolist())


def single(name, generator, **keywords):
    env = gymnasium.make(f"{name.title()}-v0", **keywords)
    yield (step := env.reset(seed=1))
    for _ in range(400):
        is_over = len(step) > 2 and (step[2] or step[3])
        yield (
            step := env.reset() if is_over else env.step(pick(step[-1]["action_mask"], generator))
        )


def vector(name, generator, seed=1, **keywords):
    envs = gymnasium.make_vec(f"{name.title()}-v0", 5, **keywords)
    yield envs.reset(seed=seed)
    for number in range(120):
        yield envs.step([pick(mask, generator) for mask in envs.action_masks()])
        if number == 40:
            yield envs.reset(options={"reset_mask": np.arange(5) % 2 == 0})
        if number in (60, 90):
            envs.set_attr(
                "opponent", [Lister(), None, None, Lister(), None] if number == 60 else None
            )


def seeded_vector(name, generator, **keywords):
    return vector(name, generator, [5, 4, 3, 2, 1], **keywords)


def sb3(name, generator, **keywords):
    env = vec_env(name, 5, seed=1, **keywords).unwrapped  # The monitor would add the time.
    yield env.reset()
    for _ in range(120):
        yield env.step(np.array([pick(mask, generator) for mask in env.action_masks()]))


def aec(name, generator, opponent, **keywords):
    env = aec_env(name, **keywords)
    env.reset(seed=1)
    for _ in range(400):
        yield env.agent_selection, (last := env.last())
        env.step(None if last[2] or last[3] else pick(last[0]["action_mask"], generator))
        yield [{it: float(reward) for it, reward in env.rewards.items()}, dict(env.infos)]
        if not env.agents:
            env.reset()


INTERFACES = single, vector, seeded_vector, sb3, aec


def written(value):
    """As text, with every type and shape."""
    if isinstance(value, dict):
        return written(sorted(value.items()))
    if isinstance(value, list | tuple):
        return f"[{','.join(map(written, value))}]"
    if isinstance(value, np.ndarray):
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    return repr(value)


def digest(interface, case):
    """Results are read only after the last step, so none may have been written over since."""
    name, opponent, keywords = CASES[case]
    agent = {"lister": Lister(), "chooser": Chooser()}.get(opponent) or load_agent(opponent, name)
    with warnings.catch_warnings(action="ignore"):  # Of the illegal actions.
        steps = list(interface(name, random.Random(0), opponent=agent, **keywords))
    return hashlib.sha256(written(steps).encode()).hexdigest()[:16]


@pytest.mark.parametrize("interface", INTERFACES)
def test_a_seed_gives_the_episodes_that_it_always_gave(interface):
    stored = json.loads(STORED.read_text())[interface.__name__]
    assert {case: digest(interface, case) for case in CASES} == stored


@pytest.mark.parametrize("case", ["rummy", "rummy, shaped", "rounds"])
def test_so_does_the_way_in_which_large_batches_are_stepped(case, monkeypatch):
    monkeypatch.setattr("kaartspel.envs.adapters.fused.MOST_GAMES", 0)
    assert digest(vector, case) == json.loads(STORED.read_text())["vector"][case]


if __name__ == "__main__":
    digests = {it.__name__: {case: digest(it, case) for case in CASES} for it in INTERFACES}
    STORED.write_text(json.dumps(digests, indent=1) + "\n")
