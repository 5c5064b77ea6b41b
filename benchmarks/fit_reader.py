"""Fits the factors of `agents/eenendertigen/reader.py` to an agent's self-play.

`fit_reader.py AGENT FILE` prints the log-loss on rounds that took no part, and writes the factors.
"""

import sys

import numba
import numpy as np
import safetensors.numpy
import torch

from kaartspel.agents import load_agent
from kaartspel.agents.eenendertigen import belief, reader
from kaartspel.agents.eenendertigen.hands import worth
from kaartspel.envs import Batch
from kaartspel.envs.eenendertigen.state import BLIND, THIRTY_ONE

GAME, MATCHES, RIVALS = "eenendertigen", {2: 9000, 4: 1200, 8: 200}, 24
EPOCHS, BATCH = 3, 1024


@numba.njit
def cases(observations, hands, seats, luck, clues, formula):
    """The true hand of the next player, and then `RIVALS` that could be theirs as well."""
    scratch = np.empty(1, belief.SCRATCH)
    for i in range(len(observations)):
        o, w = observations[i], scratch[0]
        seat = belief.next_seat(o)
        story = reader.story_of(o, seat)
        size = belief.list_candidates(story.known, belief.unseen_cards(o), seat, w)
        true = hands[i, (seats[i] + seat) % o.players]
        for j in range(1 + RIVALS):
            hand = belief.guessed(w.candidates, int(luck[i, j] * size))
            if j == 0:
                hand = np.int64(true[0]), np.int64(true[1]), np.int64(true[2])
            is_out = story.would_call and worth(hand) >= THIRTY_ONE
            for k, clue in enumerate(reader.clues(story, hand)):
                clues[i, j, k] = -1 if is_out else clue
            formula[i, j] = belief.likelihood(o, seat, hand, story.left)


def self_play(agent, players: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    generator = np.random.default_rng([seed, players])
    seeds = generator.integers(2**62, size=MATCHES[players] // (10 if seed else 1))
    batch, found = Batch(GAME, seeds, players=players), []
    while len(rows := np.flatnonzero(~batch.is_over)):
        observations, masks = batch.observe(rows)
        named = batch.spec.layout.named(observations)
        kept = np.flatnonzero((named["phase"] != BLIND) & (named["laps"] < 6))
        clues = np.empty((len(kept), 1 + RIVALS, 9), np.int16)
        formula, luck = np.empty(clues.shape[:2], np.float32), generator.random(clues.shape[:2])
        hands, seats = batch.states["hand"][rows[kept]], batch.to_move[rows[kept]]
        cases(batch.spec.layout.named(observations[kept]), hands, seats, luck, clues, formula)
        found.append((clues, formula))
        batch.step(agent.act(observations, masks), rows, skip_forced=True)
    return tuple(map(np.concatenate, zip(*found, strict=True)))


def loss(factors: torch.Tensor, clues: np.ndarray) -> torch.Tensor:
    places = torch.from_numpy(clues).long()
    logits = factors.index_select(0, places.clamp(min=0).ravel()).view(places.shape).sum(dim=2)
    return -logits.masked_fill(places[:, :, 0] < 0, -20).log_softmax(1)[:, 0].mean()


def main(name: str, file: str) -> None:
    torch.set_num_threads(1)
    agent = load_agent(name, GAME, 0, sample=True)
    clues = np.concatenate([self_play(agent, players, 0)[0] for players in MATCHES])
    factors = torch.zeros(reader.STORIES * reader.CLUES, requires_grad=True)
    optimizer, steps = torch.optim.Adam([factors]), EPOCHS * len(clues) // BATCH
    for step, rows in enumerate(np.random.default_rng(0).integers(len(clues), size=(steps, BATCH))):
        optimizer.param_groups[0]["lr"] = 0.06 * (1 - step / steps)
        optimizer.zero_grad()
        (loss(factors, clues[rows]) + 3e-6 * factors.square().sum()).backward()
        optimizer.step()
    for players in MATCHES:
        fresh, formula = self_play(agent, players, 1)
        fixed = -np.log(formula[:, 0] / formula.sum(axis=1)).mean()
        learned = loss(factors, fresh).item()
        print(f"{players} players: log-loss {learned:.3f}, and {fixed:.3f} by the fixed formula")
    safetensors.numpy.save_file({"log_factors": factors.detach().numpy()}, file)


if __name__ == "__main__":
    main(*sys.argv[1:])
