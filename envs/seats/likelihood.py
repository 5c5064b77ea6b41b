"""How likely an agent was to make a round's moves, in each of some worlds."""

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seats.players import Player
from kaartspel.envs.seats.worlds import Past, Worlds, starts_of

# Against an agent that hardly slips, a world this far below the best in log-likelihood is dropped.
# Otherwise all are followed, or after ten moves only a handful would be left.
HOPELESS, HARDLY = 9.0, 1e-3


def log_likelihoods(
    batch: Matches, past: Past, worlds: Worlds, seat: int, player: Player, slips: float
) -> np.ndarray:
    """Of the others' moves, if `player` made them, but a share `slips` of them at random.

    `batch` is scratch, with a row for each world.
    """
    if player.needs_games:
        raise KaartspelError(
            "worlds are weighted by an agent's act, and this one has its own choose"
        )
    rows, copies = distinct(worlds)
    batch.states, logs = starts_of(batch.spec, past, worlds), np.zeros(len(batch))
    for actions in worlds.actions.T:
        reshuffled, mover = batch.states["reshuffled"][rows[0]], batch.to_move[rows[0]]
        if mover != seat:
            logs[rows] += np.log(_probabilities(batch, rows, actions[rows], player, slips))
            is_hopeless = (logs[rows] < logs[rows].max() - HOPELESS) & (slips < HARDLY)
            logs[rows[is_hopeless]], rows = -np.inf, rows[~is_hopeless]
        batch.step(actions[rows], rows)
        if batch.states["reshuffled"][rows[0]] > reshuffled:
            batch.states["deck"] = worlds.decks[:, reshuffled + 1]
    return logs[copies]


def distinct(worlds: Worlds) -> tuple[np.ndarray, np.ndarray]:
    """The worlds that differ in the cards dealt so far, and for each world its like among them."""
    decks = worlds.decks.reshape(len(worlds.decks), -1)
    unused = worlds.decks.shape[2] - worlds.states["deck_top"][0]
    keys = np.ascontiguousarray(decks[:, : decks.shape[1] - unused])
    _, firsts, likes = np.unique(keys.view(f"V{keys.shape[1]}")[:, 0], True, True)
    return np.sort(firsts), firsts[likes]


def _probabilities(
    batch: Matches, rows: np.ndarray, actions: np.ndarray, player: Player, slips: float
) -> np.ndarray:
    forced, *choices = batch.choices(rows)
    probabilities, free = np.ones(len(rows)), forced == NO_ACTION
    if free.any():
        legal, starts = choices[1:]
        counts = np.diff(starts)
        if policy := player.policy(batch):
            own = policy(*choices)[legal == actions[free].repeat(counts)]
        else:
            own = player.act(batch, rows[free]) == actions[free]
        probabilities[free] = (1 - slips) * own + slips / counts
    return probabilities
