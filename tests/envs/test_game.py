import json
import pickle
from collections import Counter

import numpy as np
import pytest
from helpers import SEEDS, SHORT, TABLES, played_out, positions
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import duizenden, eenendertigen

from kaartspel.envs import IllegalMove, KaartspelError, new_game

DECK = "3H 4H 5H 6H 7H 8H 9H TH JH KC KD KS * 2C 4C 6C 8C TC QC 3D 5D 7D 9D JD KD 2S 2D QS"


def all_cards(game):
    state, view = game._states[0], game.view(0)
    cards = [card for hand in game.hands() for card in hand]
    cards += game.spec.pack.listed(state["deck"][state["deck_top"] : state["deck_end"]])
    if game.name == "eenendertigen":
        return Counter(cards + view["aside"] + game.spec.pack.listed(state["pot"]))
    melded = [duizenden.physical(card) for melds in view["melds"] for m in melds for card in m]
    return Counter(cards + view["pile"] + melded)


@pytest.mark.slow
@given(TABLES, SEEDS)
def test_no_card_is_lost_or_made(table, seed):
    name, rules = table
    pack = Counter(duizenden.pack(rules["packs"]) if "packs" in rules else eenendertigen.PACK)
    game = new_game(name, seed, **rules)
    for _ in positions(game, seed):
        assert all_cards(game) == pack
        assert len(game.moves) % 7 or all_cards(game.redeal(0, seed)) == pack
    assert (game.to_move, game.legal_moves()) == (None, [])
    assert sum(game.payoffs) == pytest.approx(1)
    assert json.loads(json.dumps(game.view(0))) == game.view(0)


def test_a_move_outside_the_mask_is_refused_and_changes_nothing(name):
    game, generator = new_game(name, 0, players=3, **SHORT[name]), np.random.default_rng(0)
    for _ in positions(game, 0):
        before = pickle.dumps(game)
        with pytest.raises(IllegalMove):
            game.play(game.move(generator.choice(np.flatnonzero(~game.action_mask()))))
        assert pickle.dumps(game) == before


CARD_LIKE = st.sampled_from(
    ["3H", "4h", "5♥", "*5H", "*", "10h", "7C", "AS", "low", "all"]
) | st.text("*AT27HS10♥ ", max_size=4)


@pytest.mark.slow
@settings(max_examples=300)
@given(st.sampled_from(["meld", "add", "swap", "discard", "pass"]), st.lists(CARD_LIKE, max_size=4))
def test_any_text_is_a_legal_move_or_is_refused(verb, rest):
    for game, first in (
        (new_game("duizenden", 0, [DECK]), "draw"),
        (new_game("eenendertigen", 0), "keep"),
    ):
        game.play(first)
        legal = game.legal_moves()
        try:
            game.play(" ".join([verb, *rest]))
        except IllegalMove:
            assert game.moves == [first]
        else:
            assert game.moves[1] in legal
            assert len(game.moves[1].split()) == len(" ".join([verb, *rest]).split())


@pytest.mark.parametrize(
    ("top", "moves", "rule"),
    [
        ("2S", [], "top_unusable"),
        ("2H", [], None),
        ("QD", [], "first_turn_joker"),
        ("2S", ["draw", "meld KC KD KS", "discard *", "draw", "discard KH"], "needs_new_meld"),
    ],
)
def test_a_refused_pile_names_the_rule_in_the_way(top, moves, rule):
    game = new_game("duizenden", 0, [f"{' '.join(DECK.split()[:26])} {top} 2D KH"])
    for move in moves:
        game.play(move)
    try:
        game.play("take")
    except IllegalMove as error:
        assert error.rule == rule
    else:
        assert rule is None


@pytest.mark.parametrize(
    "typed", ["MELD 9h 10h jh", "  meld  JH\t9♥ T♥️\r\n", "\ufeffMeld th JH 9♡"]
)
def test_moves_as_people_type_them(typed):
    game = new_game("duizenden", decks=[DECK])
    game.play("Draw")
    game.play(typed)
    assert game.moves == ["draw", "meld 9H TH JH"]


@pytest.mark.parametrize(
    ("moves", "reason"),
    [
        (["discard 3H"], "starts with draw"),
        (["take"], "only if you can lay its top card"),
        (["draw", "draw"], "once a turn"),
        (["draw", "discard QS"], "queen of spades"),
        (["draw", "discard 2C"], "cards that you hold"),
        (["draw", "meld KC KD *KH"], "joker in your first turn"),
        (["draw", "meld 3H 4H 5H 6H"], "a meld is three cards"),
        (["draw", "discard 1H"], "'1H' is not a card"),
        (["drwa"], "did you mean 'draw'"),
    ],
)
def test_a_refusal_names_the_rule(moves, reason):
    game = new_game("duizenden", decks=[DECK])
    for move in moves[:-1]:
        game.play(move)
    with pytest.raises(IllegalMove, match=reason):
        game.play(moves[-1])


def test_refusals_do_not_tell_the_blind_dealer_their_cards():
    game = new_game("eenendertigen", decks=["QH KS 8S 7C 9D JH AC AD 7H"])
    for move in ("swap 7C AC", "swap 8C AC", "swap 7C KC"):
        with pytest.raises(IllegalMove, match=r"^the dealer first plays keep or switch$"):
            game.play(move)


@pytest.mark.parametrize(
    ("game", "keywords", "reason"),
    [
        ("duizendn", {}, "did you mean 'duizenden'"),
        ("duizenden", {"player": 3}, "did you mean 'players'"),
        ("duizenden", {"players": 7}, "players = 7.*less than or equal to 6"),
        ("duizenden", {"players": 4, "packs": 1}, "one pack serves at most 3"),
        ("duizenden", {"packs": True}, "should be a number"),
        ("duizenden", {"seed": -1}, "a seed is"),
        ("duizenden", {"seed": 10**5000}, "a seed is"),
        ("duizenden", {"decks": [["AH"] * 3]}, "AH 3 times"),
        ("duizenden", {"decks": [[]] * 201}, "at most 200"),
        ("eenendertigen", {"decks": [["2H"]]}, "'2H' is not a card"),
        ("eenendertigen", {"scoring": "lowest"}, "'lives' or 'highest'"),
    ],
)
def test_bad_set_ups_are_refused(game, keywords, reason):
    with pytest.raises(KaartspelError, match=reason):
        new_game(game, **keywords)


def test_copies_and_pickles_are_independent_and_keep_the_rules(name):
    game = new_game(name, 5, players=3, **SHORT[name])
    twins = [game.copy(), pickle.loads(pickle.dumps(game))]
    played_out(game)
    for twin in twins:
        assert twin.moves == []
        assert played_out(twin).view(1) == game.view(1)


def test_a_rounds_cards_do_not_depend_on_earlier_play(name):
    games = [new_game(name, 9), new_game(name, 9)]
    for seed, game in enumerate(games):
        next(it for it in positions(game, seed) if it.round == 2)
    assert games[0].moves != games[1].moves
    assert games[0].hands() == games[1].hands()


def test_every_card_is_dealt_equally_often():
    firsts = Counter(
        card for seed in range(3200) for card in new_game("eenendertigen", seed).hands()[0]
    )
    # Chi-squared with 31 degrees of freedom passes 61 once in a thousand times.
    assert sum((firsts[card] - 300) ** 2 / 300 for card in eenendertigen.PACK) < 61


def test_an_observation_worked_out_by_hand():
    game = new_game("duizenden", decks=[DECK.replace("2D QS", "KH 4S")], players=2, target=1234)
    for move in ("take", "meld KC KD KH", "discard 3H"):
        game.play(move)
    parts, card = game.spec.layout.named(game.observation(1)), game.spec.pack.card
    assert parts["target"].tolist() == [12, 34]
    assert parts["hand_sizes"].tolist() == [13, 10, 0, 0, 0, 0]
    assert parts["table_points"][1].tolist() == [0, 30]
    assert parts["pile"][:2].tolist() == [card("3H") + 1, 0]
    assert np.argwhere(parts["ends"]).tolist() == [[1, card("KS")]]
    assert np.argwhere(parts["passed_on"] == 2).tolist() == [[1, card("3H")]]


def test_a_game_draws_itself_from_the_movers_seat():
    game = new_game("duizenden", decks=[DECK])
    assert "KC KD 3H" in str(game)
    assert "QC" not in str(game)
    assert game._repr_png_().startswith(b"\x89PNG")
