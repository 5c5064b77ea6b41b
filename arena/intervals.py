"""95% intervals for results in which the deal, not the match, is the independent unit."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

LEVEL = 0.95


class Estimate(NamedTuple):
    """A measured `value`, with its 95% interval."""

    value: float
    low: float
    high: float


def share(wins: np.ndarray, stakes: np.ndarray | None = None) -> Estimate:
    """The share of all `stakes` that was won, with a Wilson interval. Both are given by deal.

    The matches of one deal are not independent, so the interval counts as many trials as would give
    the variance that the deals show. We add one deal that is all won and one that is all lost.
    They keep that variance above zero, and real deals soon outweigh them.
    """
    stakes = np.ones(len(wins)) if stakes is None else stakes.astype(np.float64)
    wins, stakes = wins[stakes > 0].astype(np.float64), stakes[stakes > 0]
    if not len(wins):
        return Estimate(0.5, 0.0, 1.0)
    value, stake = float(wins.sum() / stakes.sum()), stakes.mean()
    padded_wins, padded_stakes = np.append(wins, [0, stake]), np.append(stakes, [stake, stake])
    rate = padded_wins.sum() / padded_stakes.sum()
    trials = len(wins) * rate * (1 - rate) / np.var((padded_wins - rate * padded_stakes) / stake)
    return _wilson(value, trials)


def _wilson(rate: float, trials: float) -> Estimate:
    k = NormalDist().inv_cdf((1 + LEVEL) / 2) ** 2 / trials
    centre, half = (rate + k / 2) / (1 + k), np.sqrt(k * rate * (1 - rate) + k**2 / 4) / (1 + k)
    return Estimate(
        rate, float(np.clip(centre - half, 0, rate)), float(np.clip(centre + half, rate, 1))
    )


def ratio(totals: np.ndarray, counts: np.ndarray) -> Estimate:
    """The sum of `totals` over the sum of `counts`, both by deal, by the delta method."""
    from scipy import special  # Imported here, since the web table starts faster without.

    totals, counts = totals[counts > 0].astype(np.float64), counts[counts > 0].astype(np.float64)
    deals, value = len(totals), float(totals.sum() / counts.sum())
    if deals < 2:
        return Estimate(value, -np.inf, np.inf)
    error = np.std(totals - value * counts, ddof=1) / counts.mean() / np.sqrt(deals)
    half = float(special.stdtrit(deals - 1, (1 + LEVEL) / 2) * error)
    return Estimate(value, value - half, value + half)
