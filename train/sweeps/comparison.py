"""Comparing settings, with the seed as the independent unit of each 95% interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import stats

from kaartspel.arena.intervals import LEVEL
from kaartspel.train.runs.folder import Summary


class Mean(NamedTuple):
    """A mean over seeds. With one seed it has no interval."""

    value: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Ranked:
    """A setting, among those with the same `rules`. A run with no rivals has no `win_rate`."""

    setting: str
    rules: str
    win_rate: float | None  # In the tournament; the mean over seeds.
    low: float | None
    high: float | None
    difference: Mean | None  # From the best setting; None for that one.
    spread: float | None  # The standard deviation between seeds.
    win_rates: list[float]
    runs: list[str]


@dataclass(frozen=True)
class Curve:
    """A setting's win rate against a yardstick along its training, and on fresh deals after it."""

    setting: str
    rules: str
    against: str
    steps: list[int]
    win_rates: list[Mean]
    final: Mean


def mean(rates: Sequence[float]) -> Mean:
    """The mean of `rates` with Student's interval, cut to what a win rate can be."""
    value = float(np.mean(rates))
    if len(rates) < 2:
        return Mean(value, None, None)
    half = float(stats.t.ppf((1 + LEVEL) / 2, len(rates) - 1) * stats.sem(rates))
    return Mean(value, max(value - half, 0.0), min(value + half, 1.0))


def difference(rates: Sequence[float], best: Sequence[float]) -> Mean:
    """The mean of `rates` less that of `best`, with Welch's interval."""
    value = float(np.mean(rates) - np.mean(best))
    if min(len(rates), len(best)) < 2:
        return Mean(value, None, None)
    parts = np.array([stats.sem(rates), stats.sem(best)]) ** 2
    if not sum(parts):
        return Mean(value, value, value)
    freedom = sum(parts) ** 2 / sum(parts**2 / [len(rates) - 1, len(best) - 1])
    half = float(stats.t.ppf((1 + LEVEL) / 2, freedom) * sum(parts) ** 0.5)
    return Mean(value, max(value - half, -1.0), min(value + half, 1.0))


def ranking(rules: str, runs: dict[str, list[str]], rates: dict[str, float]) -> list[Ranked]:
    """The settings, best first, from the `runs` of each setting and the win rate of each run."""
    if not rates:
        return [Ranked(it, rules, None, None, None, None, None, [], runs[it]) for it in runs]
    by_seed = {setting: [rates[run] for run in names] for setting, names in runs.items()}
    order, rows = sorted(by_seed, key=lambda setting: -np.mean(by_seed[setting])), []
    for setting in order:
        own = by_seed[setting]
        behind = None if setting == order[0] else difference(own, by_seed[order[0]])
        spread = float(np.std(own, ddof=1)) if len(own) > 1 else None
        rows.append(Ranked(setting, rules, *mean(own), behind, spread, own, runs[setting]))
    return rows


def curves(setting: str, rules: str, runs: list[Summary]) -> list[Curve]:
    """A curve for each yardstick. The runs are first interpolated to the same steps."""
    steps = [[it.steps for it in run.evaluations] for run in runs]
    first, last = max(it[0] for it in steps), min(it[-1] for it in steps)
    grid = np.unique(np.clip(steps[0], min(first, last), last))
    found = []
    for against in runs[0].final:
        rates = [[it.win_rates[against].value for it in run.evaluations] for run in runs]
        aligned = np.array([np.interp(grid, *line) for line in zip(steps, rates, strict=True)])
        points, final = list(map(mean, aligned.T)), mean([run.final[against].value for run in runs])
        found.append(Curve(setting, rules, against, grid.tolist(), points, final))
    return found
