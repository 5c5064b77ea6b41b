"""Positions as text: the round trip, what people type, and what can be done with the game."""

import itertools
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import SEEDS, TABLES, played_out, positions
from hypothesis import given, settings
from hypothesis import strategies as st

from kaartspel.agents import analyse, load_agent
from kaartspel.agents.loading import shipped_agents
from kaartspel.arena.records import Record, read_record
from kaartspel.envs import Batch, Game, KaartspelError, new_game

PLAIN = "hand AH KH 7C; pot QH 8S 9D"
HAND = "hand 5H 6H 9C 9D KD KS 2S 3S 7D JC * QS AC"


def small(text, seed=0, **rules):
    return Game.from_position("eenendertigen", text, seed, **rules)


def large(text, seed=0):
    return Game.from_position("duizenden", text, seed)


def assert_alike(game, other, seat):
    assert (other.observation(seat) == game.observation(seat)).all()
    assert (other.action_mask(seat) == game.action_mask(seat)).all()
    assert other.view(seat) == game.view(seat) | {"last_round": None}


@pytest.mark.slow
@settings(max_examples=40)
@given(TABLES, SEEDS, st.sampled_from([0.5, 0.9]))
def test_a_position_keeps_all_that_the_seat_knows_and_no_more(table, seed, greedy):
    name, rules = table
    generator, stride = np.random.default_rng(seed), 19 if name == "duizenden" else 3
    played = positions(new_game(name, seed, **rules), seed, greedy)
    for game in itertools.islice(played, seed % stride, 12 * stride, stride):
        seat = game.to_move if generator.random() < 0.6 else int(generator.integers(game.players))
        text = game.position(seat)
        again = Game.from_position(name, text, seed)
        assert_alike(game, again, seat)
        assert text == again.position(seat) == game.redeal(seat, 0).position(seat)


@pytest.mark.slow
@settings(max_examples=30)
@given(TABLES, SEEDS)
def test_a_match_goes_on_from_a_position_with_worlds_for_every_seat(table, seed):
    name, rules = table
    played = positions(new_game(name, seed, **rules), seed, 0.8)
    *_, text = (it.position(seed % it.players) for it in itertools.islice(played, 1 + seed % 150))
    start = Game.from_position(name, text, seed)
    cards, first = Counter(start._state["deck"].tolist()), start.round
    for number, game in enumerate(itertools.islice(positions(start, seed, 0.8), 30)):
        if number % 5 == 0 and game.round == first:
            seat = number % game.players
            world = game.redeal(seat, number)
            assert_alike(game, world, seat)
            assert_alike(game, world.redeal(seat, 1), seat)
            assert game._state["reshuffled"] or Counter(world._state["deck"].tolist()) == cards


@pytest.mark.parametrize(
    "text",
    [
        "HAND ah kh 7c; POT qh 8s 9d;",
        "\ufeffhand: A♥\ufe0f, K♥, 7♣\r\npot: Q♡ 8♠ 9♦\r\n\r\n",
        "hand ah hh 7k pot vh 8s 9r",
        "“hand\xa0AH KH 7C; pot QH 8S 9D”",
        "Pot hartenvrouw, schoppen 8, ruiten-9; hand harten aas, hartenheer, klaver 7; levens 3 3",
    ],
)
def test_a_position_as_people_type_it(text):
    assert small(text).position(0) == small(PLAIN).position(0)


def test_what_is_left_out_is_assumed_and_said():
    game = small(PLAIN)
    assert game.view(0).items() >= {"hand": ["7C", "KH", "AH"], "pot": ["9D", "QH", "8S"]}.items()
    assert (game.to_move, game.scores, len(game.legal_moves())) == (0, [3, 3], 10)
    assumed = "players=2; lives 3 3; dealer 1; lap 1; passed none; holds none"
    assert "; ".join(game.origin.assumed) == assumed
    assert small(f"{PLAIN}; {assumed}").origin == game.origin._replace(assumed=())


def test_the_seed_deals_the_unknown_cards_and_the_whole_text_deals_them_again():
    for game in (small("hand AH KH 7C; holds AS", 5), large(f"{HAND}; deck 60", 5)):
        again = [Game.from_position(game.name, game.origin.text, seed) for seed in (5, 6)]
        assert game.hands() == again[0].hands() != again[1].hands()
        assert played_out(game).moves == played_out(again[0]).moves


def test_a_record_keeps_the_position_that_its_match_started_from():
    game = played_out(small(f"{PLAIN}; lives 1 2; wrong_pass", 3))
    record = Record.parse(Record.of(game, ["a", "b"]).line())
    assert (record.format, record.replay().last_round) == (2, game.last_round)


@pytest.mark.parametrize("match", [1, 2])
def test_a_stored_match_from_a_position_gets_the_same_unknown_cards(match):
    path = Path(__file__).parents[1] / "data" / "format-4" / "positions.jsonl"
    assert read_record(path, match).replay().last_round


def test_a_redeal_does_not_carry_the_hand_that_the_position_named():
    world = small(PLAIN).redeal(1, 0)
    assert "AH" not in world.hands()[0] or "KH" not in world.hands()[0]
    assert not re.search("KH", str(vars(world)))


def test_the_clauses_of_eenendertigen():
    game = small(f"{PLAIN}; lives 2 0 5 1; gepast 2; swapped 3 8S AS; wrong_pass; scoring=lives")
    view = game.view(0)
    assert (game.players, game.out, game.settings.wrong_pass) == (4, [1], True)
    assert (view["phase"], view["passer"], view["known"][3]) == ("last_lap", 2, ["AS"])
    assert game.play("swap 7C QH")["worths"][0] == 31
    assert small("pot closed").legal_moves() == ["keep", "switch"]
    assert small("hand AH KH QH; pot 7C 7D 8S").legal_moves() == ["verbied"]


def test_the_clauses_of_duizenden():
    text = "hand 8H KD KS 2S; melds 7h 5h joker, QC KC AC; meld 1 2C 2D *2S; pile 3C KH; cards 4"
    game = large(f"{text}; holds 9C; totals 120 -35")
    view = game.view(0)
    assert view["melds"] == [[["5H", "*6H", "7H"], ["QC", "KC", "AC"]], [["2C", "2D", "*2S"]]]
    assert (view["table_points"], view["hand_sizes"], game.scores) == ([75, 35], [4, 4], [120, -35])
    assert (view["deck_size"], game.legal_moves()) == (108 - 19, ["draw", "take"])
    game.play("draw")
    assert {"add 8H high", "swap 2S"} <= set(game.legal_moves())
    assert large(f"{HAND} 4D").view(0)["phase"] == "lay"


def test_hidden_hands_are_ones_that_the_rules_allow():
    def worths(text):
        worlds = Batch.from_game(small(text, after_31="last_turn"), 0, 300, 0)
        return worlds.spec.layout.named(worlds.observe(seats=np.ones(300, int))[0])["worth"] / 2

    assert set(worths(f"{PLAIN}; verbied 1")) == {31, 32}
    assert worths(f"{PLAIN}; passed 1; holds AS KS").max() == 30
    assert worths(f"{PLAIN}; holds AS KS; dealer 1; lap 1").max() == 31  # They have yet to move.
    hands = [large(f"{HAND}; cards 2; holds 4C", seed).hands()[1] for seed in range(60)]
    assert not any(a[0] == b[0] for a, b in hands)


def test_after_a_reshuffle_the_deck_holds_only_recycled_cards():
    game = large(f"{HAND}; pile 4D; deck 3; reshuffled 1; recycled 2H 3H 4H 8H")
    drawn = set()
    for seed in range(20):
        world = game.redeal(0, seed)
        world.play("draw")
        drawn.add(world.view(0)["drawn"])
    assert drawn and drawn <= {"2H", "3H", "4H", "8H"}


@pytest.mark.parametrize(
    ("read", "text", "reason"),
    [
        (small, "hand AH KH 7C 8C; pot QH 8S 9D", "a hand has three cards, not 4"),
        (small, "hand AH KH 7C; pot AH 8S 9D", "has AH 2 times, and the game has 1"),
        (small, f"{PLAIN}; holds QH", "has QH 2 times"),
        (small, "hand AH KH 2C", "hand: '2C' is not a card of this game"),
        (small, f"{PLAIN}; pased 1", "unknown clause 'pased'; did you mean 'passed'?"),
        (small, f"{PLAIN}; hand AS KS QS", "hand is given twice"),
        (small, f"{PLAIN}; players 3; lives 1 2", "a number for each of the 3 players"),
        (small, f"{PLAIN}; lives 3 0", "at least two players"),
        (small, f"{PLAIN}; lives 0 1 1", "seat 0 has no lives left"),
        (small, f"{PLAIN}; passed 9", "passed is a whole number from 0 to 7, not '9'"),
        (small, f"{PLAIN}; passed me", "it cannot be the turn of seat 0"),
        (small, f"{PLAIN}; passed; holds AS KS QS", "calls verbied at once"),
        (small, f"{PLAIN}; verbied", "only with after_31=last_turn"),
        (small, f"{PLAIN}; bok 1", "bok does not fit the rules"),
        (small, f"{PLAIN}; aside 7D 7S 8H", "a seven, an eight and a nine"),
        (small, f"{PLAIN}; max_laps=0", "setting max_laps = 0"),
        (small, "pot closed; holds AS", "holds 1 does not fit"),
        (small, "", "name your three cards"),
        (small, "hand " * 2000, "at most 5,000 characters"),
        (large, f"{HAND}; pile 5H 5H", "has 5H 3 times, and the game has 2"),
        (large, f"{HAND}; melds KH AH 2H", "KH AH 2H is no meld"),
        (large, f"{HAND}; melds 1 4C 4C 4D", "4C 4C 4D is no meld"),
        (large, "hand 8C 8H", "a last pair ends the round"),
        (large, f"{HAND}; pile 4D; phase claim; lap 1", "with a use for its top card"),
        (large, f"{HAND}; pile 4D QS", "only as its first card"),
        (large, f"{HAND}; totals 1000 0", "to 999, not '1000'"),
        (large, f"{HAND}; cards 100", "no cards for the deck"),
    ],
)
def test_an_impossible_position_is_refused(read, text, reason):
    with pytest.raises(KaartspelError, match=re.escape(reason)):
        read(text)


@settings(max_examples=150)
@given(st.booleans(), st.data())
def test_any_clauses_give_a_game_or_a_clear_error(is_small, data):
    read, base = (small, PLAIN) if is_small else (large, HAND)
    spec = read(base).spec
    keys = [*spec.positions.keywords, *spec.settings.model_fields, "seat", "turn", "lap", "round"]
    words = "0 1 2 3 9 -1 none closed lay claim , 7D 8H 9H AS *"
    values = st.lists(st.sampled_from(words.split()))
    clauses = data.draw(st.lists(st.tuples(st.sampled_from(keys), values), max_size=3))
    try:
        game = read("; ".join([base, *(" ".join([key, *it[:3]]) for key, it in clauses)]))
    except KaartspelError:
        return
    assert load_agent("expert", game.name).choose(game) in game.legal_moves()


@pytest.mark.slow
def test_every_agent_and_the_analysis_take_such_a_game():
    for game in small(f"{PLAIN}; swapped 1 8S AS"), large(f"{HAND}; drew AC; melds 1 2H 3H 4H"):
        for name in shipped_agents(game.name):
            assert load_agent(name, game.name).choose(game) in game.legal_moves()
        assert {it.move for it in analyse(game, effort=0.05)} == set(game.legal_moves())
    assert analyse(small(PLAIN), effort=0.05)[0].move == "swap 7C QH"


@pytest.mark.slow
def test_the_analysis_takes_a_player_who_passed_to_have_a_fair_hand():
    """A hand that was just dealt is worth about 16, and nobody passes on less than 20."""
    last_turn = analyse(small("hand AH 9H 7C; pot 7D 8S 9D; passed"), effort=0.1)[0]
    assert last_turn.facts["loses_life"] > 0.7
