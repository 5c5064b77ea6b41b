"""A user's own algorithm in a run, and going on from an agent."""

import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import ROOT, TINY, as_arguments
from training import assert_same_runs
from typer.testing import CliRunner

from kaartspel.agents import load_agent
from kaartspel.cli.main import app
from kaartspel.envs import KaartspelError
from kaartspel.train import SelfPlayPPO, read_curves, train

GAME = "eenendertigen"
DMC = {"algorithm": "deep_monte_carlo:DeepMonteCarlo"}


@pytest.fixture(autouse=True)
def _examples(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples")


@pytest.mark.slow
def test_deep_monte_carlo_learns_logs_and_resumes_bit_for_bit():
    def stop(status):
        if status.done > 0.6:
            raise KeyboardInterrupt

    overrides = TINY | DMC | {"steps": 40_000, "evaluation.final_matches": 2000}
    assert train(GAME, "whole", overrides=overrides).final["greedy"].low > 0.5
    assert {"train/loss", "strength/greedy", "time/steps_a_second"} <= set(read_curves("whole"))
    assert len(list(Path("whole/snapshots").iterdir())) == 2
    with pytest.raises(KeyboardInterrupt):
        train(GAME, "broken", overrides=overrides, on_status=stop)
    train("broken", resume=True)
    assert_same_runs("whole", "broken")
    assert SelfPlayPPO.load("whole").learn(1).num_timesteps  # PPO can go on from its agent.


@pytest.mark.slow
def test_one_sweep_compares_two_algorithms():
    text = f'game = "{GAME}"\nalgorithm = "{DMC["algorithm"]}"\nsweep.grid.options.games = [8, 16]'
    Path("dmc.toml").write_text(text)
    options = "--seeds", "1", "--matches", "4", *as_arguments(TINY | {"steps": 1})
    result = CliRunner().invoke(app, ["sweep", GAME, "dmc.toml", *options], catch_exceptions=False)
    for label in f" {GAME} ", "dmc, options.games=8", "dmc, options.games=16":
        assert label in " " + result.output.replace("\n", " ")
    assert Path(f"runs/sweep-{GAME}-dmc/setting-3-seed-0/best.safetensors").is_file()
    refused = CliRunner().invoke(app, ["sweep", GAME, "duizenden"])
    assert "must be of one game" in str(refused.exception)


class Idle:
    """Learns nothing, and has a state of every kind."""

    restored = None

    def __init__(self, actor, config, steps=10, spoils=False, state=None):
        self.actor, self.steps, self.spoils, self.state = actor, steps, spoils, state
        actor.sample = True

    def iterate(self, progress):
        next(self.actor.parameters()).data *= np.nan if self.spoils else 1
        return self.steps

    def figures(self):
        return {}

    def state_dict(self):
        return {"set": {1}} if self.state else STATE

    def load_state_dict(self, stored):
        Idle.restored = stored


STATE = {"a": {1: (np.inf, None), "1": [2**100, "x", True]}, "b": np.eye(2), "c": [torch.ones(2)]}
IDLE = TINY | {"algorithm": Idle, "steps": 10}


def test_a_learners_state_comes_back_as_it_was_given():
    train(GAME, "run", overrides=IDLE)
    assert train("run", overrides={"steps": 20}, resume=True).steps == 20
    assert repr(Idle.restored) == repr(STATE)
    assert load_agent("run", GAME).sample


@pytest.mark.parametrize(
    ("overrides", "reason"),
    [
        ({"options.step": 1}, "Idle failed: TypeError.*'step'"),
        ({"options.steps": 0}, "must return its number of decisions"),
        ({"options.spoils": True}, "NaN or infinite"),
        ({"options.state": True}, "learner/set.* is a set, which cannot be saved"),
        ({"algorithm": lambda actor, config: actor}, "has no method iterate"),
        ({"algorithm": "kaartspel.train:PPO", "options.x": 1}, "algorithm of your own"),
        ({"processes": 2}, "Idle runs in one process"),
    ],
)
def test_a_mistake_in_an_algorithm_is_named(overrides, reason):
    with pytest.raises(KaartspelError, match=reason):
        train(GAME, "run", overrides=IDLE | overrides)
    assert not Path("run/best.safetensors").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("yardstick", "warning"), [("greedy", "still its best"), ("random", "weaker than the one")]
)
def test_a_run_that_spoils_its_start_says_so(yardstick, warning, caplog):
    """`random` picks no best agent, so there only the final matches against the start can tell."""

    def forgetful(actor, config):
        learner = Idle(actor, config)
        actor.sample = False
        learner.iterate = lambda progress: actor.scorer.score[-1].weight.data.neg_().numel()
        return learner

    start = train(GAME, "start", overrides=TINY | {"steps": 15_000}).folder
    matches = {"against": yardstick, "matches": 200, "final_matches": 200}
    overrides = {"algorithm": forgetful, "steps": 1, "evaluation": matches, "start_from": start}
    run = train(GAME, "run", overrides=overrides)
    shutil.rmtree("start")
    assert warning in caplog.text
    assert (run.final[yardstick].low > 0.4) == (run.against_start is None)
