import numpy as np
import pytest
from helpers import SEEDS, TABLES
from hypothesis import given

from kaartspel.agents import load_agent
from kaartspel.envs import Batch, KaartspelError, ListAgent, new_game
from kaartspel.envs.seats.agent import RandomAgent, legal_actions
from kaartspel.envs.seats.players import Player


@pytest.mark.slow
@given(TABLES, SEEDS)
def test_a_game_in_a_batch_is_the_game_on_its_own(table, seed):
    name, rules = table
    batch, game = Batch(name, [1, seed, 2], **rules), new_game(name, seed, **rules)
    agent = load_agent("random", name, seed)
    while not game.is_over:
        assert (batch.observe([1])[0][0] == game.observation(game.to_move)).all()
        rows = np.flatnonzero(~batch.is_over)
        actions = agent.act(*batch.observe(rows))
        game.play(game.move(actions[rows == 1][0]))
        assert batch.step(actions, rows).all()
    assert batch.payoffs[1].tolist() == pytest.approx(game.payoffs)


def test_threads_change_nothing(name):
    batches = [Batch(name, np.arange(1500), threads) for threads in (1, 2, 5)]
    for batch in batches:
        agent = load_agent("random", name, 0)
        for _ in range(100):
            batch.step(agent.act(*batch.observe()))
            batch.reset(np.flatnonzero(batch.is_over) + 9999, np.flatnonzero(batch.is_over))
    assert (batches[0].raw == batches[1].raw).all()
    assert (batches[0].raw == batches[2].raw).all()


def test_illegal_actions_change_nothing(name):
    batch = Batch(name, np.arange(4))
    before = batch.raw.copy()
    assert batch.step([-1, 10**9, 5, 0]).tolist() == [False, False, False, True]
    assert (batch.raw != before).any(axis=1).tolist() == [False, False, False, True]


def test_skipping_forced_moves_stops_only_at_choices(name):
    batch, agent = Batch(name, np.arange(50)), load_agent("greedy", name)
    while len(rows := np.flatnonzero(~batch.is_over)):
        batch.step(agent.act(*batch.observe(rows)), rows, skip_forced=True)
        assert (batch.observe()[1].sum(axis=1) != 1).all()


@pytest.mark.parametrize(
    "misuse",
    [
        lambda batch: batch.step([0]),
        lambda batch: batch.step([0.0, 0.0]),
        lambda batch: batch.step([0], [2]),
        lambda batch: batch.observe([-1]),
        lambda batch: batch.observe(seats=[0, 2]),
        lambda batch: batch.observe(out=batch.observe([0])),
        lambda batch: batch.reset([-1, 0]),
        lambda batch: batch.reset([5, 5], [0, 0]),
        lambda batch: batch.step([0, 0, 0], [1, 0, 1]),
        lambda batch: Batch("duizenden", []),
    ],
)
def test_what_the_kernels_trust_is_checked(misuse):
    with pytest.raises(KaartspelError):
        misuse(Batch("duizenden", [0, 1]))


def test_a_game_takes_under_16_kb(name):
    batch = Batch(name, [0])
    assert batch.states.nbytes + sum(array.nbytes for array in batch.observe()) < 16_000


@pytest.mark.parametrize(("rows", "width", "density"), [(1, 3, 0.5), (7, 1219, 0.9), (50, 14, 0.1)])
def test_legal_actions_lists_each_mask(rows, width, density):
    masks = np.random.default_rng(0).random((rows, width)) < density
    masks[:, -1] = True
    actions, starts = legal_actions(masks)
    assert actions.tolist() == np.nonzero(masks)[1].tolist()
    assert np.diff(starts).tolist() == masks.sum(axis=1).tolist()


def test_lists_hold_what_the_masks_do(name):
    batch, generator = Batch(name, np.arange(64)), np.random.default_rng(0)
    for _ in range(60):
        rows = generator.permutation(np.flatnonzero(~batch.is_over))
        (seen, masks), (observations, actions, starts) = (
            batch.observe(rows),
            batch.observe_lists(rows),
        )
        assert (observations == seen).all()
        assert actions.tolist() == masks.nonzero()[1].tolist()
        assert np.diff(starts).tolist() == masks.sum(axis=1).tolist()
        batch.step(actions[generator.integers(starts[:-1], starts[1:])], rows)
    batch.states["is_over"][5] = True
    with pytest.raises(KaartspelError, match="is over"):
        batch.observe_lists()


def test_an_agent_that_takes_lists_plays_wherever_one_with_masks_does(name):
    class Last(ListAgent):
        def pick(self, observations, actions, starts):
            return actions[starts[1:] - 1]

    batch, game = Batch(name, np.arange(8)), new_game(name, 0)
    for _ in range(4):
        observations, masks = batch.observe()
        expected = [np.flatnonzero(mask)[-1] for mask in masks]
        assert Last().act(observations, masks).tolist() == expected
        assert Player(Last()).act(batch, np.arange(8)).tolist() == expected
        batch.step(expected)
    assert Last().choose(game) == game.legal_moves()[-1]
    with pytest.raises(KaartspelError, match="not rows of any game"):
        Last().act(observations[:, :5], masks)


@pytest.mark.parametrize("width", [3, 14, 16, 40])
def test_a_random_agent_picks_each_legal_action_equally_often(width):
    legal = sorted({0, 2, width // 2, width - 1})
    masks = np.tile(np.isin(np.arange(width), legal), (4000, 1))
    shares = np.bincount(RandomAgent(0).act(None, masks), minlength=width) / len(masks)
    assert shares == pytest.approx(masks[0] / len(legal), abs=0.03)
    assert not shares[~masks[0]].any()
