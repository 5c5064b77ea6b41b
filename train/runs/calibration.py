"""Refitting an agent's estimate of its winning chance to the results of whole matches.

Training fits it to its own later estimates, which in long matches leaves it a few points too high.
"""

from pathlib import Path

import numpy as np
import torch
from stable_baselines3.common.utils import update_learning_rate
from torch import Tensor
from torch.nn import functional

from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.actor import Actor, save_actor, stored_actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.picking import pick_best
from kaartspel.envs.batch import Batch
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seeds import SEEDS
from kaartspel.train.config import Config

KEPT = 0.1  # The share of positions to fit on; those close together say the same.
MATCHES_AT_ONCE = 2048
BATCH_SIZE = 1024
LEARNING_RATE = 1e-3


def calibrate(path: Path, config: Config) -> None:
    """Rewrite the checkpoint at `path`, once. The agent's moves stay as they are."""
    stored = checkpoint.read(path, checkpoint.AGENT, config.game)
    notes = stored.header.notes
    matches = config.evaluation.calibration_matches
    if not matches or notes.get("calibrated"):
        return
    actor = stored_actor(stored)
    actor.sample = stored.header.sample
    generator = np.random.default_rng([config.seed, 0])
    seeds = np.array_split(generator.integers(SEEDS, size=matches), -(-matches // MATCHES_AT_ONCE))
    agent, mix, cases = TrainedAgent(actor.for_play()), config.mix(), []
    for some in seeds:
        batch = Batch(config.game, some, **mix.largest.model_dump())
        batch.reset(some, rules=mix.draw(len(some), generator))
        cases.append(played_positions(agent, batch, generator))
    positions, payoffs = (torch.cat(part) for part in zip(*cases, strict=True))
    _fit(actor, positions, payoffs, generator)
    save_actor(path, actor, **notes, calibrated=True)


def played_positions(
    agent: TrainedAgent, batch: Batch, generator: np.random.Generator
) -> tuple[Tensor, Tensor]:
    """Play `batch` out; give a sample of the positions with a choice, and their movers' payoffs."""
    positions, games, seats, inputs = [], [], [], agent.network.inputs
    batch.keep_history(agent.history)
    while len(rows := np.flatnonzero(~batch.is_over)):
        actions, observations, legal, starts = batch.choices(rows)
        has_choice = actions == NO_ACTION
        choices = inputs.of(observations, legal, starts, inputs.history_in(batch, rows[has_choice]))
        kept = generator.random(len(choices.positions)) < KEPT
        positions.append(choices.positions[kept])
        games.append(rows[has_choice][kept])
        seats.append(batch.to_move[games[-1]])
        logits = agent.network.logits(choices)
        actions[has_choice] = choices.actions[pick_best(logits, choices.starts)]
        batch.step(actions, rows, skip_forced=True)
    payoffs = batch.payoffs[np.concatenate(games), np.concatenate(seats)]
    return torch.from_numpy(np.concatenate(positions)), torch.from_numpy(payoffs)


def _fit(actor: Actor, positions: Tensor, payoffs: Tensor, generator: np.random.Generator) -> None:
    optimizer = torch.optim.Adam(actor.chance.parameters())
    order = torch.from_numpy(generator.permutation(len(payoffs)))
    for first in range(0, len(order), BATCH_SIZE):
        cases = order[first : first + BATCH_SIZE]
        update_learning_rate(optimizer, LEARNING_RATE * (1 - first / len(order)))
        optimizer.zero_grad()
        logits = actor.win_logits(positions[cases])
        functional.binary_cross_entropy_with_logits(logits, payoffs[cases]).backward()
        optimizer.step()
