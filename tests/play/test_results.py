"""Agents against people."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import played_out
from hosting import played, seat
from typer.testing import CliRunner

from kaartspel.arena import read_records
from kaartspel.arena.records import Record
from kaartspel.cli.main import app
from kaartspel.envs import new_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.exports import exported
from kaartspel.play.past.results import against_people, results
from kaartspel.play.storage.saved import Person, Saved


def won_by_seat_0():
    game = new_game("eenendertigen", 0, ["KS QS JS 7C 8D 9H 7H 8H 7S"], lives=1)
    return played(game, "keep, pass, pass")


def test_the_command_counts_and_records_matches_with_guests_by_number(tmp_path):
    lobby = Lobby()
    lobby.door.admit("Anna", "her secret")
    for occupants in ("greedy", 1), ("greedy", 1), ("greedy", 2), (0, "greedy"), (1, 2):
        seat(lobby, won_by_seat_0(), *occupants)
    seat(lobby, won_by_seat_0(), 1, "greedy", replayed=True)
    seat(lobby, new_game("eenendertigen", 0, lives=1), 1, "greedy")
    seat(lobby, won_by_seat_0(), 1, "expert", blind=True)
    output = CliRunner().invoke(app, ["matches", "--record", "people.jsonl"]).output
    rows = {line.split()[0]: line.split() for line in output.splitlines() if "lives=1" in line}
    assert (rows["greedy"][5], rows["greedy"][-4:]) == ("66.7%", ["50.0%", "4", "3", "1"])
    assert (rows["expert"][1], rows["expert"][6]) == ("(blind)", "0.0%")
    assert "handed over: 1." in output
    names = [name for record in read_records("people.jsonl") for name in record.agents]
    assert (len(names), set(names)) == (12, {"greedy", "expert", "guest 1", "guest 2", "host"})
    text = (tmp_path / "people.jsonl").read_text()
    assert "Anna" not in text
    blind = [it["agents"] for it in map(json.loads, text.splitlines()) if it.get("blind")]
    assert blind == [["guest 1", "expert"]]


def match(guests, agent_wins):
    winners = [len(guests) if agent_wins else 0]
    record = Record.model_construct(
        game="eenendertigen", rules={}, agents=["x"] * len(guests) + ["greedy"], winners=winners
    )
    people = {i: Person(guest=guest) for i, guest in enumerate(guests)}
    return Saved.model_construct(people=people, record=record)


def test_people_weigh_the_same_however_much_they_play():
    host = [match([0], True)] * 120 + [match([0], False)] * 180
    (result,) = results(host + [match([guest], True) for guest in range(1, 21)] * 3)
    assert result.win_rate.value == pytest.approx((0.4 + 20) / 21)
    assert 0.75 < result.win_rate.low < result.win_rate.value < result.win_rate.high


@pytest.mark.parametrize(
    ("skills", "sizes", "counts"),
    [
        ((2, 2), [1] * 13, [60] + [2] * 12),  # A host who plays far more than the guests.
        ((0.5, 0.2), [12] + [1] * 5, [2] * 6),  # One large circle of people who play together.
    ],
)
def test_the_interval_holds_when_people_differ_and_some_play_a_lot(skills, sizes, counts):
    """The agent's chance against each circle is drawn from a beta distribution of known mean."""
    generator, hits, width = np.random.default_rng(0), 0, 0
    outcomes = [
        [match(range(100 * i, 100 * i + size), won) for won in (False, True)]
        for i, size in enumerate(sizes)
    ]
    for _ in range(100):
        wins = generator.binomial(counts, generator.beta(*skills, len(counts)))
        matches = [
            outcome[int(i < won)]
            for outcome, count, won in zip(outcomes, counts, wins, strict=True)
            for i in range(count)
        ]
        _, low, high = results(matches)[0].win_rate
        hits, width = hits + (low <= skills[0] / sum(skills) <= high), width + high - low
    assert hits >= 93
    assert width / 100 < (0.5 if max(sizes) == 1 else 0.9)


def test_people_who_share_a_table_are_one_unit():
    together = [match([1 + i, 2 + i], i % 2) for i in range(40)]
    apart = [match([1 + 2 * i, 2 + 2 * i], i % 2) for i in range(40)]
    (wide,), (narrow,) = results(together), results(apart)
    assert wide.win_rate.high > 0.85 > 0.7 > narrow.win_rate.high


def test_a_drop_out_counts_for_the_agents_that_are_still_in():
    """Seats 0 and 1 tie for the lowest hand, and lose their one life."""
    deck = "7C 8D 9H 7D 8C 9S KS QS JS KD QD JD AH KH 7S"
    game = played(new_game("eenendertigen", 0, [deck], players=4, lives=1), "keep" + ", pass" * 4)
    lobby, agents = Lobby(), ["person", "random", "greedy", "expert"]
    lobby.dealer.seat(game, agents, {0: Person(guest=1, is_out=True)})
    found = {it.conditions.agent: it.win_rate.value for it in results(against_people(lobby.store))}
    assert found == {"random": 0, "greedy": 0.5, "expert": 0.5}


def test_each_champion_has_a_row_of_its_own():
    lobby = Lobby()
    over, unfinished = won_by_seat_0(), new_game("eenendertigen", lives=1)
    for stored, game in (1, over), (1, unfinished), (2, over):
        path = lobby.store.path(seat(lobby, game, 0, "champion"))
        fields = json.loads(path.read_text()) | {"format": stored, "seat": 0}
        assert fields["record"]["agents"][1] == "champion-2"
        fields["record"]["agents"][1] = "champion"
        path.write_text(json.dumps(fields))
    rows = results(against_people(lobby.store))
    found = [(it.conditions.agent, it.matches, it.unfinished) for it in rows]
    assert found == [("champion-1", 1, 0), ("champion-2", 1, 1)]
    Lobby("eenendertigen", ["champion-2"], {"lives": 1}).dealer.sit()
    assert len(lobby.store.matches()) == 3  # The unfinished one was taken up.


def test_deleted_guests_stay_different_people():
    lobby, game = Lobby(), played_out(new_game("eenendertigen", 0, players=3, lives=1))
    for guests in (1, 2), (1, 2), (3, 4):
        seat(lobby, game, *guests, "greedy")
    (before,) = results(against_people(lobby.store))
    lobby.door.forget(1)
    lobby.door.forget(3)
    matches = against_people(lobby.store)
    assert (results(matches), before.people) == ([before], 4)
    names = sorted(exported(it).agents[0] for it in matches)
    assert names == ["former guest 1", "former guest 1", "former guest 2"]


@pytest.mark.parametrize("here", ["", "anna/work", "elsewhere"])
def test_an_export_tells_the_hosts_runs_apart_without_their_login(here, tmp_path, monkeypatch):
    for folder in "anna/a/mine", "anna/b/mine", here:
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
    monkeypatch.setattr(Path, "home", lambda: tmp_path / "anna")
    monkeypatch.chdir(tmp_path / here)
    lobby, runs = Lobby(), [str(tmp_path / "anna" / it / "mine") for it in "ab"]
    match = seat(lobby, new_game("eenendertigen", 0, players=3), 0, *runs)
    record = exported(lobby.store.read(match))
    assert "anna" not in record.line()
    assert len({it for it in record.agents if it.startswith("mine")}) == 2
