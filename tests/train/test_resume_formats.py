import dataclasses
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import DATA
from safetensors import safe_open

from kaartspel.agents.games import KNOWLEDGE, knowledge_of
from kaartspel.envs import KaartspelError
from kaartspel.train import SelfPlayPPO, read_curves, train
from kaartspel.train.runs import format_1, resume

VERSIONS = sorted(it.parent for it in DATA.glob("format-*/duizenden-run"))
each_version = pytest.mark.parametrize("version", VERSIONS, ids=lambda path: path.name)


def restored(folder):
    model = SelfPlayPPO(folder / "config.toml")
    resume.restore(folder / "resume.safetensors", model.agent_actor, model.ppo)
    return model


def old_run(name):
    shutil.copytree(DATA / "format-1" / f"{name}-run", "run", dirs_exist_ok=True)
    return Path("run"), safetensors.torch.load(Path("run/resume.safetensors").read_bytes())


def rewrite(path, tensors):
    with safe_open(path, "pt") as file:
        metadata = file.metadata()
    path.write_bytes(safetensors.torch.save(tensors, metadata))


@pytest.mark.slow
@each_version
def test_a_stored_run_can_be_resumed(name, version):
    shutil.copytree(version / f"{name}-run", "run")
    steps = json.loads(Path("run/run.json").read_text())["steps"]
    before = read_curves("run")["train/loss"]
    assert train("run", overrides={"steps": steps + 2000}, resume=True).steps >= steps + 2000
    after = read_curves("run")["train/loss"]
    assert [it[: len(before[0])] for it in after] == list(before)
    assert after[0][-1] > steps


def test_a_run_that_asked_for_a_gpu_and_got_none_can_go_on():
    config = old_run("eenendertigen")[0] / "config.toml"
    config.write_text(config.read_text().replace('"cpu"', f'"cuda:{torch.cuda.device_count()}"'))
    with pytest.raises(KaartspelError, match="set device=cpu"):
        train("run", resume=True)
    assert train("run", overrides={"device": "cpu"}, resume=True).final


def test_format_1_keeps_its_games_weights_and_optimizer(name):
    folder, stored = old_run(name)
    model = restored(folder)
    raw, states = stored["tables/1/states"].numpy(), model.ppo.rollouts[1].batch.states
    assert states["seed"].tolist() == raw[:, :8].copy().view(np.int64)[:, 0].tolist()
    old = raw.view(np.dtype([it[:3] for it in format_1.FIELDS[name]], align=True))[:, 0]
    assert all((states[field] == old[field]).all() for field in ("hand", "deck", "to_move"))
    policy = model.policy
    moments = policy.by_name(policy.optimizer.state[policy.flat]["exp_avg"])
    # The stored networks have one hidden layer each.
    numbers = {"actor.scorer.move.weight": 4, "actor.chance.2.weight": 9, "critic.2.bias": 14}
    for key, number in numbers.items():
        assert torch.equal(moments[key], stored[f"adam/{number}/exp_avg"])
        assert torch.equal(policy.learned[key], stored[f"policy/{key}"])


@each_version
def test_the_critics_inputs_go_by_name(version, monkeypatch):
    """A later release drops the first of them, reverses the rest, and adds one."""
    folder, parts = version / "duizenden-run", knowledge_of("duizenden")
    before, names = restored(folder).policy, [*parts.oracle.hidden.names[:0:-1], "novelty"]
    hidden = np.dtype([(name, np.float32) for name in names])
    later = dataclasses.replace(parts, oracle=dataclasses.replace(parts.oracle, hidden=hidden))
    monkeypatch.setitem(KNOWLEDGE, "duizenden", later)
    after, seen = restored(folder).policy, len(before.inputs.position)
    for of in (lambda it: it.flat), (lambda it: it.optimizer.state[it.flat]["exp_avg_sq"]):
        old, new = (it.by_name(of(it))["critic.0.weight"] for it in (before, after))
        assert torch.equal(new[:-1], torch.cat([old[:seen], old[seen + 1 :].flip(0)]))
        assert old.any() and not new[-1].any()


def test_a_states_fields_go_by_name(monkeypatch):
    """As if the stored release had lacked `declined`, and had a field that is now gone."""
    folder, _ = old_run("duizenden")
    before = restored(folder).ppo.rollouts[0].batch.states
    migrated = format_1.migrated

    def renamed(*arguments):
        return {key.replace("declined", "gone"): it for key, it in migrated(*arguments).items()}

    monkeypatch.setattr(format_1, "migrated", renamed)
    after = restored(folder).ppo.rollouts[0].batch.states
    assert before["declined"].any() and not after["declined"].any()
    assert (after["hand"] == before["hand"]).all()


def test_a_run_of_all_features_keeps_those_that_it_started_with():
    folder, _ = old_run("eenendertigen")
    config = SelfPlayPPO(folder / "config.toml").config
    fewer = config.model_dump(exclude_none=True) | {"steps": 1}
    fewer["network"]["move_features"] = ["worth", "gain"]
    train(fewer, "older")
    fewer["network"]["move_features"] = []
    assert train(fewer, "older", resume=True).config.network.move_features == ["worth", "gain"]


@pytest.mark.slow
def test_damaged_games_of_format_1_are_refused_or_can_be_played_on(name):
    folder, stored = old_run(name)
    model, generator, refused = restored(folder), np.random.default_rng(0), 0
    for _ in range(150):
        states = stored["tables/0/states"].clone()
        first, size = generator.integers(states.numel()), generator.choice([1, 1, 8, 512])
        states.view(-1)[first : first + size] = generator.choice([0, 1, 3, 60, 127, 255])
        rewrite(folder / "resume.safetensors", stored | {"tables/0/states": states})
        try:
            resume.restore(folder / "resume.safetensors", model.agent_actor, model.ppo)
        except KaartspelError as error:
            assert "resume.safetensors is damaged" in str(error)
            refused += 1
            continue
        batch = model.ppo.rollouts[0].batch
        for _ in range(30):
            observations, masks = batch.observe(rows := np.flatnonzero(~batch.is_over))
            knowledge_of(name).features.encode(observations, masks)  # Refuses unsound positions.
            assert batch.step((masks * generator.random(masks.shape)).argmax(axis=1), rows).all()
    assert 50 < refused < 150  # Much of a state is room for more seats and cards, or does no harm.


@each_version
def test_a_damaged_resume_state_is_refused_with_a_way_on(version):
    shutil.copytree(version / "duizenden-run", "run")
    content = Path("run/resume.safetensors").read_bytes()
    Path("run/resume.safetensors").write_bytes(damaged := content[:-4096] + bytes(4096))
    with pytest.raises(KaartspelError, match=r"is damaged.*start_from=run"):
        train("run", overrides={"steps": 10_000}, resume=True)
    assert Path("run/resume.safetensors").read_bytes() == damaged
