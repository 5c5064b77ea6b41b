"""95% intervals for results in which the deal, not the match, is the independent unit."""

from typing import NamedTuple

import numpy as np
from scipy import special

LEVEL = 0.95


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def t_quantile(deals: int) -> float:
    return float(special.stdtrit(max(deals - 1, 1), (1 + LEVEL) / 2))


def share(wins: np.ndarray) -> Estimate:
    """The mean of each deal's share of the wins, with a Wilson interval.

    Rotated matches of one deal are not independent, so the interval counts as many trials as would
    give the variance that the deals show. One imagined sweep each way keeps that variance above
    zero, and is soon outweighed.
    """
    deals, mean = len(wins), float(np.mean(wins))
    padded = np.append(wins, [0.0, 1.0])
    trials = deals * padded.mean() * (1 - padded.mean()) / padded.var()
    z = float(special.ndtri((1 + LEVEL) / 2))
    centre = (mean + z**2 / (2 * trials)) / (1 + z**2 / trials)
    half = z * np.sqrt(mean * (1 - mean) / trials + (z / (2 * trials)) ** 2) / (1 + z**2 / trials)
    return Estimate(mean, float(np.clip(centre - half, 0, mean)), float(np.clip(centre + half, mean, 1)))


def ratio(totals: np.ndarray, counts: np.ndarray) -> Estimate:
    """The sum of `totals` over the sum of `counts`, both by deal, by the delta method."""
    deals, value = len(totals), float(totals.sum() / counts.sum())
    if deals < 2:
        return Estimate(value, -np.inf, np.inf)
    error = np.std(totals - value * counts, ddof=1) / counts.mean() / np.sqrt(deals)
    half = float(t_quantile(deals) * error)
    return Estimate(value, value - half, value + half)
