"""Elo-scale ratings: a Bradley-Terry fit, with intervals from reweighting the deals."""

import numpy as np

from kaartspel.arena.intervals import LEVEL, Estimate

ELO = 400 / np.log(10)
RESAMPLES = 600
MAX_BUNDLES = 500  # To save time, the bootstrap adds the deals up into at most so many bundles.


def ratings(wins: np.ndarray, anchor: int | None, seed: int) -> list[Estimate]:
    """Each agent's rating, from what agent `i` won at tables with `j` in `wins[deal, i, j]`.

    The agent numbered `anchor` rates 0, or without one the mean does.

    Every agent starts with one deal's worth of wins, half for and half against, spread over its
    opponents. That keeps a clean sweep finite. The interval is a Bayesian bootstrap.
    """
    deals, agents = wins.shape[:2]
    edges = np.unique(np.linspace(0, deals, MAX_BUNDLES, endpoint=False).astype(int))
    others = 1 - np.eye(agents)
    bundles = np.add.reduceat(wins, edges).astype(np.float64) * others
    totals = bundles.sum(axis=0)
    stake = 2 * totals.sum() / others.sum() / deals * others
    prior = 0.5 / (agents - 1)
    generator, flat, fits = np.random.default_rng(seed), bundles.reshape(len(bundles), -1), []
    for _ in range(RESAMPLES):
        resampled = (generator.exponential(size=len(bundles)) @ flat).reshape(stake.shape)
        imagined = generator.gamma(prior, size=stake.shape) + 1e-4
        fits.append(_fit(resampled + stake * imagined, anchor))
    values = _fit(totals + stake * prior, anchor)
    lows, highs = np.quantile(fits, [(1 - LEVEL) / 2, (1 + LEVEL) / 2], axis=0)
    rows = zip(values, np.minimum(lows, values), np.maximum(highs, values), strict=True)
    return [Estimate(*map(float, row)) for row in rows]


def _fit(wins: np.ndarray, anchor: int | None) -> np.ndarray:
    if len(wins) == 2:  # This is what the fit comes to, and it saves most of a short tournament.
        strengths = ELO * np.log([wins[0, 1], wins[1, 0]])
    else:
        import choix  # Imported here because it is slow, and the web table does not need it.

        strengths = ELO * choix.ilsr_pairwise_dense(wins, max_iter=10_000, tol=1e-4)
    return strengths - (strengths.mean() if anchor is None else strengths[anchor])
