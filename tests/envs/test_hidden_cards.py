"""Redealing what a seat has not seen must change nothing that the seat is told."""

import pickle

import numpy as np
import pytest
from helpers import SEEDS, TABLES, played_out, positions
from hypothesis import given
from reference.eenendertigen import worth

from kaartspel.envs import aec_env, new_game


def test_the_pettingzoo_environment_leaks_nothing(name):
    env = aec_env(name, players=3, render_mode="ansi")
    env.reset(seed=3)
    batch = env.unwrapped.batch
    game = new_game(name, int(batch.states["seed"][0]), players=3)
    for number in range(8):
        truth = batch.raw.copy()
        before = pickle.dumps((env.last(), env.render()))
        batch.raw[:] = game.redeal(game.to_move, number)._states.view(np.uint8)
        assert pickle.dumps((env.last(), env.render())) == before
        batch.raw[:] = truth
        move = game.legal_moves()[-1]
        env.step(game.action(move))
        game.play(move)


def test_a_redeal_does_not_depend_on_the_true_cards(name):
    game = new_game(name, 4, players=3)
    for number, _ in zip(range(9), positions(game, 0), strict=False):
        other = game.redeal(0, number + 100)
        assert other.hands() != game.hands()
        assert other.redeal(0, 1).hands() == game.redeal(0, 1).hands()


def test_later_deals_are_redealt_too():
    game = new_game("eenendertigen", 1, decks=[[], "AC AD AH AS KS QS"])
    second_hands = []
    for twin in (game.copy(), game.redeal(0, 1), game.redeal(0, 2)):
        next(it for it in positions(twin, 0) if it.round == 2)
        second_hands.append(str(twin.hands()))
    assert len(set(second_hands)) == 3


@pytest.mark.slow
@given(TABLES, SEEDS)
def test_a_redealt_game_can_be_played_out(table, seed):
    game = new_game(table[0], seed, **table[1])
    for number, _ in enumerate(positions(game, seed)):
        twin = game.redeal((game.to_move + 1) % game.players, number)
        assert twin.legal_moves()
        if number == 3:
            assert played_out(twin).winners


def test_a_redeal_keeps_the_31_that_is_about_to_be_called():
    game = new_game("eenendertigen", decks=["7H KS TS JC TD JH AS 8D QD"])
    game.play("keep")
    game.play("swap 7H AS")
    hands = {tuple(game.redeal(1, seed).hands()[0]) for seed in range(30)}
    assert len(hands) > 1
    assert all("AS" in hand and worth(hand) >= 31 for hand in hands)


def test_a_redeal_keeps_reshuffled_cards_in_the_deck():
    game = new_game("duizenden", 2, players=3, packs=1)
    while game.view(0)["reshuffles_left"] == 3:
        game.play("draw")
        pile = game.view(0)["pile"]
        game.play(game.legal_moves()[-1])
    for seed in range(10):
        twin = game.redeal(0, seed)
        assert twin.hands() != game.hands()
        assert not (set(pile) - {"*"}) & {card for hand in twin.hands() for card in hand}
