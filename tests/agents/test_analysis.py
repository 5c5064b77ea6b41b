import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest
from helpers import TINY, as_arguments, positions
from reference.eenendertigen import PACK, worth
from typer.testing import CliRunner

from kaartspel.agents import Agent, Verdict, advice, analyse, load_agent
from kaartspel.agents.search.race import Race
from kaartspel.arena import Record
from kaartspel.cli.main import app
from kaartspel.envs import GAMES, Batch, IllegalMove, KaartspelError, new_game
from kaartspel.envs.seats.players import Player
from kaartspel.train.exploits import exploiting


def played(deck, *moves, **rules):
    game = new_game("eenendertigen", 0, [deck], **rules)
    for move in moves:
        game.play(move)
    return game


def test_chances_and_costs_where_they_can_be_worked_out():
    """Seat 1 has shown all its cards and passed, on 28; seat 0's last move decides the match."""
    laps = (
        "swap 7H 8D",
        "swap 9S KD",
        "swap 8D 7H",
        "swap 8C TD",
        "swap 7H 9S",
        "swap 9C 8D",
        "swap 9S 7H",
    )
    game = played("7H KS TS 9S 8C 9C 8D KD TD", "keep", *laps, "pass", scoring="highest")
    best, *others = analyse(game, effort=0.05)
    assert (best.move, best.chance, best.cost) == ("swap 7H 9S", 1, 0)
    assert all((it.chance, it.cost) == (0, 1) and 0.9 < it.low < 1 < it.high for it in others)


def test_a_31_is_worth_the_chance_that_nobody_beats_it():
    """Nothing is known of the dealer's hand, so each three of the 26 other cards is as likely."""
    game = played("7H KS TS JC TD JH AS 8D QD", "keep", scoring="highest")
    unseen = set(PACK) - {"7H", "KS", "TS", "AS", "8D", "QD"}
    worths = [worth(hand) for hand in itertools.combinations(unseen, 3)]
    exact = 1 - (worths.count(31) / 2 + worths.count(32)) / len(worths)
    best = analyse(game, include=["pass"])[0]
    assert (best.move, best.facts["ends_round"]) == ("swap 7H AS", 1)
    assert best.chance == pytest.approx(exact, abs=0.015)


@pytest.mark.slow
def test_every_table_size_gives_each_move_a_verdict_from_the_movers_knowledge(name):
    for players in range(2, GAMES[name].max_players + 1):
        game = next(
            itertools.islice(positions(new_game(name, 2, players=players), 0), players - 1, None)
        )
        verdicts = analyse(game, 3, effort=0.01)
        assert sorted(it.move for it in verdicts) == sorted(game.legal_moves())
        assert [it.cost for it in verdicts] == sorted(it.cost for it in verdicts)
        assert all(it.low <= it.cost <= it.high and 0 <= it.chance <= 1 for it in verdicts)
        assert analyse(game.redeal(game.to_move, 9), 3, effort=0.01) == verdicts


def verdict(move, cost=0.0, low=0.0):
    return Verdict(
        move, 0.6 - cost, cost, low, 2 * cost - low, (move,), {"ends_round": 0, "points": 0}
    )


@pytest.mark.parametrize(
    ("advised", "checked", "is_mistake"),
    [
        ((0.1, 0.05), (0.1, 0.05), True),
        ((0.1, 0.05), (0.02, 0.001), False),  # New worlds do not show that it matters.
        ((0.1, -0.01), (0.1, 0.05), False),  # A hint calls it as good as the best.
    ],
)
def test_a_mistake_is_confirmed_on_new_worlds(advised, checked, is_mistake, monkeypatch):
    seeds = []

    def analyse(game, seed, effort, include=()):
        seeds.append(seed)
        return [verdict("swap 7H QD"), verdict("pass", *((0.1, 0.05) if include else advised))]

    def compare(game, move, rival, seed, effort, notable):
        assert (rival, seed in seeds) == (("swap 7H QD",), False)
        return [verdict("swap 7H QD"), verdict("pass", *checked)]

    monkeypatch.setattr(advice, "analyse", analyse)
    monkeypatch.setattr(advice, "compare", compare)
    game = played("7H KS TS JC TD JH AS 8D QD", "keep")
    assert advice.judge(game, "pass", 1).is_mistake == is_mistake


def test_of_last_moves_that_come_to_the_same_the_highest_hand_leads():
    """Seat 1 has shown all its cards and passed on 15, which seat 0 beats with 16, 24 or 27."""
    laps = "swap 7C 8H", "swap 8C TS", "swap 8H 7C", "swap 8D 8C", "swap 7C 8H", "swap 8S 7C"
    game = played("7H 9H 7C 8C 8D 8S 8H TS AH", "keep", *laps, "swap 8H 8D", "pass", lives=1)
    assert game.view(0)["known"][1] == ["7C", "8C", "TS"]
    assert [it.move for it in advice.advise(game, 0.05)][:2] == ["swap 8D AH", "swap 8D 8H"]
    assert advice.judge(game, "swap 8D 8H", 0.05).best.move == "swap 8D AH"


def test_advice_gives_each_plan_once():
    """Four melds go out, in any of their many orders."""
    hand, theirs = (
        "2C 3C 4C 7H 8H 9H KC KD KH 9S TS QS 5D",
        "2D 2D 4D 4D 6D 6D 8D 8D TD TD QD QD 2S",
    )
    game = new_game("duizenden", 0, [f"{hand} {theirs} AC KS KS JS"], target=100)
    for move in "draw", "discard KS", "draw", "discard KS", "draw":
        game.play(move)
    best, *others = advice.advise(game, 0.05)
    assert (best.line[-1], best.chance) == ("discard 5D", 1)
    assert [it.facts["ends_round"] for it in others] == [0, 0]


def test_a_race_draws_worlds_by_weight_and_counts_each_as_one():
    """Passing on 20 loses to the 30 of one world and beats the 10 of the other."""
    decks = [f"7H KS TS {theirs} 7C 8D 7S" for theirs in ("JD QD KD", "TC JH 9S")]
    games = [played(deck, "keep", "swap 7H 7C", "pass", scoring="highest") for deck in decks]
    worlds = Batch.from_game(games[0], 0, 2, 0)
    worlds.states["hand"] = [game._state["hand"] for game in games]
    worlds.weights = np.array([0.25, 0.75])
    lines = [[games[0].action(move)] for move in ("swap KS 8D", "pass")]
    greedy = Player(load_agent("greedy", "eenendertigen"))
    race = Race(worlds, lines, greedy, [greedy], np.random.default_rng(0))
    assert race.challenge([(400, 1)]) == 1
    # Giving up the king leaves 10, which shares the win with the other 10.
    gain, error = race.gain(1, 0)
    assert (race.scores(1).mean(), gain) == (0.75, 0.375)
    assert error == pytest.approx(math.hypot(0.25 * 0.375, 0.75 * 0.125))


def test_a_race_keeps_the_history_that_a_player_asks_for():
    class Recalling(Agent):
        history = 2

        def act(self, observations, masks, history):
            lengths.add(history.shape[1])
            return masks.argmax(axis=1)

    game, lengths = played("7H KS TS JC TD JH AS 8D QD", "keep"), set()
    player, worlds = Player(Recalling()), Batch.from_game(game, 0, 4, 0)
    Race(worlds, [[game.action("pass")]], player, [player], np.random.default_rng(0)).run(4)
    assert lengths == {2}


def test_misuse_is_explained():
    with pytest.raises(KaartspelError, match="effort is from"):
        analyse(new_game("eenendertigen"), effort=0)
    with pytest.raises(IllegalMove, match="over"):
        analyse(played("7H KS TS JC TD JH AS 8D QD", "keep", "swap 7H AS", "verbied", lives=1))


def invoke(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False).output


@pytest.mark.slow
def test_replay_marks_a_blunder():
    game = played("7H KS TS JC TD JH AS 8D QD", "keep", "swap KS 8D", "pass", "pass", lives=1)
    Path("r.jsonl").write_text(Record.of(game, ["ann", "bo"]).line())
    lines = invoke("replay", "r.jsonl", "--analyse", "--effort", "0.1").splitlines()
    mark = lines[next(i for i, line in enumerate(lines) if "ann (0): swap KS 8D" in line) + 1]
    assert mark.strip().startswith("? swap KS 8D costs")
    assert mark.endswith("better is swap 7H AS")


@pytest.mark.slow
def test_exploit_leads_with_the_better_reply(monkeypatch):
    """A network that does not learn is no match for the expert; knowing how that plays is."""
    monkeypatch.setattr(exploiting, "LOOKAHEAD", 1e6)  # So that the matches run out first.
    small = TINY | {"evaluation.final_matches": 40, "rules.scoring": "highest"}
    del small["steps"]
    options = "--game", "eenendertigen", "--json", "e.json", "--workers", "1"
    output = invoke(
        "exploit",
        "expert",
        *options,
        *as_arguments(small | {"minutes": 0.001, "ppo.learning_rate": 0}),
    )
    found = json.loads(Path("e.json").read_text())
    assert found["method"] == "lookahead"
    assert (
        found["low"] < found["win_rate"] == found["replies"]["lookahead"]["value"] <= found["high"]
    )
    assert found["margin"] == found["replies"]["lookahead"]["margin"]
    assert found["margin"]["low"] < found["margin"]["value"] < found["margin"]["high"]
    assert "lower bound" in output
