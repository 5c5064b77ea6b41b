"""A shared table: who gets in, and what each of them can learn and do."""

import contextlib
import json
import random
import secrets

import pytest
from helpers import DATA, played_out
from hosting import ORIGIN, House, eventually, hear, played
from starlette.websockets import WebSocketDisconnect

from kaartspel.envs import new_game
from kaartspel.play import limits

RUN = str(DATA / "format-1" / "eenendertigen-run")


@pytest.fixture
def house():
    return House(share=True)


def requests(match, version=0):
    """Everything that can be asked about a match."""
    gets = "review", "review?seat=1", "positions?seat=1&page=0"
    posts = {
        "moves": {"version": version, "moves": ["keep"]},
        "ways": {"version": version, "cards": ["AS"]},
        "hint": {"version": version},
        "undo": {"version": version},
        "continue": {"round": 1},
        "hand-over": {"seat": 1},
        "rematch": {"seat": 1},
        **{it: {} for it in ("skip", "come-back", "again", "leave", "fill", "open-seats")},
    }
    return [("GET", f"matches/{match}/{it}", None) for it in gets] + [
        ("POST", f"matches/{match}/{it}", body) for it, body in posts.items()
    ]


def answers(visitor, asked):
    responses = [visitor.request(method, path, json=body) for method, path, body in asked]
    return [(it.status_code, it.text) for it in responses]


def test_nothing_is_served_without_the_invitation_or_a_secret(house):
    match, stranger = house.guest("Anna").start("eenendertigen", None), house.stranger()
    pages = (
        "",
        "app.js",
        "words/nl/table.json",
        "?invitation=x",
        "?host=",
        "api/session",
        "api/tables",
    )
    asked = [("GET", f"{ORIGIN}/{it}", None) for it in pages] + requests(match)
    asked += [("POST", f"matches/{match}/join", {}), ("POST", "guests/1/link", {})]
    assert {status for status, _ in answers(stranger, asked)} == {403}
    assert stranger.ask("join", name="Eve").status_code == 403
    assert stranger.get(house.invitation).status_code == 200
    assert stranger.get("session").json()["role"] == "newcomer"
    assert {status for status, _ in answers(stranger, asked[pages.index("api/tables") :])} == {403}
    with pytest.raises(WebSocketDisconnect), stranger.live(match):
        pass


def test_the_live_connection_checks_host_and_origin(house):
    anna = house.guest("Anna")
    match = anna.start("eenendertigen", "greedy")
    for headers in {"Origin": "http://127.0.0.1:9999"}, {"Host": "evil.example"}:
        with pytest.raises(WebSocketDisconnect), anna.live(match, headers=headers):
            pass
    with anna.live(match, headers={"Origin": ORIGIN}) as socket:
        assert hear(socket)["state"]["id"] == match


def test_someone_elses_match_is_like_none(house):
    anna, bram = house.guest("Anna"), house.guest("Bram")
    unfinished = house.seat(new_game("eenendertigen", 0), "greedy", anna)
    finished = house.seat(played_out(new_game("eenendertigen", 0)), "greedy", anna)
    (house.lobby.store.folder / f"{'d' * 16}.json").write_text("{")
    before = house.lobby.store.read(unfinished)
    for match in unfinished, finished, "0" * 16, "d" * 16:
        assert set(answers(bram, requests(match))) == {(404, '{"key":"not_found"}')}
        assert bram.ask(f"matches/{match}/join").json() == {"key": "no_seat"}
        assert bram.ask(f"matches/{match}/close").status_code == 403
        with bram.live(match) as socket:
            assert hear(socket) == {"refused": {"key": "not_found"}}
    assert bram.get("history").json() == {"standings": [], "costs": [], "problems": []}
    assert bram.get("history/finished").json()["total"] == 0
    assert house.lobby.store.read(unfinished) == before


# Seat 1 has the card in braces, or else it lies out of reach. It is never played.
TWINS = {
    "eenendertigen": (
        "7H KS TS {} TD JH 8C 9C QC AD 8S QD 7C 8D QH",
        ("JC", "AH"),
        "keep, swap 7H 8D, swap TD 7H, swap 8C TD, swap AD 8C, swap 8D AD, pass, pass",
    ),
    "duizenden": (
        "2C 3C 4C 6C 8C TC QC 2H 4H 6H 8H TH QH {} 4S 5S 6S 2D 4D 6D 8D TD QD 3C 5C 7C "
        "7S 8S 9S 3D 5D 7D 9D JD KD 3H 5H 7H 9H 2S 2S 4S 6S 8S TS 3D 5D 7D 9D JD 3H 5H AC",
        ("7S", "*"),
        "draw, discard 2H, draw, meld 4S 5S 6S, discard 2D, draw, meld 7S 8S 9S, discard 3D, "
        "draw, discard 2S, draw, discard 4H, draw, discard 4D",
    ),
}


def next_text(socket):
    return eventually(lambda: socket.receive_text().removeprefix("{}"))


def everything_the_others_receive(name, hidden, monkeypatch, folder):
    monkeypatch.setenv("KAARTSPEL_DATA", str(folder))
    house, (deck, _, moves) = House(share=True), TWINS[name]
    people = [house.guest("Anna"), house.guest("Bram"), house.guest("Cor"), house.host()]
    # Eenendertigen's twins also differ in all later deals; Duizenden's draw from the same deck.
    draws = "KH KH KC KC JH JH" if name == "duizenden" else ""
    game = new_game(name, None, [f"{deck.format(hidden)} {draws}"], players=4)
    with monkeypatch.context() as patch:
        patch.setattr(secrets, "token_hex", lambda size: "ab" * size)
        match = house.seat(game, *people)
    with house.lobby.tables[match].changing() as opened:
        opened.saved.started = "2026-01-01T00:00:00+00:00"
    others, received = [people[0], *people[2:]], []
    guesses = [it.format(card) for card in TWINS[name][1] for it in ("discard {}", "swap {} QH")]
    with contextlib.ExitStack() as stack:
        sockets = []
        for other in others:
            sockets.append(stack.enter_context(other.live(match)))
            received += [next_text(socket) for socket in sockets]
        for version, move in enumerate(moves.split(", ")):
            mover, asker, path = people[game.to_move], others[version % 3], f"matches/{match}/moves"
            asked = [("GET", it, None) for it in ("tables", "history", "history/unfinished")]
            # All but leaving, and the mover's own right to keep or undo, which would go off script.
            asked += [
                it
                for it in requests(match, version)
                if not it[1].endswith(("moves", "undo", "leave") if asker is mover else "leave")
            ]
            asked += [("POST", path, {"version": version, "moves": [it]}) for it in guesses]
            received += answers(asker, asked)
            assert mover.ask(path, moves=[move], version=version).status_code == 200
            game.play(move)
            received += [next_text(socket) for socket in sockets]
    assert hidden in game.hands()[1]
    return received


@pytest.mark.slow
def test_twin_games_send_the_others_the_same_bytes(name, monkeypatch, tmp_path, clock):
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 10_000)
    one, other = (
        everything_the_others_receive(name, card, monkeypatch, tmp_path / str(i))
        for i, card in enumerate(TWINS[name][1])
    )
    assert one == other


def test_people_join_move_only_for_themselves_and_get_no_hints(house):
    anna, bram, cor = map(house.guest, ("Anna", "Bram", "Cor"))
    match = anna.start("eenendertigen", None, None, "greedy", lives=1)
    assert [it["id"] for it in bram.get("tables").json()] == [match]
    for action in "join", "leave", "join", "join":
        assert bram.ask(f"matches/{match}/{action}").status_code == 200
    assert bram.state(match)["view"] is None
    assert cor.ask(f"matches/{match}/fill").status_code == 404
    anna.ask(f"matches/{match}/fill")
    assert (cor.ask(f"matches/{match}/join").status_code, cor.get("tables").json()) == (404, [])
    assert sorted(it["name"] for it in anna.state(match)["seats"]) == [
        "",
        "Bram",
        "greedy",
        "greedy",
    ]

    mover, other = (anna, bram) if anna.state(match)["legal"] else (bram, anna)
    state = mover.state(match)
    assert other.state(match)["awaited"] == [state["seat"]]
    assert other.step(state).json() == {"rule": "not_your_turn"}
    assert mover.ask(f"matches/{match}/hint", version=state["version"]).json()["key"] == "no_hints"


def test_the_review_waits_for_all_and_another_match_is_at_one_table(house):
    anna, bram, cor = map(house.guest, ("Anna", "Bram", "Cor"))
    game = new_game("eenendertigen", 0, ["7C 8D 9H KS QS JS KD QD JD 7H 8H 7S"], players=3, lives=1)
    match = house.seat(played(game, "keep, pass, pass, pass"), anna, bram, cor)
    with house.lobby.tables[match].changing() as opened:
        opened.saved.people[0].is_out = True
    assert anna.get(f"matches/{match}/review").json() == {"key": "not_over"}
    assert anna.ask(f"matches/{match}/skip").json() == {"key": "others_play"}
    bram.ask(f"matches/{match}/continue", round=1)
    assert (bram.state(match)["awaited"], bram.state(match)["legal"]) == ([2], [])

    match = house.seat(played_out(game), anna, bram, cor)
    assert anna.get(f"matches/{match}/positions?seat=0&page=0").status_code == 200
    (sequel,) = {it.ask(f"matches/{match}/again").json()["id"] for it in (bram, cor, anna)}
    assert anna.state(sequel)["view"]


def all_that_a_guest_sees(guest, match):
    state = guest.finish(match)
    paths = "session", "lobby", "history", "history/finished", f"matches/{match}/review?seat=9"
    again = guest.ask(f"matches/{match}/rematch", seat=state["seat"]).json()["id"]
    return json.dumps([state, guest.state(again), *(guest.get(it).json() for it in paths)])


def test_guests_learn_no_path_and_name_no_agent(tmp_path):
    house = House(None, [RUN], share=True, records=DATA / "format-1/eenendertigen.jsonl")
    anna = house.guest("Anna")
    assert anna.get("lobby").json()["games"]["eenendertigen"]["others"] == ["#1"]
    refused = [anna.ask("matches", game="eenendertigen", others=[it]) for it in (RUN, "os:getcwd")]
    assert [it.json() for it in refused] == [{"key": "missing_agent"}] * 2
    assert anna.get("records/1/review").status_code == 404
    seen = all_that_a_guest_sees(anna, anna.start("eenendertigen", "#1", lives=1))

    match = house.seat(new_game("eenendertigen", 0), anna, RUN)
    later = House(share=True).stranger()
    later.cookies = anna.cookies
    assert (state := later.state(match))["problem"] == {"key": "missing_agent"}
    assert not [it for it in ("-run", "format-1", tmp_path.name) if it in seen + json.dumps(state)]


def test_a_blind_table_draws_lots_and_names_nobody(monkeypatch):
    monkeypatch.setattr(secrets, "choice", random.Random(0).choice)
    house = House("eenendertigen", ["greedy", "expert"], {"lives": 1}, blind=True, share=True)
    anna = house.guest("Anna")
    assert list(anna.get("lobby").json()["games"]) == ["eenendertigen"]
    matches = [anna.start("eenendertigen", "random", lives=9) for _ in range(8)]
    stored = [house.lobby.store.read(it) for it in matches]
    assert {agent for it in stored for agent in it.agents.values()} == {"greedy", "expert"}
    assert {it.record.rules["lives"] for it in stored} == {1}
    refused = anna.ask(f"matches/{matches[0]}/hint", version=anna.state(matches[0])["version"])
    assert refused.json() == {"key": "no_hints"}
    seen = all_that_a_guest_sees(anna, matches[0])
    assert not [it for it in ("greedy", "expert", "champion") if it in seen]


def test_the_host_can_delete_a_guests_data(house, tmp_path):
    anna, bram, host = house.guest("Anna"), house.guest("Bram"), house.host()
    own = house.seat(played_out(new_game("eenendertigen", 0)), anna, "greedy")
    shared = house.seat(new_game("eenendertigen", 0), bram, anna)
    (tmp_path / f"data/reviews/{own}-0.json").write_text("{}")
    waiting = bram.start("eenendertigen", None, None)
    anna.ask(f"matches/{waiting}/join")
    host.ask("guests/1/forget")
    assert [it["name"] for it in host.get("guests").json()] == ["Bram"]
    files = list((tmp_path / "data").rglob("*.json"))
    assert {it.stem for it in files} == {"guests", shared, waiting}
    text = "".join(it.read_text() for it in files)
    assert not [it for it in ("Anna", '"guest":1') if it in text]
    assert bram.state(shared)["seats"][1] == {"kind": "gone", "name": ""}
    assert bram.finish(shared)["counts_apart"]
    assert house.guest("Cor").number == 3


def test_limits_refuse_what_is_too_much(house, monkeypatch):
    anna, bram = house.guest("Anna"), house.guest("Bram")
    for name, value in ("GUESTS", 2), ("UNFINISHED_EACH", 4), ("SCREENS_EACH", 1):
        monkeypatch.setattr(limits, name, value)
    newcomer = house.stranger()
    newcomer.get(house.invitation)
    assert newcomer.ask("join", name="Cor").json() == {"key": "full"}
    tables = [
        anna.ask("matches", game="eenendertigen", others=[it]) for it in [None] * 4 + ["greedy"] * 2
    ]
    assert [it.status_code for it in tables] == [200, 200, 200, 429, 200, 429]
    with anna.live(tables[0].json()["id"]) as first:
        hear(first)
        with anna.live(tables[1].json()["id"]) as second:
            assert hear(second) == {"refused": {"key": "too_many_screens"}}
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 0.001)
    assert [it.get("session").status_code for it in (anna, anna, bram)] == [200, 429, 200]
