"""The reader of hidden hands, which a network with Eenendertigen's slow features learns."""

import numpy as np
import pytest
import torch
from helpers import TINY

from kaartspel.agents import load_agent
from kaartspel.agents.eenendertigen.features import FEATURES
from kaartspel.agents.eenendertigen.reader import DECOYS, READER
from kaartspel.agents.features.named import as_records
from kaartspel.agents.networks.checkpoint import save_actor
from kaartspel.envs import Batch
from kaartspel.train import SelfPlayPPO
from kaartspel.train.ppo.reading import READ_COEF, add_reading_gradient

GAME, SLOW = "eenendertigen", TINY | {"network.slow_features": True, "threads": 1}


def test_the_gradient_is_that_of_the_cross_entropy():
    (worker,) = SelfPlayPPO(GAME, SLOW).workers
    worker.collect(1, [], 1.0, 1.0)
    lineups, decisions = worker.rollout.buffer.lineups, worker.targets.usable
    weights, gradient = 5 * worker.policy.actor.reader.detach(), np.zeros(READER.shape, np.float32)
    loss = add_reading_gradient(weights.numpy(), lineups, decisions, 0.25, gradient)
    clues = torch.from_numpy(lineups[decisions][lineups[decisions, 0, 0] >= 0]).long()
    odds = weights.requires_grad_()[clues].sum(dim=2).relu() @ weights[-1]
    losses = -odds.log_softmax(1)[:, 0]
    (READ_COEF * 0.25 * losses.sum()).backward()
    assert 20 < len(clues) < len(decisions)
    assert loss == pytest.approx(losses.mean().item(), rel=1e-4)
    assert gradient == pytest.approx(weights.grad.numpy(), rel=1e-3, abs=1e-3)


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


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_it_learns_to_read_its_opponent_and_is_saved_with_the_agent(precision, tmp_path):
    opponents = {"current": 0, "agents": {"greedy": 1}}
    model = SelfPlayPPO(GAME, SLOW | {"opponents": opponents, "ppo.precision": precision})
    before = misjudged(model.agent_actor)
    model.learn(10_000, log_interval=None)
    save_actor(tmp_path / "agent.safetensors", model.agent_actor)
    after = misjudged(load_agent(tmp_path / "agent.safetensors", GAME).network)
    assert after == misjudged(model.agent_actor) < 0.75 * before
    assert model.workers[0].reading_loss < np.log(1 + DECOYS) - 0.3
