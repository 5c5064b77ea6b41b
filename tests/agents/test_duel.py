"""Eenendertigen's open-hand features, against a plain search by the rules."""

import functools
import itertools

import numba
import numpy as np
import pytest
from reference import eenendertigen as reference

from kaartspel.agents import load_agent
from kaartspel.agents.eenendertigen import belief
from kaartspel.agents.eenendertigen.features import FEATURES
from kaartspel.agents.named_features import as_records
from kaartspel.envs import Batch, new_game


@functools.cache
def worth(hand):
    return reference.worth([*hand])


def swaps(hand, pot):
    return [(hand ^ {a, b}, pot ^ {a, b}) for a, b in itertools.product(hand, pot)]


def shown(hand, other):
    return np.sign(worth(hand) - worth(other))


@functools.cache
def passed(hand, pot, other):
    return min(shown(hand, it) for it, _ in [(other, pot), *swaps(other, pot)])


@functools.cache
def swapped(hand, pot, other, turns, ends=False, least=0):
    """1, 0 or -1 for who just swapped to `hand`. After `turns` the round `ends`, or counts as 0."""
    if max(worth(hand), worth(other)) >= 31 or (ends and not turns):
        return shown(hand, other)
    if not turns:
        return 0
    replies = [swapped(*it, hand, turns - 1, ends, least) for it in swaps(other, pot)]
    return -max(replies + [passed(other, pot, hand)] * (worth(other) >= least))


def greedy(hand, pot, other, turns):
    if max(worth(hand), worth(other)) >= 31:
        return shown(hand, other)
    best = max(worth(it) for it, _ in swaps(other, pot))
    return -max(swapped(*it, hand, turns) for it in swaps(other, pot) if worth(it[0]) == best)


@numba.njit
def guesses(observations):
    scratch = np.empty(1, belief.SCRATCH)
    belief.guess(observations[0], 1, belief.unseen_cards(observations[0]), scratch[0])
    return scratch[0].guesses.copy()


def after_swaps(seed, count, **rules):
    game, generator = new_game("eenendertigen", seed, **rules), np.random.default_rng(seed)
    game.play("keep")
    while game.moves_in_round <= count or len(game.legal_moves()) < 10:
        game.play(game.legal_moves()[-1 - generator.integers(min(len(game.legal_moves()), 9))])
    return game


def cases(game):
    """For each swap: its features, and the cards after it with each hand that is guessed."""
    view, observation = game.view(game.to_move), game.observation(game.to_move)[None]
    moves = as_records(FEATURES.encode(observation, game.action_mask()[None]).moves, FEATURES.move)
    others = [
        frozenset(reference.PACK[card] for card in it)
        for it in guesses(FEATURES.spec.layout.named(observation))
    ]
    for features, move in zip(moves[1:], game.legal_moves()[1:], strict=True):
        hand, pot = (frozenset(view[it]) ^ {*move.split()[1:]} for it in ("hand", "pot"))
        yield features, [(hand, pot, other) for other in others]


def twice_the_share(result, search, positions, *arguments):
    return 2 * np.mean([search(*it, *arguments) == result for it in positions])


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_short_lines_over_the_guessed_hands(seed):
    for m, positions in cases(after_swaps(seed, 1 + seed)):
        assert m["read_ahead_reply"] == np.mean([passed(*it) for it in positions])
        assert m["greedy_wins_2"] == twice_the_share(1, greedy, positions, 1)
        for turns, name, result in (1, "loses_1", -1), (2, "wins_2", 1), (3, "loses_3", -1):
            assert m[name] == twice_the_share(result, swapped, positions, turns)
            assert m[f"shy_{name}"] == twice_the_share(result, swapped, positions, turns, False, 25)


@pytest.mark.parametrize(("seed", "max_laps"), [(0, 100), (1, 100), (2, 14), (3, 15), (4, 13)])
def test_long_lines_and_the_lap_limit(seed, max_laps):
    game = after_swaps(seed, 24 + seed % 2, max_laps=max_laps)
    left = 2 * max_laps - game.moves_in_round
    for m, positions in cases(game):
        horizon = (left, True) if left <= 8 else (8, False)
        assert m["open_wins"] == twice_the_share(1, swapped, positions, *horizon)
        assert m["open_loses"] == twice_the_share(-1, swapped, positions, *horizon)


def test_the_champion_plays_repeated_positions_as_it_plays_them_alone():
    agent, batch = (
        load_agent("champion", "eenendertigen"),
        Batch("eenendertigen", np.arange(40) % 7),
    )
    for _ in range(6):
        observations, masks = batch.observe()
        actions = agent.act(observations, masks)
        assert actions.tolist() == [
            agent.act(observation[None], mask[None])[0]
            for observation, mask in zip(observations, masks, strict=True)
        ]
        batch.step(actions)
