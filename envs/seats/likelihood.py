"""How likely an agent was to make a round's moves, in each of some worlds."""

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.engine.worlds import Past, Worlds, starts_of
from kaartspel.envs.loops import NO_ACTION, NO_MOVE
from kaartspel.envs.seats.players import Player

# If an agent's share of random moves is below `HARDLY`, a world whose log-likelihood is `HOPELESS`
# below the best is dropped. With more slips none is, as only a few would be left after ten moves.
HOPELESS, HARDLY = 9.0, 1e-3


def log_likelihoods(
    batch: Matches, past: Past, worlds: Worlds, seat: int, player: Player, slips: float
) -> np.ndarray:
    """By world, the log of the chance that `player` would make the moves of all seats but `seat`.

    It is supposed to make a share `slips` of its moves at random. `batch` has a row for each world,
    and is overwritten.
    """
    if player.needs_games:
        raise KaartspelError(
            "worlds are weighted by an agent's act, and this one has its own choose"
        )
    rows, copies = distinct(worlds)
    batch.states, logs = starts_of(batch.spec, past, worlds, seat), np.zeros(len(batch))
    batch.keep_history(player.history)
    if batch.kept_moves is not None:  # A position that was set up does not look like a start.
        batch.kept_moves[:] = NO_MOVE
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
    """The worlds that differ in the cards dealt so far, and which of those each world equals."""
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
            own = policy(*choices, **player.memory(batch, rows[free]))[
                legal == actions[free].repeat(counts)
            ]
        else:
            own = player.act(batch, rows[free]) == actions[free]
        probabilities[free] = (1 - slips) * own + slips / counts
    return probabilities
