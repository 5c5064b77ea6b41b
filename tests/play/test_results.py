"""Agents against people."""

import numpy as np
from hosting import played, seat
from typer.testing import CliRunner

from kaartspel.arena import read_records
from kaartspel.arena.records import Record
from kaartspel.cli.main import app
from kaartspel.envs import new_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.results import results
from kaartspel.play.saved import Person, Saved


def won_by_seat_0():
    game = new_game("eenendertigen", 0, ["KS QS JS 7C 8D 9H 7H 8H 7S"], lives=1)
    return played(game, "keep, pass, pass")


def test_the_command_counts_and_records_matches_with_guests_by_number(tmp_path):
    lobby = Lobby()
    lobby.guests.add("Anna")
    for occupants in ("greedy", 1), ("greedy", 1), ("greedy", 2), (0, "greedy"), (1, 2):
        seat(lobby, won_by_seat_0(), *occupants)
    seat(lobby, won_by_seat_0(), 1, "greedy", replayed=True)
    seat(lobby, new_game("eenendertigen", 0, lives=1), 1, "greedy")
    seat(lobby, won_by_seat_0(), 1, "expert", blind=True)
    output = CliRunner().invoke(app, ["matches", "--record", "people.jsonl"]).output
    rows = {line.split()[0]: line.split() for line in output.splitlines() if "lives=1" in line}
    assert (rows["greedy"][5], rows["greedy"][-4:]) == ("75.0%", ["50.0%", "4", "3", "1"])
    assert (rows["expert"][1], rows["expert"][6]) == ("(blind)", "0.0%")
    assert "handed over: 1." in output
    names = [name for record in read_records("people.jsonl") for name in record.agents]
    assert (len(names), set(names)) == (12, {"greedy", "expert", "guest 1", "guest 2", "host"})
    assert "Anna" not in (tmp_path / "people.jsonl").read_text()


def match(guests, agent_wins, is_out=False):
    players = len(guests) + 1
    winners = [] if is_out else [players - 1 if agent_wins else 0]
    record = Record.model_construct(
        game="eenendertigen", rules={}, agents=["x"] * len(guests) + ["greedy"], winners=winners
    )
    people = {i: Person(guest=guest, is_out=is_out) for i, guest in enumerate(guests)}
    return Saved.model_construct(people=people, record=record)


def test_the_interval_holds_when_people_differ_and_some_play_a_lot():
    """People's own chances are spread around a half, which is the true figure."""
    generator, hits = np.random.default_rng(0), 0
    for _ in range(100):
        skills, counts = generator.beta(2, 2, 15), generator.geometric(0.1, 15)
        matches = [
            match([guest], won)
            for guest, (skill, count) in enumerate(zip(skills, counts, strict=True), 1)
            for won in generator.random(count) < skill
        ]
        (result,) = results(matches)
        hits += result.win_rate.low <= 0.5 <= result.win_rate.high
    assert hits >= 88


def test_people_who_share_a_table_are_one_unit_and_dropping_out_is_a_loss():
    together = [match([1 + i, 2 + i], i % 2) for i in range(40)]
    apart = [match([1 + 2 * i, 2 + 2 * i], i % 2) for i in range(40)]
    (wide,), (narrow,) = results(together), results(apart)
    assert wide.win_rate.high > 0.85 > 0.7 > narrow.win_rate.high
    (left,) = results([match([1], False, is_out=True)])
    assert (left.win_rate.value, left.unfinished) == (1, 0)
