"""The kernels against the plain references, move by move."""

import random
from collections import Counter

import numpy as np
import pytest
from helpers import SEEDS, TABLES
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import duizenden, eenendertigen

from kaartspel.agents import load_agent
from kaartspel.envs import new_game


def both(name, rules, generator, arrange):
    rules = new_game(name, **rules).settings.model_dump()
    pack = duizenden.pack(rules["packs"]) if name == "duizenden" else eenendertigen.PACK
    decks = [arrange(generator.sample(pack, len(pack))) for _ in range(rules.get("max_rounds", 80))]
    game = new_game(name, seed=generator.getrandbits(32), decks=decks, **rules)
    if name == "eenendertigen":
        return game, eenendertigen.Eenendertigen(decks, **rules)

    def reshuffle(cards):
        """Only the order is taken from the game; which cards they are is checked."""
        state = game._states[0]
        deck = game.spec.pack.listed(state["deck"][state["deck_top"] : state["deck_end"]])
        assert sorted(deck) == sorted(cards)
        return deck

    return game, duizenden.Duizenden(decks, reshuffle, **rules)


def assert_told_alike(game, plain, seat):
    """All of the view, the observation and the history, so that nothing more can be told."""
    shared = {"game": game.name, "settings": game.settings.model_dump(), "seat": seat}
    shared |= {"round": plain.round, "to_move": plain.to_move, "scores": plain.scores}
    shared |= {"is_over": False, "winners": [], "last_round": game.last_round}
    assert game.view(seat) == shared | plain.view(seat)
    told, expected = game.spec.layout.named(game.observation(seat)), plain.observation(seat)
    assert set(told.dtype.names) == set(expected)
    for part, values in expected.items():
        wanted, own = np.ravel(values).tolist(), told[part].ravel().tolist()
        assert own == wanted + [0] * (len(own) - len(wanted)), part
    kinds, names = game.spec.loops.kinds, game.spec.pack.names
    assert [
        (mover, kinds[kind], [names[card] for card in cards if card >= 0])
        for mover, kind, *cards in game.history(seat, 5).tolist()
        if kind >= 0
    ] == [((mover - seat) % game.players, *rest) for mover, *rest in plain.history[:5]]


def agree(name, rules, seed, greedy, arrange=list):
    """Play a match on both, and give the rare rules that it reached."""
    generator, agent = random.Random(seed), load_agent("greedy", name)
    game, plain = both(name, rules, generator, arrange)
    while not game.is_over:
        legal = plain.legal_moves()
        assert sorted(game.legal_moves()) == sorted(legal)
        assert_told_alike(game, plain, generator.randrange(game.players))
        move = generator.choice(sorted(legal))
        if generator.random() < greedy:
            move = agent.choose(game)
            assert move == min(legal, key=lambda it: (plain.greedy_rank(it), game.action(it)))
        game.play(move)
        plain.play(move)
        assert (game.to_move, game.round) == (plain.to_move, plain.round)
        assert (game.scores, game.winners) == (plain.scores, plain.winners)
    return plain.seen


@pytest.mark.slow
@settings(max_examples=100)
@given(TABLES, SEEDS, st.sampled_from([0, 0.7, 1]))
def test_any_settings(table, seed, greedy):
    agree(*table, seed, greedy)


@pytest.mark.slow
def test_duizenden_reaches_its_rare_rules():
    seen = Counter()
    for seed in range(28):
        rules = {"players": 2 + seed % 2, "packs": 1 + (seed % 4 == 0), "reshuffles": seed % 3}
        seen += agree("duizenden", rules | {"max_rounds": 6}, seed, greedy=0.9)
    short_deck = {"players": 3, "packs": 1, "reshuffles": 0, "max_rounds": 10}
    for seed in range(4):
        seen += agree("duizenden", short_deck, seed, 1, lambda deck: sorted(deck, key="QS".__eq__))
    rare = "lone queen, last pair, one-card take, spent deck, reshuffle, swap, queen discarded"
    assert set(seen) == {*rare.split(", "), "went out"}


@pytest.mark.slow
def test_eenendertigen_reaches_its_rare_rules():
    def low_cards_last(deck):
        return sorted(deck, key=lambda card: card[0] in "789")

    seen = Counter()
    for seed in range(280):
        rules = {"players": 2 + seed % 7, "lives": 1, "max_laps": 1 + seed % 3}
        rules |= {"vuile_was": "always", "swap_all": seed % 5 == 0}
        rules |= {"after_31": ["show", "last_turn", "all_lose", "show"][seed // 2 % 4]}
        rules |= {"last_chance": seed % 9 == 0, "open_pot": seed % 11 == 0}
        seen += agree("eenendertigen", rules, seed, 0.8, low_cards_last if seed % 2 else list)
    rare = "repeated vuile was, vuile was with no cards left, everyone out, lap limit, verbied"
    assert set(seen) == {*rare.split(", "), "pass", "several op de bok"}
