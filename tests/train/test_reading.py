"""The reader of hidden hands, which a network with Eenendertigen's slow features learns."""

import numpy as np
import pytest
from helpers import TINY

from kaartspel.agents import load_agent
from kaartspel.agents.eenendertigen.features import FEATURES
from kaartspel.agents.eenendertigen.reader import DECOYS
from kaartspel.agents.named_features import as_records
from kaartspel.agents.networks.actor import save_actor
from kaartspel.agents.networks.reading import read
from kaartspel.envs import Batch
from kaartspel.train import SelfPlayPPO

GAME, SLOW = "eenendertigen", TINY | {"network.slow_features": True, "threads": 1}


def test_the_log_odds_against_values_worked_out_by_hand():
    """The true hand's hidden layer is (3, 0) after the ReLU, and the decoy's is (2, 0)."""
    weights, lineups = np.float32([[1, -1], [2, 0.5], [0.5, 7]]), np.int16([[[0, 1], [0, 0]]])
    assert read(weights, lineups)[1].tolist() == [[0.5 * 3, 0.5 * 2]]


def misjudged(network):
    """The mean error, in points, of `read_worth` for the hand of `greedy` after its first swap."""
    batch, greedy = Batch(GAME, np.arange(500)), load_agent("greedy", GAME)
    for _ in range(2):
        batch.step(greedy.act(*batch.observe()))
    rows = np.flatnonzero((batch.states["phase"] == 1) & (batch.to_move == 1))
    rows = rows[batch.observe(rows)[1].sum(axis=1) > 1]
    said = as_records(network.inputs.of(*batch.choices(rows)[1:]).positions, FEATURES.position)
    held = batch.spec.layout.named(batch.observe(rows, seats=0 * rows)[0])["worth"] / 2
    return np.abs(22 + 7 * said["read_worth"] - held).mean()


@pytest.mark.slow
@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_it_learns_to_read_its_opponent_and_is_saved_with_the_agent(precision, tmp_path):
    opponents = {"current": 0, "agents": {"greedy": 1}}
    model = SelfPlayPPO(GAME, SLOW | {"opponents": opponents, "ppo.precision": precision})
    before = misjudged(model.agent_actor)
    model.learn(10_000, log_interval=None)
    save_actor(tmp_path / "agent.safetensors", model.agent_actor)
    after = misjudged(load_agent(tmp_path / "agent.safetensors", GAME).network)
    assert after == misjudged(model.agent_actor) < 0.75 * before
    model.logger.name_to_value.clear()
    model.logger.name_to_count.clear()
    model.train()
    assert model.logger.name_to_value["train/reading_loss"] < np.log(1 + DECOYS) - 0.3
