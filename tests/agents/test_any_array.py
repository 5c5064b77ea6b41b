"""An agent gives a legal move or a `KaartspelError`, whatever it is handed."""

import os
import subprocess
import sys

import numpy as np
import platformdirs
import pytest

from kaartspel.agents import load_agent
from kaartspel.envs import Batch, KaartspelError

AGENTS = "random", "greedy", "expert", "champion"


def mutants(name, generator):
    """Real positions of any seat, finished ones too, with some numbers changed within bounds."""
    batch = Batch(
        name, np.arange(24), players=3, **({"lives": 1} if name[0] == "e" else {"target": 1})
    )
    layout, agent = batch.spec.layout, load_agent("greedy", name)
    for _ in range(70):
        seats = np.where(
            generator.random(24) < 0.7, batch.to_move.clip(0), generator.integers(3, size=24)
        )
        for observation, mask in zip(*batch.observe(seats=seats), strict=True):
            for _ in range(generator.integers(4)):
                part = layout.parts[generator.integers(len(layout.parts))]
                values = layout.named(observation)[part.name].reshape(-1)
                if generator.random() < 0.5:
                    values[:] = np.roll(values, 1)
                else:
                    values[generator.integers(len(values))] = generator.integers(
                        part.low, part.high + 1
                    )
            yield observation, mask | (generator.random(len(mask)) < generator.choice([0, 0.02, 1]))
        rows = np.flatnonzero(~batch.is_over)
        batch.step(agent.act(*batch.observe(rows)), rows)
    for _ in range(100):
        yield generator.integers(layout.low, layout.high, endpoint=True), np.ones(len(mask), bool)


def fuzz(name):
    agents, answered = [load_agent(it, name, 0) for it in AGENTS], 0
    for observation, mask in mutants(name, np.random.default_rng(0)):
        for agent in agents:
            try:
                assert mask[agent.act(observation[None], mask[None])[0]]
            except KaartspelError:
                continue
            answered += agent is agents[-1]
    assert answered > 400


@pytest.mark.slow
def test_no_kernel_reads_out_of_bounds(name):
    """With a process and a cache of its own: numba reads the setting once, and keys omit it."""
    cache = os.path.join(platformdirs.user_cache_dir("kaartspel"), "bounds-checked")
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_OPT": "0", "NUMBA_CACHE_DIR": cache}
    command = [sys.executable, "-P", __file__, name]
    done = subprocess.run(command, env=os.environ | checked, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("agent", AGENTS[1:])
def test_floats_are_taken_only_if_they_are_the_games_own_numbers(name, agent):
    agent, batch = load_agent(agent, name), Batch(name, np.arange(9))
    batch.step(np.zeros(9, int))
    observations, masks = batch.observe()
    expected = agent.act(observations, masks)
    assert (agent.act(observations.astype(np.float32), masks.astype(float)) == expected).all()
    for wrong in (
        observations / 7,
        observations + 256.0,
        observations * np.nan,
        observations[0],
        "x",
    ):
        with pytest.raises(KaartspelError, match="needs"):
            agent.act(wrong, masks)


if __name__ == "__main__":
    fuzz(sys.argv[1])
