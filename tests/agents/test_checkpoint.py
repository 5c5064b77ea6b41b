import json
import pickle
import random

import numpy as np
import pytest
import safetensors.torch
import torch
from helpers import DATA
from safetensors import safe_open

from kaartspel.agents import load_agent
from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.checkpoint import save_actor
from kaartspel.agents.network import Actor
from kaartspel.arena import read_records
from kaartspel.envs import KaartspelError

GOOD = DATA / "format-1" / "duizenden-run" / "best.safetensors"


def rewritten(path, **changes):
    with safe_open(GOOD, "pt") as file:
        header = json.loads(file.metadata()["kaartspel"]) | changes
    safetensors.torch.save_file(
        safetensors.torch.load_file(GOOD), path, {"kaartspel": json.dumps(header)}
    )


@pytest.mark.parametrize("version", sorted(DATA.glob("format-*")), ids=lambda path: path.name)
def test_a_stored_agent_plays_its_recorded_moves(name, version):
    agent = load_agent(version / f"{name}-run", name)
    records = list(read_records(version / f"{name}.jsonl"))
    assert records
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
        (lambda path: rewritten(path, format=2), "newer kaartspel"),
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
    loaded = load_agent(tmp_path / "few.safetensors", "duizenden").actor
    moves, rows = torch.rand(5, 100), torch.zeros(5, dtype=torch.long)
    expected = actor.scorer(torch.full((1, 1), 6.0), moves[:, [5, 0]], rows)
    assert torch.allclose(loaded(torch.arange(100.0)[None], moves, rows), expected)
