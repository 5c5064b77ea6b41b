"""Deep Monte Carlo (Zha and others, 2021) in one file, to copy for an algorithm of your own.

The network learns what each move is worth: the margin by which its player then won or lost the
round. All seats play the move that it likes best, or now and then a random one.

    kaartspel train eenendertigen --set algorithm=examples.deep_monte_carlo:DeepMonteCarlo
"""

import sys

import numpy as np
import torch

from kaartspel.envs import Batch
from kaartspel.train import train


class DeepMonteCarlo:
    """A `kaartspel.train.Learner`. The config's `[options]` can set its keyword arguments."""

    def __init__(self, actor, config, games=256, batch_size=256, rate=2e-3, exploration=0.05):
        self.actor, self.config, self.games, self.batch_size = actor, config, games, batch_size
        self.rate, self.exploration, self.loss = rate, exploration, np.nan
        self.optimizer = torch.optim.Adam(actor.parameters(), fused=True)
        actor.sample = False  # Its outputs are values, so the agent should take the highest.

    def iterate(self, progress):
        positions, moves, margins = self.play_rounds()
        self.optimizer.param_groups[0]["lr"] = self.rate * (1 - progress.done)
        for some in torch.randperm(len(margins)).split(self.batch_size):
            # Each of these positions comes with one move, the one that was made.
            values = self.actor(positions[some], moves[some], torch.arange(len(some)))
            loss = torch.nn.functional.mse_loss(values, margins[some])
            self.optimizer.zero_grad()
            loss.backward()
            self.optimizer.step()
        self.loss = loss.item()
        return len(margins)

    def play_rounds(self):
        """Play a first round in many games. Give each decision's inputs, and its mover's margin."""
        seeds, played = torch.randint(2**62, (self.games,)), []
        batch = Batch(self.config.game, seeds, **self.config.first_rules())
        batch.keep_history(self.config.network.history)
        while len(rows := np.flatnonzero(batch.rounds_played == 0)):
            history = self.actor.inputs.history_in(batch, rows)
            inputs = self.actor.inputs.of(*batch.observe_lists(rows), history)
            picks = self.pick(inputs)
            played.append((inputs.positions, inputs.moves[picks], rows, batch.to_move[rows]))
            batch.step(inputs.actions[picks], rows)
        positions, moves, games, seats = map(np.concatenate, zip(*played, strict=True))
        margins = batch.round_margins(np.arange(self.games))[games, seats]
        return (torch.from_numpy(it).float() for it in (positions, moves, margins))

    def pick(self, inputs):
        """For each position, the place among all moves of its best one, or of a random one."""
        values, counts = self.actor.logits(inputs), np.diff(inputs.starts)
        rows = np.repeat(np.arange(len(counts)), counts)  # Each move's position.
        is_random = (torch.rand(len(counts)) < self.exploration).numpy()[rows]
        values = np.where(is_random, torch.rand(len(values)), values)
        return np.lexsort((values, rows))[inputs.starts[1:] - 1]

    def figures(self):
        return {"train/loss": self.loss}

    def state_dict(self):
        return {"optimizer": self.optimizer.state_dict()}

    def load_state_dict(self, stored):
        self.optimizer.load_state_dict(stored["optimizer"])


if __name__ == "__main__":
    game = sys.argv[1] if sys.argv[1:] else "eenendertigen"
    run = train({"game": game, "algorithm": DeepMonteCarlo, "minutes": 3}, f"runs/dmc-{game}")
    for yardstick, rate in run.final.items():
        print(f"against {yardstick}: {rate.value:.1%} ({rate.low:.1%} to {rate.high:.1%})")
