"""A shared table: who gets in, and what each of them can learn and do."""

import contextlib
import json
import os
import random
import secrets
import shutil
import subprocess
from socket import AF_INET
from types import SimpleNamespace

import httpx
import pytest
from helpers import COMMAND, DATA, played_out
from hosting import ORIGIN, House, eventually, hear, played
from starlette.websockets import WebSocketDisconnect

from kaartspel.envs import KaartspelError, new_game
from kaartspel.play import limits
from kaartspel.play.server import address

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
        **{it: {} for it in ("skip", "come-back", "again", "join", "leave", "fill")},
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
    assert {status for status, _ in answers(stranger, asked)} == {403}
    assert stranger.ask("join", name="Eve").status_code == 403
    assert stranger.get(house.invitation).status_code == 200
    assert stranger.get("session").json()["role"] == "newcomer"
    assert {status for status, _ in answers(stranger, asked[-16:])} == {403}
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


def test_a_guest_is_known_after_a_restart_until_removed(house):
    anna, invitation = house.guest("  Anna\u202e  B "), house.invitation
    match = anna.start("eenendertigen", "greedy")
    assert anna.cookies["kaartspel"] not in house.lobby.guests.path.read_text()
    house, cookies = House(share=True), anna.cookies
    anna, host = house.stranger(), house.host()
    anna.cookies = cookies
    assert (anna.get("session").json()["name"], house.invitation) == ("Anna B", invitation)
    for name, key in ("anna b", "name_taken"), (" ", "name"), ("x" * 25, "name"):
        assert host.ask("join", name=name).json()["key"] == key
    for path in "guests/1/remove", "guests/1/forget", "invitation", "sit":
        assert anna.ask(path).status_code == 403
    assert anna.get("guests").status_code == anna.get("invitation.svg").status_code == 403

    host.ask("invitation")
    assert house.stranger().get(invitation).status_code == 403
    assert anna.state(match)
    with anna.live(match) as socket:
        hear(socket)
        host.ask("guests/1/remove")
        with house.lobby.tables[match].changing(announce=True):
            assert anna.get("session").status_code == 403
        assert hear(socket) == {"refused": {"key": "not_invited"}}


def test_someone_elses_match_is_like_none(house):
    anna, bram = house.guest("Anna"), house.guest("Bram")
    unfinished = house.seat(new_game("eenendertigen", 0), "greedy", anna)
    finished = house.seat(played_out(new_game("eenendertigen", 0)), "greedy", anna)
    (house.lobby.store.folder / f"{'d' * 16}.json").write_text("{")
    before = house.lobby.store.read(unfinished)
    for match in unfinished, finished, "0" * 16, "d" * 16:
        assert set(answers(bram, requests(match))) == {(404, '{"key":"not_found"}')}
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
            # All but the mover's own right to keep or to undo, which would leave the script.
            asked += [
                it
                for it in requests(match, version)
                if asker is not mover or not it[1].endswith(("moves", "undo"))
            ]
            asked += [("POST", path, {"version": version, "moves": [it]}) for it in guesses]
            received += answers(asker, asked)
            assert mover.ask(path, moves=[move], version=version).status_code == 200
            game.play(move)
            received += [next_text(socket) for socket in sockets]
    assert hidden in game.hands()[1]
    return received


def test_twin_games_send_the_others_the_same_bytes(name, monkeypatch, tmp_path):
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
    assert bram.ask(f"matches/{match}/fill").status_code == 400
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


def test_an_absent_players_seat_can_go_to_an_agent_and_back(house, monkeypatch):
    anna, bram = house.guest("Anna"), house.guest("Bram")
    match = house.seat(new_game("eenendertigen", 0), anna, bram)
    hand_over = f"matches/{match}/hand-over"
    monkeypatch.setattr(limits, "GONE", 1000)
    assert anna.ask(hand_over, seat=1).json() == {"key": "not_absent"}
    monkeypatch.setattr(limits, "GONE", 0)
    with bram.live(match) as socket:
        hear(socket)
        assert anna.state(match)["away"] == []
        assert anna.ask(hand_over, seat=1).json() == {"key": "not_absent"}
    assert anna.state(match)["away"] == [1]
    assert bram.ask(hand_over, seat=0).json() == {"key": "not_absent"}  # Nobody waits for her.
    anna.ask(hand_over, seat=1)
    state = anna.state(match)
    assert (state["stood_in"], state["counts_apart"], bool(state["legal"])) == ([1], True, True)
    bram.ask(f"matches/{match}/come-back")
    anna.step(state)
    assert (bool(bram.state(match)["legal"]), bram.state(match)["counts_apart"]) == (True, True)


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
    shared = house.seat(new_game("eenendertigen", 0), bram, anna, opener=anna.number)
    (tmp_path / f"data/reviews/{own}-0.json").write_text("{}")
    waiting = bram.start("eenendertigen", None, None)
    anna.ask(f"matches/{waiting}/join")
    host.ask("guests/1/forget")
    assert [it["name"] for it in host.get("guests").json()] == ["Bram"]
    files = list((tmp_path / "data").rglob("*.json"))
    assert {it.stem for it in files} == {"guests", shared, waiting}
    text = "".join(it.read_text() for it in files)
    assert not [it for it in ("Anna", '"guest":1', '"opener":1') if it in text]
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


def test_behind_a_proxy_the_public_address_is_the_origin():
    with address.listen(address.LOOPBACK, 0) as listener:
        site = address.site(address.LOOPBACK, listener, True, "HTTPS://Cards.Example.org:443/")
        with pytest.raises(KaartspelError, match="--url is like"):
            address.site(address.LOOPBACK, listener, True, "cards.example.org")
    house = House(site=site)
    assert house.invitation.startswith("https://cards.example.org/?invitation=")
    assert "Secure" in house.stranger().get(house.invitation).headers["set-cookie"]
    anna = house.guest("Anna")
    for origin, status in ("https://cards.example.org", 200), ("http://cards.example.org", 403):
        assert anna.get("lobby", headers={"Origin": origin}).status_code == status
    assert os.name == "nt" or house.lobby.guests.path.stat().st_mode & 0o77 == 0


def test_stored_guests_and_their_match_open(tmp_path):
    shutil.copytree(DATA / "format-2/matches", tmp_path / "data/matches")
    shutil.copy(DATA / "format-2/guests.json", tmp_path / "data")
    anna = House(share=True).stranger()
    anna.cookies["kaartspel"] = "2" * 24
    (listing,) = anna.get("history/unfinished").json()["matches"]
    state = anna.state(listing["id"])
    assert [it["name"] for it in state["seats"]] == ["", "Bram", "greedy"]
    assert (state["view"]["melds"][0], state["can_undo"]) == ([["4C", "5C", "6C"]], True)


def test_a_lost_guest_list_breaks_nothing_and_gives_nobody_anothers_matches(house):
    match, path = house.guest("Anna").start("eenendertigen", "greedy"), house.lobby.guests.path
    alone = House().host()
    path.write_text('{"format": 1, "na')
    assert alone.get("session").status_code == 200
    with pytest.raises(KaartspelError, match=r"guests\.json cannot be opened, and is left"):
        House(share=True)
    path.write_text("")
    assert alone.get("session").status_code == 200
    assert House(share=True).guest("Bram").ask(f"matches/{match}/come-back").status_code == 404


def test_the_command_prints_one_invitation_that_works(tmp_path):
    arguments = "play", "--share", "--host", "127.0.0.1", "--port", "0", "--no-browser"
    environment = os.environ | {"COLUMNS": "30", "PYTHONIOENCODING": "utf-8"}
    options = {"stdout": subprocess.PIPE, "encoding": "utf-8", "env": environment}
    with subprocess.Popen([*COMMAND, *arguments], **options) as server:
        try:
            link = server.stdout.readline().split()[-1]
            assert "█" in server.stdout.readline()
            with httpx.Client(trust_env=False, timeout=120) as phone:
                assert phone.get(link.partition("?")[0]).status_code == 403
                assert "app.js" in phone.get(link).text
        finally:
            server.kill()


def test_the_home_network_is_preferred_and_a_public_address_never_picked(monkeypatch):
    cards = {
        "docker0": "172.17.0.1",
        "wan": "203.0.113.7",
        "wifi": "192.168.1.20",
        "off": "192.168.0.9",
    }
    found = {name: [SimpleNamespace(family=AF_INET, address=it)] for name, it in cards.items()}
    states = {name: SimpleNamespace(isup=name != "off") for name in cards}
    monkeypatch.setattr(address.psutil, "net_if_addrs", lambda: found)
    monkeypatch.setattr(address.psutil, "net_if_stats", lambda: states)
    assert address.local_addresses() == ["192.168.1.20", "172.17.0.1"]
    del found["wifi"], found["docker0"]
    with pytest.raises(KaartspelError, match="--host"):
        address.home_address()
