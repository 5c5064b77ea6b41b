"""Who meets whom, in which seats, on which deals."""

import itertools
import math

import numpy as np

from kaartspel.common.errors import KaartspelError

MAX_AGENTS = 64
MAX_GROUPS = 10_000


def fits(agents: int, players: int) -> bool:
    """Whether a tournament can take so many agents at tables of that size."""
    return agents <= MAX_AGENTS and math.comb(agents, players) <= MAX_GROUPS


def groups(agents: int, players: int) -> list[tuple[int, ...]]:
    """The groups that meet: every choice of `players` agents, or all if they are fewer."""
    if not 2 <= agents <= MAX_AGENTS:
        raise KaartspelError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {agents}")
    if not fits(agents, players):
        raise KaartspelError(f"{agents} agents make over {MAX_GROUPS:,} tables of {players}")
    return list(itertools.combinations(range(agents), min(agents, players)))


def lineups(group: tuple[int, ...], players: int) -> np.ndarray:
    """Ways to fill the table that, together, give each agent of `group` equally many seats."""
    count = math.lcm(len(group), players) // players
    return np.resize(group, (count, players))


def deal_seeds(seed: int, first: int, deals: int) -> np.ndarray:
    """The seeds of the deals from `first` on. Each depends on `seed` and its own number alone.

    They have 53 bits, so that any JSON reader keeps them whole.
    """
    return (np.random.PCG64(seed).advance(int(first)).random_raw(deals) >> 11).astype(np.int64)


def seating(tables: np.ndarray, deals: int, generator: np.random.Generator) -> np.ndarray:
    """Every rotation of each lineup in `tables`, for each deal, by match and seat.

    Rotating keeps who sits behind whom, which matters, so that order is drawn anew for each deal.
    """
    players = tables.shape[1]
    orders = generator.permuted(np.tile(tables, (deals, 1)), axis=1)
    rotations = (np.arange(players)[:, None] + np.arange(players)) % players
    return orders[:, rotations].reshape(-1, players)
