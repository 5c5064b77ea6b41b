import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient
from helpers import DATA, ROOT, SHORT

from kaartspel.envs import KaartspelError, new_game
from kaartspel.play import laying
from kaartspel.play.club import Club
from kaartspel.play.server import listen, make_app

DECK = "3H 4H 5H 6H 7H 8H 9H TH JH KC KD KS * 2C 4C 6C 8C TC QC 3D 5D 7D 9D JD KD 2S 2D 4S 6S 8S"


def client_of(club):
    return TestClient(make_app(club, 8031), base_url="http://127.0.0.1:8031/api/")


@pytest.fixture
def client():
    return client_of(Club())


def sit(client, name, **rules):
    opponents = ["greedy"] * (rules.get("players", 2) - 1)
    match = client.post(
        "matches", json={"game": name, "rules": rules, "opponents": opponents}
    ).json()
    return client.post(f"matches/{match['id']}/open", json={}).json()["state"]


def step(client, state, **options):
    action, body = ("moves", {"moves": state["legal"][-1:]}) if state["legal"] else ("continue", {})
    return client.post(
        f"matches/{state['id']}/{action}", json={"version": state["version"], **body}, **options
    )


def finish(client, state):
    while not state["view"]["is_over"]:
        state = step(client, state).json()["state"]
    return state


def test_the_page_gets_its_seats_view_and_nothing_else(client, name):
    state = sit(client, name, players=3, **SHORT[name])
    record = Club().store.read(state["id"]).record
    game, seat = record.replay(), state["view"]["seat"]
    while not state["view"]["is_over"]:
        assert client.get(f"matches/{state['id']}/review").status_code == 400
        assert client.post(f"matches/{state['id']}/rematch", json={"seat": 0}).status_code == 400
        response = step(client, state)
        assert str(record.seed) not in response.text + client.get("history").text
        for frame in response.json()["frames"]:
            game.play(frame["move"])
            assert set(frame) == {"round", "seat", "move", "view", "ends_round"}
            assert frame["view"] == game.redeal(seat, 0).view(seat)
        state = response.json()["state"]
        assert set(state) == {"id", "version", "agents", "view", "legal", "shows_round", "log"}
        assert state["legal"] == [] or game.to_move == seat


def test_a_hint_does_not_depend_on_hidden_cards():
    club, hints = Club(), []
    for rest in "AS KS QD 8C 9D TH", "7S 8D 9H 8C 9D TH":
        game = new_game("eenendertigen", decks=[f"7C TD AH {rest}"])
        game.play("keep")
        match = club.seat(game, ["you", "greedy"], 0)
        hints.append(client_of(club).post(f"matches/{match}/hint", json={"version": 1}).json())
    assert hints[0] == hints[1]
    assert 0 < hints[0]["chance"] < 1


@pytest.mark.parametrize("guess", ["discard AS", "meld 5C 6C 7C"])
def test_refused_moves_do_not_tell_the_top_of_the_deck(guess):
    club, answers = Club(), []
    hands = "5C 6C 2H 4H 6H 8H TH QH 2D 4D 6D 8D TD 2C 4C 8C TC QC 3D 5D 7D 9D JD 3H 5H 7H"
    for top in "AS", "7C", "KS":
        match = club.seat(new_game("duizenden", 0, [f"{hands} 9S {top}"]), ["you", "greedy"], 0)
        body = {"version": 0, "moves": ["draw", guess, "draw"]}
        response = client_of(club).post(f"matches/{match}/moves", json=body)
        answers.append((response.status_code, response.text))
    assert answers[0] == answers[1] == answers[2]
    assert answers[0][0] == 400


def test_a_move_sent_twice_is_played_once(client):
    state = sit(client, "duizenden")
    with ThreadPoolExecutor(4) as threads:
        tabs = [client, client, client_of(Club()), client_of(Club())]
        statuses = [it.status_code for it in threads.map(lambda tab: step(tab, state), tabs)]
    assert sorted(statuses) == [200, 409, 409, 409]


def test_a_match_survives_a_restart(client, name):
    state = sit(client, name)
    for _ in range(8):
        state = step(client, state).json()["state"]
    assert client_of(Club()).post(f"matches/{state['id']}/open", json={}).json()["state"] == state
    assert Club(name, ["greedy"]).sit() == state["id"]


def test_a_stored_match_opens(tmp_path):
    club = Club()
    for file in DATA.glob("format-*/matches/*.json"):
        (club.store.folder / file.name).write_bytes(file.read_bytes())
    (club.store.folder / f"{'0' * 16}.json").write_text("{")
    history = client_of(club).get("history").json()
    assert len(history["problems"]) == 1
    for match in history["unfinished"]:
        state = client_of(club).post(f"matches/{match['id']}/open", json={}).json()["state"]
        assert finish(client_of(club), state)["view"]["winners"]
    assert len(history["unfinished"]) == 2


def test_bad_requests_get_a_4xx_and_change_nothing(client):
    state = sit(client, "duizenden")
    moves, version = f"matches/{state['id']}/moves", {"version": state["version"]}
    as_json = {"Content-Type": "application/json"}
    opponent = str(DATA / "format-1" / "duizenden-run")
    responses = [
        (403, step(client, state, headers={"Host": "evil.example"})),
        (403, step(client, state, headers={"Origin": "http://127.0.0.1:9999"})),
        (403, step(client, state, headers={"Origin": "null"})),
        (413, client.post(moves, json=version | {"moves": ["x" * 10_000]})),
        (411, client.post(moves, content=iter([b"{}"]), headers=as_json)),
        (415, client.post(moves, content=json.dumps(version | {"moves": ["draw"]}))),
        (422, client.post(moves, content=b"{", headers=as_json)),
        (422, client.post(moves, json=version | {"moves": "draw"})),
        (400, client.post(moves, json=version | {"moves": ["draw", "draw"]})),
        (404, client.post("matches/..%5C..%5Cx/open", json={})),
        (404, client.get("records/1/review")),
        (400, client.post("matches", json={"game": "duizenden", "opponents": [opponent]})),
        (400, client.post("matches", json={"game": "duizenden", "opponents": ["os:getcwd"]})),
        (
            400,
            client.post(
                "matches", json={"game": "duizenden", "opponents": ["greedy"], "rules": {"seed": 1}}
            ),
        ),
    ]
    assert [it.status_code for _, it in responses] == [status for status, _ in responses]
    assert client.post(f"matches/{state['id']}/open", json={}).json()["state"] == state
    assert len(client.get("history").json()["unfinished"]) == 1


def test_hints_and_rematches_count_apart(client):
    first = sit(client, "eenendertigen", lives=1)
    won = first["view"]["seat"] in finish(client, first)["view"]["winners"]
    rematch = client.post(
        f"matches/{first['id']}/rematch", json={"seat": first["view"]["seat"]}
    ).json()
    again = client.post(f"matches/{rematch['id']}/open", json={}).json()["state"]
    assert again["view"] == first["view"]
    finish(client, again)
    while not (hinted := sit(client, "eenendertigen", lives=1))["legal"]:
        pass
    client.post(f"matches/{hinted['id']}/hint", json={"version": hinted["version"]})
    finish(client, hinted)
    unaided, assisted = client.get("history").json()["standings"]
    assert (unaided["assisted"], unaided["matches"], unaided["wins"]) == (False, 1, won)
    assert (assisted["assisted"], assisted["matches"]) == (True, 2)


def test_dropping_out_counts_before_the_match_is_over():
    club, deck = Club(), "7C 8D 9H KS QS JS KD QD JD 7H 8H 7S"
    game = new_game("eenendertigen", decks=[deck], players=3, lives=1)
    with club.match(club.seat(game, ["you", "greedy", "greedy"], 0)) as match:
        match.advance()
        match.play(["pass"])
    assert (match.game.out, match.game.is_over) == ([0], False)
    (standing,) = client_of(club).get("history").json()["standings"]
    assert (standing["matches"], standing["wins"]) == (1, 0)


def test_a_record_file_can_be_reviewed(name):
    path = DATA / "format-1" / f"{name}.jsonl"
    steps = client_of(Club(review=path)).get("records/2/review").json()["steps"]
    assert [it["move"] for it in steps[:-1]] == json.loads(path.read_text().splitlines()[1])[
        "moves"
    ]
    assert all(steps[1]["view"]["hands"])
    assert any(it.get("instead") for it in steps)


def test_named_agents_are_offered_for_their_own_game():
    run = str(DATA / "format-1" / "duizenden-run")
    games = client_of(Club(None, [run])).get("lobby").json()["games"]
    assert (games["duizenden"]["opponents"], games["eenendertigen"]["opponents"]) == (
        [run],
        ["champion"],
    )
    with pytest.raises(KaartspelError, match="plays 'duizenden'"):
        Club("eenendertigen", [run])


def test_a_busy_port_is_passed_over():
    with socket.create_server(("127.0.0.1", 0)) as busy, listen(busy.getsockname()[1]) as listener:
        assert listener.getsockname()[0] == "127.0.0.1"
        assert listener.getsockname() != busy.getsockname()


@pytest.mark.parametrize(
    ("laid", "cards", "kind", "expected"),
    [
        ([], "7H 3H 5H 4H 6H", "meld", ["3H 4H 5H 6H 7H"]),
        ([], "3H * 5H 6H", "meld", ["3H *4H 5H 6H"]),
        ([], "4H 5H *", "meld", ["*3H 4H 5H", "4H 5H *6H"]),
        ([], "KC KD KS *", "meld", ["KC KD *KH KS"]),
        ([], "3H 4H 6H", "meld", "not_a_meld"),
        (["meld 5H 6H 7H"], "4H 8H 9H", "add", ["4H 5H 6H 7H 8H 9H"]),
        (["meld 5H 6H 7H"], "* 9H", "add", ["5H 6H 7H *8H 9H"]),
        (["meld 5H 6H 7H"], "9H", "add", "no_fit"),
    ],
)
def test_picked_cards_become_moves(laid, cards, kind, expected):
    game = new_game("duizenden", decks=[DECK])
    for move in ["draw", "discard 4S", "draw", "discard 6S", "draw", *laid]:
        game.play(move)
    answer = laying.ways(game, cards.split())
    ways = [way for way in answer["ways"] if way["kind"] == kind]
    assert ([" ".join(way["cards"]) for way in ways] or answer["refusals"][kind]) == expected
    for way in ways:
        trial = game.copy()
        for move in way["moves"]:
            trial.play(move)
        assert trial.view(0)["melds"][0] == [way["cards"]]


def test_both_languages_have_every_text_and_every_rule():
    words = [(ROOT / f"play/web/words-{it}.js").read_text(encoding="utf-8") for it in ("en", "nl")]
    english, dutch = (set(re.findall(r"(?m)^  (\w+):", text)) for text in words)
    rules = {f"rule_{key}" for key, _ in new_game("duizenden").spec.refusals.values()}
    assert english == dutch >= rules
