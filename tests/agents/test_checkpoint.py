import json
import pickle
import random

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import DATA, load_actor
from safetensors import safe_open

from kaartspel.agents import load_agent
from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.decisions import DecisionInputs
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.networks.actor import Actor, save_actor
from kaartspel.agents.networks.layers import seeded
from kaartspel.arena import read_records
from kaartspel.envs import Batch, KaartspelError

GOOD = DATA / "format-1" / "duizenden-run" / "best.safetensors"


def rewritten(path, **changes):
    with safe_open(GOOD, "pt") as file:
        header = json.loads(file.metadata()["kaartspel"]) | changes
    safetensors.torch.save_file(
        safetensors.torch.load_file(GOOD), path, {"kaartspel": json.dumps(header)}
    )


@pytest.mark.parametrize(
    "stored",
    [
        "format-1/{}-run",
        "format-2/{}-run",
        "format-2/slow-features/{}.safetensors",
        "format-3/cards/{}.safetensors",
        "format-4/{}-run",
        "format-4/cards/{}.safetensors",
    ],
)
def test_a_stored_agent_plays_its_recorded_moves(name, stored):
    path = DATA / stored.format(name)
    agent, records = load_agent(path, name), list(read_records(path.with_name(f"{name}.jsonl")))
    assert any("stored" in record.agents for record in records)
    for record in records:
        game = record.start()
        for move in record.moves:
            if record.agents[game.to_move] == "stored":
                # Moves that tie may round apart differently on another CPU.
                shares = agent.preferences(game)
                assert shares[move] == pytest.approx(max(shares.values()), rel=1e-3)
            game.play(move)


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda path: path.write_bytes(GOOD.read_bytes()[:-100]), "truncated"),
        (lambda path: path.write_bytes(b""), "truncated"),
        (lambda path: path.write_bytes(pickle.dumps({"weights": 1})), "not a safetensors file"),
        (lambda path: safetensors.torch.save_file({"x": torch.zeros(1)}, path), "not a kaartspel"),
        (lambda path: rewritten(path, format=99), "newer kaartspel"),
        (lambda path: rewritten(path, environment=99), "newer version of the game"),
        (
            lambda path: rewritten(path, game="eenendertigen"),
            "plays 'eenendertigen', not duizenden",
        ),
        (lambda path: rewritten(path, kind="resume state"), "not the agent"),
        (lambda path: rewritten(path, network={"move_layers": [3]}), "do not fit"),
        (
            lambda path: rewritten(path, network={"move_features": ["aura"]}),
            "unknown duizenden feature",
        ),
        (lambda path: rewritten(path, network={"factory": "this:s"}), "may not run by itself"),
    ],
)
def test_a_bad_checkpoint_is_refused_with_the_cause(tmp_path, damage, reason):
    damage(tmp_path / "agent.safetensors")
    with pytest.raises(KaartspelError, match=f"agent.safetensors.*{reason}"):
        load_agent(tmp_path / "agent.safetensors", "duizenden")


def test_loading_leaves_the_global_generators_alone():
    def states():
        return pickle.dumps(
            (random.getstate(), np.random.get_state(), torch.get_rng_state().tolist())
        )

    before = states()
    load_agent(GOOD, "duizenden", sample=True)
    assert states() == before


def test_a_network_reads_its_features_by_name(tmp_path):
    actor = Actor(
        "duizenden", Blueprint(move_features=["points", "take"], position_features=["laps"])
    )
    save_actor(tmp_path / "few.safetensors", actor)
    moves, rows = torch.rand(5, 100), torch.zeros(5, dtype=torch.long)
    expected = actor.scorer(torch.full((1, 1), 6.0), moves[:, [5, 0]], rows)
    choices = DecisionInputs(
        np.arange(100, dtype=np.float32)[None], moves.numpy(), None, np.array([0, 5])
    )
    path = tmp_path / "few.safetensors"
    for network in load_actor(path), load_agent(path, "duizenden").network:
        assert network.logits(choices) == pytest.approx(expected.tolist(), abs=1e-6)


@pytest.mark.parametrize("layers", [[1], [17, 3], [96, 48, 5]])
def test_both_forward_passes_agree(name, layers):
    with seeded(0):
        actor = Actor(name, Blueprint(position_layers=layers, move_layers=layers))
        for weight in actor.parameters():
            weight.data += 0.1 * torch.randn_like(weight)
    batch, agent = Batch(name, np.arange(77), players=3), load_agent("greedy", name)
    for _ in range(5):
        batch.step(agent.act(*batch.observe()), skip_forced=True)
    choices, compiled = knowledge_of(name).features.encode(*batch.observe()), actor.for_play()
    assert compiled.logits(choices) == pytest.approx(actor.logits(choices), abs=1e-4)
    assert compiled.win_chances(choices.positions) == pytest.approx(
        actor.win_chances(choices.positions), abs=1e-5
    )


def test_any_changed_byte_of_a_new_file_is_noticed(tmp_path):
    path = tmp_path / "agent.safetensors"
    save_actor(path, load_actor(GOOD), steps=1234)
    whole = path.read_bytes()
    assert load_agent(path, "duizenden")
    for place in *range(0, len(whole), 97), whole.index(b"1234"), whole.index(b"checksum"):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :])
        with pytest.raises(KaartspelError, match=r"agent\.safetensors"):
            load_agent(path, "duizenden")


def test_a_blank_stretch_in_an_old_file_is_noticed(tmp_path):
    whole = GOOD.read_bytes()
    for place in range(0, len(whole) - 4096, 1024):
        (tmp_path / "old").write_bytes(whole[:place] + bytes(4096) + whole[place + 4096 :])
        with pytest.raises(KaartspelError, match=r"damaged|not a safetensors"):
            load_agent(tmp_path / "old", "duizenden")


def test_an_sb3_model_is_not_opened(tmp_path):
    (tmp_path / "model.zip").write_bytes(b"PK")
    with pytest.raises(KaartspelError, match=r"SB3Agent\(MaskablePPO.load"):
        load_agent("model.zip", "duizenden")
