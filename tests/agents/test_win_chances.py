"""The estimate of who wins a match, against matches that are played out."""

import itertools

import numpy as np
import pytest

from kaartspel.agents import load_agent
from kaartspel.agents.games import knowledge_of
from kaartspel.envs import Batch
from kaartspel.envs.seats.players import Player


def estimated(batch):
    chances = np.empty(batch.payoffs.shape)
    known = knowledge_of(batch.spec.name)
    estimate = known.search.win_chances or known.oracle.win_chances
    estimate(batch.states, np.arange(len(batch)), chances)
    return chances


def with_lives(lives, matches=1, **rules):
    """The last seat deals."""
    batch = Batch("eenendertigen", np.arange(matches), players=len(lives), lives=20, **rules)
    batch.states["lives"][:, : len(lives)] = lives
    return batch


def won(batch, agent):
    player = Player(load_agent(agent, batch.spec.name))
    while len(rows := np.flatnonzero(~batch.is_over)):
        batch.step(player.act(batch, rows), rows, skip_forced=True)
    return batch.payoffs.mean(axis=0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lives", "matches"),
    [
        ([1, 1], 6000),
        ([1, 2], 4000),
        ([17, 10], 600),
        ([2, 1, 1], 3000),
        ([9, 14, 7], 600),
        ([1, 2, 1, 5, 1, 2, 3, 1], 800),
    ],
)
def test_the_chance_from_lives_is_right_to_three_points(lives, matches):
    batch = with_lives(lives, matches)
    assert estimated(batch)[0] == pytest.approx(won(batch, "expert"), abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("lives", "rules"),
    [
        ([3, 1], {"wrong_pass": True}),
        ([2, 1, 1], {"last_chance": True}),
        ([1, 1, 2, 1, 1, 1], {"after_31": "all_lose"}),
    ],
)
def test_the_chance_follows_the_house_rules(lives, rules):
    """The plain formula is 5 to 12 points off in these."""
    batch = with_lives(lives, 3000, **rules)
    assert estimated(batch)[0] == pytest.approx(won(batch, "expert"), abs=0.03)


@pytest.mark.slow
def test_the_chance_lies_between_two_styles_of_passing():
    """One wrong pass decides this match, and the champion risks it more often than `expert`."""
    batches = {it: with_lives([2, 1], 3000, wrong_pass=True) for it in ("champion", "expert")}
    estimate = estimated(batches["expert"])[0, 0]
    champion, expert = (won(batch, agent)[0] for agent, batch in batches.items())
    assert estimate == pytest.approx((champion + expert) / 2, abs=0.02)


def test_a_last_chance_that_is_used_up_counts_no_more():
    batch = with_lives([2, 0, 1, 1], last_chance=True)
    batch.states["spared"] = 0b10
    assert estimated(batch) == pytest.approx(estimated(with_lives([2, 0, 1, 1])))


@pytest.mark.parametrize("players", [2, 8])
def test_moving_first_helps_when_the_highest_hand_wins(players):
    batch = with_lives([20] * players, 3000, scoring="highest")
    assert estimated(batch)[0] == pytest.approx(won(batch, "expert"), abs=0.03)


def test_a_life_more_never_lowers_the_chance_and_whoever_is_out_has_none():
    tables = np.array(list(itertools.product(range(21), range(1, 21), range(1, 21))))
    batch = with_lives([1, 1, 1], len(tables))
    batch.states["lives"][:, :3] = tables
    chances = estimated(batch)
    assert chances.sum(axis=1) == pytest.approx(1)
    first = chances[:, 0].reshape(21, -1)
    assert not first[0].any()
    assert (np.diff(first, axis=0) > 0).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("totals", "rules"),
    [
        ([150, 0], {"target": 200}),
        ([1200, 950], {"target": 1600}),
        ([5000, 4800, 4800, 4750], {"target": 10_000, "max_rounds": 3}),
    ],
)
def test_the_chance_from_totals_holds_at_other_targets(totals, rules):
    """600 matches leave a standard error of 2 points."""
    batch = Batch("duizenden", np.arange(600), players=len(totals), **rules)
    batch.states["totals"][:, : len(totals)] = totals
    assert estimated(batch)[0] == pytest.approx(won(batch, "champion"), abs=0.05)


def test_a_finished_match_has_its_payoffs(name):
    batch = Batch(name, np.arange(20), players=3)
    won(batch, "greedy")
    assert estimated(batch) == pytest.approx(batch.payoffs)
