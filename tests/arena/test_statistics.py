"""Simulations with a known truth: the intervals must cover it about 95 times in 100."""

import numpy as np
import pytest
from scipy import stats

from kaartspel.arena import ratings as ratings_module
from kaartspel.arena.intervals import ratio, share
from kaartspel.arena.ratings import ratings


def deals(generator, count, skill, luck):
    """Two matches a deal. With chance `luck` the cards decide, and each agent wins one."""
    by_skill = generator.binomial(2, skill, count) / 2
    return np.where(generator.random(count) < luck, 0.5, by_skill)


@pytest.mark.slow
@pytest.mark.parametrize("count", [50, 1000])
@pytest.mark.parametrize(("skill", "luck"), [(0.5, 0), (0.7, 0.6), (0.95, 0.1)])
def test_win_rate_intervals_cover_the_truth(count, skill, luck):
    generator, truth = np.random.default_rng(0), luck / 2 + (1 - luck) * skill
    intervals = [share(deals(generator, count, skill, luck)) for _ in range(1500)]
    most = 0.965 if count == 1000 else 0.995  # Few deals err on the safe side.
    assert 0.935 < np.mean([it.low <= truth <= it.high for it in intervals]) < most


def test_single_matches_give_the_wilson_interval():
    expected = stats.binomtest(7, 20).proportion_ci(method="wilson")
    assert share(np.arange(20) < 7)[1:] == pytest.approx(tuple(expected))


def test_margin_intervals_cover_the_truth():
    generator = np.random.default_rng(0)
    rounds = generator.integers(5, 20, (1500, 60))
    intervals = [ratio(generator.normal(30 * it, 170 * np.sqrt(it)), it) for it in rounds]
    assert 0.935 < np.mean([it.low <= 30 <= it.high for it in intervals]) < 0.965


@pytest.mark.slow
def test_rating_intervals_cover_the_truth(monkeypatch):
    monkeypatch.setattr(ratings_module, "RESAMPLES", 120)
    generator, elo, covered = np.random.default_rng(0), np.array([0, 100, -150]), []
    chances = 1 / (1 + 10 ** ((elo - elo[:, None]) / 400))
    for seed in range(100):
        upper = np.triu(generator.binomial(2, chances, (100, 3, 3)), 1)
        wins = upper + np.tril(2 - upper.transpose(0, 2, 1), -1)
        rated = ratings(wins, anchor=0, seed=seed)
        covered += [rated[i].low <= elo[i] <= rated[i].high for i in (1, 2)]
    assert 0.89 < np.mean(covered) < 0.99


def test_a_clean_sweep_is_finite_and_has_width():
    assert 0.9 < share(np.ones(50)).low < 0.99
    winner, loser = ratings(np.tile([[0, 2], [0, 0]], (50, 1, 1)), anchor=1, seed=0)
    assert 300 < winner.low < winner.value < winner.high < 4000
    assert loser == (0, 0, 0)


def test_three_wins_in_four_are_191_elo():
    wins = np.tile([[0, 0.75], [0.25, 0]], (10_000, 1, 1))
    assert ratings(wins, 1, 0)[0].value == pytest.approx(400 * np.log10(3), abs=0.1)
