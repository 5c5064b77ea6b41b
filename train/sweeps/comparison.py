"""Comparing settings, with the seed as the independent unit of each 95% interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from scipy import stats

from kaartspel.arena.intervals import LEVEL
from kaartspel.arena.results import Standing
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
    # A game that is played for points is ranked by these, and `difference` and `spread` are theirs.
    margin: Mean | None = None
    margins: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Curve:
    """A setting's win rate against a yardstick along its training, and on fresh deals after it."""

    setting: str
    rules: str
    against: str
    steps: list[int]
    win_rates: list[Mean]
    final: Mean


def mean(figures: Sequence[float], low: float = 0.0, high: float = 1.0) -> Mean:
    """The mean of `figures` with Student's interval, cut to what such a figure can be."""
    value = float(np.mean(figures))
    if len(figures) < 2:
        return Mean(value, None, None)
    half = float(stats.t.ppf((1 + LEVEL) / 2, len(figures) - 1) * stats.sem(figures))
    return Mean(value, max(value - half, low), min(value + half, high))


def difference(figures: Sequence[float], best: Sequence[float], most: float = 1.0) -> Mean:
    """The mean of `figures` less that of `best`, with Welch's interval, cut to `most`."""
    value = float(np.mean(figures) - np.mean(best))
    if min(len(figures), len(best)) < 2:
        return Mean(value, None, None)
    parts = np.array([stats.sem(figures), stats.sem(best)]) ** 2
    if not sum(parts):
        return Mean(value, value, value)
    freedom = sum(parts) ** 2 / sum(parts**2 / [len(figures) - 1, len(best) - 1])
    half = float(stats.t.ppf((1 + LEVEL) / 2, freedom) * sum(parts) ** 0.5)
    return Mean(value, max(value - half, -most), min(value + half, most))


def ranking(
    rules: str, runs: dict[str, list[str]], standings: dict[str, Standing], for_points: bool
) -> list[Ranked]:
    """The settings, best first, from the `runs` of each setting and how each run has done."""
    if not standings:
        return [Ranked(it, rules, None, None, None, None, None, [], runs[it]) for it in runs]
    rates = {it: [standings[run].win_rate for run in runs[it]] for it in runs}
    margins = {it: [standings[run].margin.value for run in runs[it]] for it in runs}
    paid, most = (margins, math.inf) if for_points else (rates, 1.0)
    order, rows = sorted(runs, key=lambda setting: -np.mean(paid[setting])), []
    for setting in order:
        own = paid[setting]
        behind = None if setting == order[0] else difference(own, paid[order[0]], most)
        spread = float(np.std(own, ddof=1)) if len(own) > 1 else None
        won = rates[setting]
        row = Ranked(setting, rules, *mean(won), behind, spread, won, runs[setting])
        rows.append(replace(row, margin=mean(own, -most, most), margins=own) if for_points else row)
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
