"""What lights up and is confirmed is what happens."""

import random
from collections import Counter

import pytest
from helpers import SEEDS, positions
from hosting import played, rival_jokers, second_turn
from hypothesis import given, settings

from kaartspel.envs import new_game
from kaartspel.play.games.laying import ways

HAND = "3H 4H 5H 6H 7H 8H 9H 3H 5H KC KD KH *"


def outcome(game, cards, kind):
    answer = ways(game, cards.split())
    found = [" ".join(way["cards"]) for way in answer["ways"] if way["kind"] == kind]
    return found or next(it["rule"] for it in answer["blocked"] if it["kind"] == kind)


@pytest.mark.parametrize(
    ("laid", "cards", "kind", "expected"),
    [
        ("", "7H 3H 5H 4H 6H", "meld", ["3H 4H 5H 6H 7H"]),
        ("", "3H * 5H 6H", "meld", ["3H *4H 5H 6H"]),
        ("", "4H 5H *", "meld", ["*3H 4H 5H", "4H 5H *6H"]),
        ("", "KC KD KH *", "meld", ["KC KD KH *KS"]),
        ("", "3H 4H 6H", "meld", "not_a_meld"),
        ("", "AS 2S 3S", "meld", "not_held"),
        ("meld 5H 6H 7H", "4H 8H 9H", "add", ["4H 5H 6H 7H 8H 9H"]),
        ("meld 5H 6H 7H", "* 9H", "add", ["5H 6H 7H *8H 9H"]),
        ("meld 5H 6H 7H", "9H", "add", "no_fit"),
        ("meld 3H 4H 5H", "3H * 5H 6H 7H", "meld", ["3H *4H 5H 6H 7H"]),
    ],
)
def test_picked_cards_become_moves(laid, cards, kind, expected):
    assert outcome(second_turn(HAND, moves=f"draw, {laid}"), cards, kind) == expected


def test_a_ruling_that_decides_is_named():
    game = second_turn(HAND, moves="draw, meld 3H 4H 5H, meld 3H *4H 5H")
    answer = ways(game, ["6H"])
    assert [way["meld"] for way in answer["ways"] if way["kind"] == "add"] == [0]
    assert {"kind": "add", "seat": 0, "meld": 1, "rule": "older_meld"} in answer["blocked"]

    answer = ways(rival_jokers(), ["6S"])
    assert [way["seat"] for way in answer["ways"] if way["kind"] == "swap"] == [1]
    assert {"kind": "swap", "seat": 2, "meld": 0, "rule": "first_joker"} in answer["blocked"]


def test_a_run_that_an_older_meld_cuts_short_says_what_can_be_laid():
    game = second_turn("4H 5H 6H 7H 8H 5H 6H 7H KC KD 2C 9S JD", moves="draw, meld 5H 6H 7H")
    blocked = ways(game, ["4H", "5H", "6H", "7H", "8H"])["blocked"][0]
    here, older = blocked["instead"]["values"]
    assert (len(here), sorted(here + older)) == (4, ["4H", "5H", "6H", "7H", "8H"])
    for cards, kind in (here, "meld"), (older, "add"):
        way = next(it for it in ways(game, cards)["ways"] if it["kind"] == kind)
        played(game, ", ".join(way["moves"]))
    assert sorted(map(len, game.view(0)["melds"][0])) == [4, 4]


def test_some_of_the_picked_cards_are_never_laid_for_all():
    whole = second_turn("3H 4H 5H * * 3S 4S 5S 6S 7S 8S 9S TS", moves="draw, meld 3S 4S 5S")
    played(whole, ", ".join(f"add {rank}S high" for rank in "6789TJ"))
    assert outcome(whole, "3H 4H 5H * *", "meld") == "keep_one"
    fives = second_turn("5C 5D 5H 5S 5S 3S 4S * 6S 7S 8S 9S TS", moves="draw, meld 3S 4S *5S")
    played(fives, ", ".join(f"add {rank}S high" for rank in "6789TJ"))
    assert outcome(fives, "5C 5D 5H 5S", "meld") == "pair_on_the_way"


def picks(game, generator):
    """The cards of a few legal moves, alone and with those that could follow them."""
    for move in generator.sample(game.legal_moves(), min(3, len(game.legal_moves()))):
        trial, cards = game.copy(), []
        while move.split()[0] not in ("draw", "take"):
            cards += ["*" if it[0] == "*" else it for it in move.split()[1:] if it == it.upper()]
            yield list(cards)
            ended = trial.play(move)
            adds = [it for it in trial.legal_moves() if it.startswith("add")]
            if ended or not adds or move.startswith(("swap", "discard")):
                break
            move = generator.choice(adds)


@pytest.mark.slow
@settings(max_examples=6)
@given(SEEDS)
def test_a_way_puts_the_picked_cards_where_it_says(seed):
    generator, checked = random.Random(seed), 0
    for game in positions(new_game("duizenden", seed, players=3, max_rounds=1), seed):
        seat, before = game.to_move, game.view(game.to_move)
        held = Counter(before["hand"] + before["pile"] * (before["phase"] == "claim"))
        for number, cards in enumerate(picks(game, generator)):
            found = ways(game, cards)["ways"]
            assert found or number, "every legal move can be made by picking its cards"
            for way in found:
                trial = game.copy()
                *early, result = [trial.play(move) for move in way["moves"]]
                after, expected = result or trial.view(seat), [list(it) for it in before["melds"]]
                if way["kind"] != "discard":
                    expected[way["seat"]][way["meld"] : way["meld"] + 1] = [way["cards"]]
                hand = result["hands"][seat] if result else after["hand"]
                assert not any(early)
                assert after["melds"] == expected
                assert Counter(hand) == held - Counter(cards) + Counter(
                    "*" * (way["kind"] == "swap")
                )
                assert way["ending"] == (result and result["ending"])
                checked += 1
    assert checked > 20
