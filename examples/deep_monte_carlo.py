"""Deep Monte Carlo (Zha and others, 2021) in one file, to copy for an algorithm of your own.

A network learns what each move is worth: the margin by which its player then won or lost the round.
All seats play the move that it likes best, or now and then a random one.

    python examples/deep_monte_carlo.py eenendertigen
    tensorboard --logdir runs
"""

import sys
import time

import numpy as np
import torch
from torch import nn
from torch.utils.tensorboard import SummaryWriter

from kaartspel.agents import Agent, MoveFeatures
from kaartspel.arena import score
from kaartspel.envs import Batch, Table

GAMES, BATCH_SIZE, LEARNING_RATE, EXPLORATION = 256, 256, 2e-3, 0.05


class DeepMonteCarlo(Agent):
    def __init__(self, game: str) -> None:
        self.game, self.encoder, self.table = game, MoveFeatures(), Table(game, players=2)
        width = sum(map(len, self.encoder.names(self.table)))
        layers = nn.Linear(width, 64), nn.ReLU(), nn.Linear(64, 32), nn.ReLU(), nn.Linear(32, 1)
        self.network = nn.Sequential(*layers, nn.Flatten(0))

    @torch.no_grad()
    def best(
        self, observations: np.ndarray, masks: np.ndarray, exploration: float = 0
    ) -> tuple[np.ndarray, torch.Tensor]:
        """The action that it picks in each position, and the network's input for that move."""
        positions, moves, actions, starts = self.encoder.ragged(self.table, observations, masks)
        rows = np.repeat(np.arange(len(positions)), np.diff(starts))  # Each move's position.
        inputs = torch.from_numpy(np.hstack([positions[rows], moves]))
        values = self.network(inputs)
        if exploration:
            is_random = (torch.rand(len(positions)) < exploration)[rows]
            values = torch.where(is_random, torch.rand(len(values)), values)
        picks = np.lexsort((values.numpy(), rows))[starts[1:] - 1]  # The highest of each position.
        return actions[picks], inputs[picks]

    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.best(observations, masks)[0]


def play_rounds(agent: DeepMonteCarlo) -> tuple[torch.Tensor, torch.Tensor]:
    """Play a first round in many games. Give each move's input, and the margin of its player."""
    batch, inputs, games, seats = Batch(agent.game, torch.randint(2**62, (GAMES,))), [], [], []
    while len(rows := np.flatnonzero(batch.rounds_played == 0)):
        actions, chosen = agent.best(*batch.observe(rows), EXPLORATION)
        inputs.append(chosen)
        games.append(rows)
        seats.append(batch.to_move[rows])
        batch.step(actions, rows)
    margins = batch.round_margins(np.arange(GAMES))[np.concatenate(games), np.concatenate(seats)]
    return torch.cat(inputs), torch.from_numpy(margins).float()


def train(game: str, seed: int = 0, seconds: float = 180, logs: str = "runs") -> DeepMonteCarlo:
    """Learn for so many `seconds` of CPU time, on one thread."""
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = False  # It would set itself up anew for each number of moves.
    torch.manual_seed(seed)
    agent, steps, start = DeepMonteCarlo(game), 0, time.process_time()
    optimizer = torch.optim.Adam(agent.network.parameters(), fused=True)
    with SummaryWriter(f"{logs}/dmc-{game}-{seed}") as log:
        while (left := 1 - (time.process_time() - start) / seconds) > 0:
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
            inputs, margins = play_rounds(agent)
            for some in torch.randperm(len(inputs)).split(BATCH_SIZE):
                loss = nn.functional.mse_loss(agent.network(inputs[some]), margins[some])
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
            log.add_scalar("train/loss", loss.item(), steps := steps + len(inputs))
    return agent


if __name__ == "__main__":
    card = score(train(sys.argv[1] if sys.argv[1:] else "eenendertigen"), fraction=0.2)
    for yardstick, mark in card.against.items():
        print(f"against {yardstick}: {mark.value:.1%} ({mark.low:.1%} to {mark.high:.1%})")
