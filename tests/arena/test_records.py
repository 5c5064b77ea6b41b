import json
from pathlib import Path

import numpy as np
import pytest
from helpers import DATA, SHORT, played_out

from kaartspel.agents import load_agent
from kaartspel.arena import Record, read_decisions, read_record, read_records, tournament
from kaartspel.arena.transcript import transcript
from kaartspel.envs import Game, KaartspelError, new_game

STORED = DATA / "format-1" / "eenendertigen.jsonl"


def test_a_record_replays_exactly(name):
    game = played_out(new_game(name, 3, decks=["AH KH"], players=3, **SHORT[name]))
    again = Record.parse(Record.of(game, "abc").line()).replay()
    assert (again.view(0), again.moves) == (game.view(0), game.moves)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    text = "\n" + STORED.read_text().replace("\n", "\n\n").replace("pass", "Pass")
    (tmp_path / "r.jsonl").write_text(text, encoding="utf-8-sig", newline="\r\n")
    moves = [[it.replay().moves for it in read_records(path)] for path in (STORED, "r.jsonl")]
    assert moves[0] == moves[1]


@pytest.mark.parametrize(
    ("damage", "reason"),
    [
        (lambda line, _: line[:-20], "not valid JSON"),
        (lambda *_: "[" * 100_000, "not valid JSON"),
        (lambda *_: "[1]", "not a game record"),
        (lambda _, it: {"format": 2, "record": it}, "a match that the table saved"),
        (lambda _, it: it | {"format": 99}, "newer kaartspel"),
        (lambda _, it: it | {"moves": ["pass"]}, "move 1 is illegal"),
        (lambda _, it: it | {"moves": it["moves"][:-1]}, "the record says"),
        (lambda _, it: it | {"moves": [*it["moves"], "pass"]}, "the game is over"),
        (lambda _, it: it | {"winners": [0, 1]}, "the record says"),
        (lambda _, it: it | {"seed": -1}, "a seed is a whole number"),
        (lambda _, it: it | {"rules": {"seed": 1}}, "unknown rule 'seed'"),
        (lambda _, it: it | {"agents": ["one"]}, "1 agents for 2 seats"),
        (lambda _, it: it | {"seed": "x"}, "field seed"),
    ],
)
def test_a_damaged_record_is_refused_with_its_line(tmp_path, damage, reason):
    line = STORED.read_text().splitlines()[0]
    bad = damage(line, json.loads(line))
    (tmp_path / "r.jsonl").write_text(
        f"{line}\n\n{bad if isinstance(bad, str) else json.dumps(bad)}\n"
    )
    assert read_record("r.jsonl", 1).winners
    with pytest.raises(KaartspelError, match=f"r.jsonl, line 3: .*{reason}"):
        read_record("r.jsonl", 2)
    with pytest.raises(KaartspelError, match=f"r.jsonl, line 3: .*{reason}"):
        read_decisions("r.jsonl")


def test_a_transcript_reads_as_the_game_went():
    game = new_game("eenendertigen", 0, decks=["7H KS TS JC TD JH AS 8D QD"], lives=1)
    for move in "keep", "swap 7H AS", "verbied":
        game.play(move)
    lines = [" ".join(line.split()) for line in transcript(Record.of(game, ["ann", "bo"]))]
    assert lines[3:] == [
        "ann (0) is dealt 7H TS KS",
        "bo (1) is dealt JC TD JH",
        "pot face down bo (1): keep",
        "pot 8D QD AS ann (0): swap 7H AS, verbied",
        "Round 1 ends: verbied, ann (0)",
        "ann (0) shows TS KS AS: worth 31",
        "bo (1) shows JC TD JH: worth 10, loses a life and has 0 left",
        "Won by ann (0).",
    ]


def test_records_as_arrays_for_imitation():
    tournament("eenendertigen", ["greedy", "random"], matches=6, record="r.jsonl")
    observations, masks, actions = read_decisions("r.jsonl", "greedy")
    assert (load_agent("greedy", "eenendertigen").act(observations, masks) == actions).all()
    moves = sum(len(record.moves) for record in read_records("r.jsonl"))
    assert len(actions) + len(read_decisions("r.jsonl", "random").actions) == moves
    assert len(read_decisions("r.jsonl").masks) == moves
    with pytest.raises(KaartspelError, match="did you mean 'greedy'"):
        read_decisions("r.jsonl", "gready")


def test_each_decision_has_its_match_its_seat_and_its_outcome():
    game = new_game("eenendertigen", 0, decks=["7H KS TS JC TD JH AS 8D QD"], lives=1)
    lines = []
    for move in "keep", "swap 7H AS", "verbied":  # Seat 1 starts, and seat 0 then makes 31.
        game.play(move)
        lines.append(Record.of(game, ["host", "guest 12"]).line())
    Path("r.jsonl").write_text(lines[0] + lines[2])
    found = read_decisions("r.jsonl", "People")
    assert (found.matches.tolist(), found.seats.tolist()) == ([1, 2, 2, 2], [1, 1, 0, 0])
    assert found.outcomes == pytest.approx([np.nan, 0, 1, 1], nan_ok=True)
    host = read_decisions("r.jsonl", ["host"], history=2)
    assert host.seats.tolist() == [0, 0]
    assert host.histories[:, :, 0].tolist() == [[1, -1], [0, 1]]  # Who moved, the newest first.


def test_matches_that_are_read_side_by_side_give_what_each_gives_alone(name, monkeypatch):
    monkeypatch.setattr("kaartspel.arena.decisions.MOVES_AT_ONCE", 300)
    tournament(name, ["greedy", "random"], matches=4, rules=SHORT[name], record="r.jsonl")
    stacked = new_game(name, 1, decks=["AH KH", "AS KS"], **SHORT[name])
    set_up = Game.from_position(name, stacked.position(stacked.to_move), 2)
    others = new_game(name, 3), played_out(stacked), played_out(set_up)
    with Path("r.jsonl").open("a") as file:
        file.writelines(Record.of(it, ["random", "greedy"]).line() for it in others)
    rows = []
    for number, record in enumerate(read_records("r.jsonl"), 1):
        game = record.start()
        for move in record.moves:
            if record.agents[seat := game.to_move] == "greedy":
                seen = game.observation(seat), game.action_mask(), game.action(move)
                rows.append((*seen, number, seat, game.history(seat, 3)))
            game.play(move)
    found = vars(read_decisions("r.jsonl", "greedy", history=3))
    del found["outcomes"]
    for ours, expected in zip(found.values(), zip(*rows, strict=True), strict=True):
        np.testing.assert_array_equal(ours, np.array(expected), strict=True)


def test_a_tournament_writes_the_line_that_its_match_would(name):
    rules = SHORT[name] | ({"scoring": "highest"} if name == "eenendertigen" else {})
    tournament(name, ["greedy", "random"], players=3, matches=12, rules=rules, record="r.jsonl")
    lines = [Record.of(it.replay(), it.agents).line() for it in read_records("r.jsonl")]
    assert "".join(lines) == Path("r.jsonl").read_text()


def test_a_file_of_two_games_needs_a_choice():
    Path("r.jsonl").write_text(STORED.read_text() + STORED.with_stem("duizenden").read_text())
    with pytest.raises(KaartspelError, match="mixes duizenden and eenendertigen"):
        read_decisions("r.jsonl")
    chosen = read_decisions("r.jsonl", game="Eenendertigen")
    assert chosen.actions.tolist() == read_decisions(STORED).actions.tolist()
