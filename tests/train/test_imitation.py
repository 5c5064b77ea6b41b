import re
import shlex
import shutil
import signal
from pathlib import Path

import pytest
from helpers import DATA, TINY, as_arguments, load_actor
from typer.testing import CliRunner

from kaartspel.agents import load_agent
from kaartspel.arena import read_decisions, tournament
from kaartspel.cli.main import app
from kaartspel.envs import KaartspelError
from kaartspel.train import Paused, imitate, imitation, load_config
from kaartspel.train.named import first_actor

GAME = "eenendertigen"
QUICK = {"network.slow_features": False}


def record(agents, matches, file="games.jsonl", seed=0):
    tournament(GAME, agents, matches=matches, rules={"lives": 1}, record=file, seed=seed)
    return file


@pytest.mark.slow
def test_a_clone_agrees_on_new_deals_as_often_as_was_reported():
    clone = imitate(
        record(["greedy", "random"], 400), "greedy", "clone", overrides=QUICK, epochs=10
    )
    observations, masks, actions = read_decisions(
        record(["greedy", "random"], 400, seed=1), "greedy"
    )
    agrees = load_agent("clone", GAME).act(observations, masks) == actions
    assert clone.agreement.low > 0.7
    assert clone.agreement.low < agrees[masks.sum(axis=1) > 1].mean() < clone.agreement.high


def test_no_deal_is_both_learned_from_and_held_out(monkeypatch):
    """Equal agents play a deal alike from both sides, so each decision is in the file twice."""
    seen, agreements = set(), imitation._agreements
    held_out = []

    def fit(actor, learning, picking, *_):
        seen.update(it.observation.tobytes() for it in learning + picking if len(it.legal) > 2)
        return True

    def measure(actor, deal):
        held_out.extend(it.observation.tobytes() for it in deal)
        return agreements(actor, deal)

    monkeypatch.setattr(imitation, "_fit", fit)
    monkeypatch.setattr(imitation, "_agreements", measure)
    clone = imitate(record(["greedy", "greedy"], 40), None, "clone", overrides=QUICK)
    assert clone.held_out_deals == 3
    assert seen
    assert not seen & set(held_out)


@pytest.mark.slow
def test_the_printed_commands_work_on_a_clone_of_people():
    def invoke(*arguments):
        return CliRunner().invoke(app, arguments, catch_exceptions=False).output

    record({"host": "greedy", "guest 1": "greedy", "expert": "expert"}, 8)
    Path("loss.py").write_text("from kaartspel.train import ppo_loss as own")
    keys = f'game = "{GAME}"', "network.move_layers = [5]", 'ppo.policy_loss = "loss:own"'
    Path("own.toml").write_text("\n".join(keys))
    options = "--agent", "people", "--out", "my clone", "--config", "own.toml", "--epochs", "1"
    output = invoke("imitate", "games.jsonl", *options)
    assert "--trust" not in output
    test, train = map(shlex.split, re.findall(r": +kaartspel (.*)", output))
    assert "my clone.safetensors" in invoke(*test, "--matches", "2")
    invoke(
        *train,
        "--out",
        "run",
        *as_arguments({k: it for k, it in TINY.items() if "network" not in k}),
    )
    assert re.search(r"move_layers = \[\s*5,?\s*\]", Path("run/config.toml").read_text())


@pytest.mark.parametrize(
    ("matches", "agent", "out", "reason"),
    [
        (6, "expert", "clone", "unknown agent 'expert'; choose from (greedy|random)"),
        (6, ["greedy", "people"], "clone", "unknown agent 'people'"),
        (4, "greedy", "clone", "on 2 deals; it takes at least three"),
        (6, "greedy", "best", "holds something other than a clone"),
        (6, "greedy", "new/", "is a folder"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(matches, agent, out, reason):
    shutil.copy(DATA / "format-2" / f"{GAME}-run" / "best.safetensors", ".")
    with pytest.raises(KaartspelError, match=reason):
        imitate(record(["greedy", "random"], matches), agent, out)
    assert sorted(it.name for it in Path().iterdir()) == ["best.safetensors", "games.jsonl"]


def weights(clone):
    return load_actor(clone.path).scorer.move.weight


def test_it_follows_the_settings_that_it_is_given_and_names_the_others(caplog):
    file, epochs = record(["greedy", "random"], 12), []

    def cloned(overrides):
        noting = {"epochs": 3, "on_progress": lambda epoch, loss: epochs.append(epoch)}
        return imitate(file, "greedy", "clone", overrides=QUICK | overrides, **noting)

    untrained = first_actor(load_config(GAME, QUICK)).scorer.move.weight
    assert weights(cloned({"ppo": {"learning_rate": 0}})).equal(untrained)
    assert not weights(cloned({"minutes": 1e-9})).equal(untrained)
    assert epochs == [1, 2, 3, 1] and not caplog.text
    with pytest.raises(KaartspelError, match="set device=cpu"):
        cloned({"device": "cuda:99", "ppo.gamma": 0.5})
    assert "no use for ppo.gamma" in caplog.text


def test_a_signal_keeps_the_finished_epochs():
    file = record(["greedy", "random"], 12)
    expected = weights(imitate(file, "greedy", "clone", overrides=QUICK, epochs=1))
    with pytest.raises(Paused):
        imitate(
            file,
            "greedy",
            "cut",
            overrides=QUICK,
            on_progress=lambda *_: signal.raise_signal(signal.SIGTERM),
        )
    assert load_actor(Path("cut.safetensors")).scorer.move.weight.equal(expected)
