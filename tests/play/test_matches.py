"""One person against agents, through the page's requests."""

import asyncio
import json
import mimetypes
import os
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers import DATA, ROOT, played_out
from hosting import ORIGIN, House, four_left, hear, played, rival_jokers, seat, second_turn

from kaartspel.agents import Agent
from kaartspel.arena import read_records
from kaartspel.envs import GAMES, KaartspelError, new_game
from kaartspel.play.games import table_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.past import history
from kaartspel.play.past.exports import as_record_file
from kaartspel.play.past.results import against_people, results
from kaartspel.play.server.app import make_server
from kaartspel.play.tables.live import Screen
from kaartspel.play.words import WEB, words

RUN = DATA / "format-1" / "duizenden-run"
HAND = "6H 7H 9H 5C 5D 5S 2C 3C 9D 9S KH QH AD"
DROPS_OUT = "7C 8D 9H KS QS JS KD QD JD 7H 8H 7S"  # For three, where seat 0 passes.


@pytest.fixture
def house():
    return House()


@pytest.fixture
def you(house):
    return house.host()


def test_the_page_gets_its_seats_view_and_nothing_else(house, you, name):
    match = you.start(
        name,
        "greedy",
        "greedy",
        **{"duizenden": {"max_rounds": 1}, "eenendertigen": {"lives": 1}}[name],
    )
    state = you.state(match)
    record = house.lobby.store.read(match).record
    game, seat = record.replay(), state["seat"]
    with you.live(match) as socket:
        hear(socket)
        while not state["view"]["is_over"]:
            if state["legal"] and state["version"] % 10 == 0:
                assert you.get(f"matches/{match}/review").status_code == 400
                assert you.ask(f"matches/{match}/rematch", seat=0).status_code == 400
            assert str(record.seed) not in you.step(state).text
            while True:
                frames, state = (update := hear(socket)).values()
                assert str(record.seed) not in str(update)
                for frame in frames:
                    game.play(frame["entry"]["move"])
                    assert frame["view"] == game.redeal(seat, 0).view(seat)
                assert state["legal"] == [] or game.to_move == seat
                if state["legal"] or state["shows_round"]:
                    break
    assert game.is_over


@pytest.mark.parametrize("guess", ["discard AS", "meld 5C 6C 7C"])
def test_refused_moves_do_not_tell_the_top_of_the_deck(house, you, guess):
    answers = set()
    hands = "5C 6C 2H 4H 6H 8H TH QH 2D 4D 6D 8D TD 2C 4C 8C TC QC 3D 5D 7D 9D JD 3H 5H 7H"
    for top in "AS", "7C", "KS":
        match = house.seat(new_game("duizenden", 0, [f"{hands} 9S {top}"]), you, "greedy")
        for action, body in (
            ("moves", {"moves": ["draw", guess]}),
            ("ways", {"after": ["draw"], "cards": ["AS"]}),
            ("hint", {"after": ["DRAW"]}),
        ):
            response = you.ask(f"matches/{match}/{action}", version=0, **body)
            answers.add((response.status_code, response.text))
    assert answers == {(400, '{"rule":"one_move"}')}


def test_what_was_laid_can_be_taken_back_until_the_discard(house, you):
    game = second_turn(HAND, top="8H")
    match = house.seat(game, you, "greedy")
    views = []
    for moves in ["take", "meld 6H 7H 8H"], ["add 9H high"], ["meld 5C 5D 5S"]:
        views.append((state := you.state(match))["view"])
        you.ask(f"matches/{match}/moves", version=state["version"], moves=moves)
    you = House().host()  # Also after a restart.
    for view in reversed(views):
        you.ask(f"matches/{match}/undo", version=you.state(match)["version"])
        assert you.state(match)["view"] == view
    assert house.lobby.store.read(match).record.moves == game.moves
    for moves in ["draw"], ["meld 5C 5D 5S", "discard AD"]:
        you.ask(f"matches/{match}/moves", version=you.state(match)["version"], moves=moves)
        refused = you.ask(f"matches/{match}/undo", version=you.state(match)["version"])
        assert refused.json()["key"] == "nothing_to_undo"


def notes(game, move):
    entry, _ = table_game(game.name).play(game, move)
    return {note["key"]: note["values"] for note in entry["notes"]} or entry.get("onto")


def test_the_log_says_what_a_move_did():
    game = four_left("6H 7H 9H AS", "8H")
    assert notes(second_turn(HAND, "8H"), "take") == {"detail_took": [3]}
    played(game, "take, meld 6H 7H 8H")
    assert notes(game, "add 9H high") == ["6H", "7H", "8H"]
    assert notes(rival_jokers(), "swap 6S") == {"detail_joker_of": [{"seat": 1}]}
    game = new_game("duizenden", 0, players=6)
    while game.view(0)["deck_size"] or game.view(0)["phase"] == "draw":
        game.play(game.legal_moves()[0 if game.view(0)["phase"] == "draw" else -1])
    assert notes(game, game.legal_moves()[-1]) == {"note_reshuffled": [2]}

    deck = "7H KS TS JC TD JH 7C 8D 9D AD 8S QC"
    game = new_game("eenendertigen", decks=[deck], swap_all=True, max_laps=2, lives=1)
    assert notes(game, "keep") == {"note_vuile_was": [["7C", "8D", "9D"]]}
    assert notes(game.copy(), "pass") == {"note_last_lap": []}
    assert notes(game.copy(), "swap all") == {"note_swap_all": []}
    assert notes(game, "swap 7H 8S") is None
    assert notes(game, "swap JH 7H") == {"note_lap_limit": []}
    assert notes(played(game, "pass"), "pass") == {"note_out": [{"seat": 1}]}


def test_a_move_sent_twice_is_played_once(you):
    state = you.state(you.start("duizenden", "greedy"))
    with ThreadPoolExecutor(4) as threads:
        tabs = [you, you, House().host(), House().host()]
        statuses = [it.status_code for it in threads.map(lambda tab: tab.step(state), tabs)]
    assert sorted(statuses) == [200, 409, 409, 409]


@pytest.mark.slow
def test_a_match_survives_a_restart(house, you, name):
    match = seat(house.lobby, new_game(name, 0), 0, "greedy")
    for _ in range(4):
        you.step(you.state(match))
    assert House().host().state(match) == you.state(match)
    assert Lobby(name, ["Greedy"]).dealer.sit() == match


@pytest.mark.slow
def test_stored_matches_open_and_the_hosts_can_be_finished(house, you):
    files = list(DATA.glob("format-*/matches/*.json"))
    for file in files:
        (house.lobby.store.folder / file.name).write_bytes(file.read_bytes())
    assert (len(house.lobby.store.matches()), house.lobby.store.problems()) == (len(files), [])
    for file in DATA.glob("format-1/matches/*.json"):
        assert file.stem in [it["id"] for it in you.get("history/unfinished").json()["matches"]]
        you.finish(file.stem)
        old, new = json.loads(file.read_text())["record"], house.lobby.store.read(file.stem).record
        assert new.moves[:5] == old["moves"]
        assert new.winners


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"swap JC AH"', '"swap JC JC"', "move 2 is illegal"),
        ('"winners":[]}}', '"win', "Unterminated string"),
        ('"environment":0', '"environment":99', "newer version of the game"),
        ('{"format":1,"id"', '{"format":99,"id"', "newer kaartspel"),
        ('"seat":0', '"seat":7', "do not sit at its table"),
        ('"game":"eenendertigen"', '"game":"jokeren"', "unknown game"),
    ],
)
def test_a_damaged_match_is_named_and_left_alone(old, new, cause):
    house = House("eenendertigen", ["greedy"], {"lives": 2})
    text = (DATA / "format-1/matches/45c1c29648fb5338.json").read_text().replace(old, new)
    (path := house.lobby.store.folder / "45c1c29648fb5338.json").write_text(text)
    assert house.lobby.dealer.sit() != path.stem
    (problem,) = house.host().get("history").json()["problems"]
    assert str(path) in problem
    assert cause in problem
    assert house.host().ask(f"matches/{path.stem}/come-back").json()["message"] == problem
    assert path.read_text() == text


def test_a_move_that_cannot_be_saved_is_not_made(house, you, monkeypatch):
    state = you.state(you.start("duizenden", "greedy"))
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", lambda _: os.stat("no such file"))
        assert you.step(state).status_code == 507
    assert you.state(state["id"]) == state


def test_no_screen_is_sent_a_position_that_was_not_saved(house, you, monkeypatch):
    match, updates = house.seat(new_game("duizenden", 0), you, "greedy"), []
    state, table = you.state(match), house.lobby.tables[match]
    screens = Screen(you.number, updates.append), Screen(you.number, lambda _: None)
    for screen in screens:
        table.watch(screen)
    monkeypatch.setattr(os, "fsync", lambda _: os.stat("no such file"))
    assert you.ask(f"matches/{match}/moves", version=0, moves=["draw"]).status_code == 507
    table.unwatch(screens[1])
    assert len(updates) > 2
    assert all(it == {"frames": [], "state": state} for it in updates)


def test_a_hint_without_a_choice_does_not_count(house, you):
    for deck, counts in ("AS KS TS JC TH JH 7H 8D QD", False), ("7H KS TS JC TH JH AS 8D QD", True):
        match = house.seat(played(new_game("eenendertigen", 0, [deck]), "keep"), you, "greedy")
        assert you.ask(f"matches/{match}/hint", version=0).status_code == 200
        assert house.lobby.store.read(match).counts_apart == counts


def test_windows_gets_a_loop_that_keeps_listening_and_the_right_file_types(monkeypatch):
    kinds = {".html": "text/html", ".css": "text/css", ".js": "javascript", ".svg": "image/svg"}
    mimetypes.init()
    for suffix in kinds:
        monkeypatch.setitem(mimetypes.types_map, suffix, "text/plain")  # As the registry may say.
    house = House()
    for file in "index.html", "page/page.css", "app.js", "icon.svg":
        sent = house.host().get(f"{ORIGIN}/{file}").headers["content-type"]
        assert kinds[os.path.splitext(file)[1]] in sent
    config = make_server(house.app).config
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        assert config.get_loop_factory() is asyncio.SelectorEventLoop


def test_a_saved_match_can_be_reviewed_once_it_is_over(house, you):
    game = new_game("eenendertigen", 0, lives=1)
    unfinished = house.lobby.store.path(house.seat(game, you, "greedy"))
    with pytest.raises(KaartspelError, match="not over"), as_record_file(unfinished):
        pass
    game = played_out(game)
    with as_record_file(house.lobby.store.path(house.seat(game, "greedy", you))) as path:
        assert House(records=path).host().get("records/1/review").json()["seat"] == 1
        (record,) = read_records(path)
        with as_record_file(path) as same:
            assert same == path
    assert (record.moves, record.agents) == (game.moves, ["greedy", "host"])


def test_bad_requests_get_a_4xx_and_change_nothing(you):
    state = you.state(you.start("duizenden", "greedy"))
    moves, version = f"matches/{state['id']}/moves", {"version": state["version"]}
    as_json = {"Content-Type": "application/json"}
    responses = [
        (403, you.step(state, headers={"Host": "evil.example"})),
        (403, you.step(state, headers={"Origin": "http://127.0.0.1:9999"})),
        (403, you.step(state, headers={"Origin": "null"})),
        (413, you.post(moves, json=version | {"moves": ["x" * 10_000]})),
        (411, you.post(moves, content=iter([b"{}"]), headers=as_json)),
        (415, you.post(moves, content=json.dumps(version | {"moves": ["draw"]}))),
        (422, you.post(moves, content=b"{", headers=as_json)),
        (422, you.post(moves, json=version | {"moves": "draw"})),
        (400, you.post(moves, json=version | {"moves": ["draw", "draw"]})),
        (404, you.ask("matches/..%5C..%5Cx/skip")),
        (400, you.ask(f"matches/{state['id']}/skip")),
        (404, you.get("records/1/review")),
        (400, you.ask("matches", game="duizenden", others=[str(RUN)])),
        (400, you.ask("matches", game="duizenden", others=["os:getcwd"])),
        (400, you.ask("matches", game="duizenden", others=[None])),
        (400, you.ask("matches", game="duizenden", others=["greedy"], rules={"seed": 1})),
    ]
    assert [it.status_code for _, it in responses] == [status for status, _ in responses]
    assert you.state(state["id"]) == state
    assert you.get("history/unfinished").json()["total"] == 1


def test_a_rematch_has_the_same_deals_and_counts_apart(you):
    first = you.state(you.start("eenendertigen", "greedy", lives=1))
    won = first["seat"] in you.finish(first["id"])["view"]["winners"]
    again = you.ask(f"matches/{first['id']}/rematch", seat=first["seat"]).json()["id"]
    assert you.state(again)["view"] == first["view"]
    you.finish(again)
    unaided, apart = you.get("history").json()["standings"]
    assert (unaided["apart"], unaided["matches"], unaided["wins"]) == (False, 1, won)
    assert (apart["apart"], apart["matches"]) == (True, 1)


def test_dropping_out_finishes_ones_match_and_the_rest_can_be_skipped(house, you):
    game = new_game("eenendertigen", decks=[DROPS_OUT], players=3, lives=1)
    match = house.seat(game, you, "greedy", "greedy")
    you.ask(f"matches/{match}/moves", version=you.state(match)["version"], moves=["pass"])
    assert (you.state(match)["is_out"], you.state(match)["view"]["is_over"]) == (True, False)
    (standing,) = you.get("history").json()["standings"]
    assert (standing["matches"], standing["wins"]) == (1, 0)
    assert [you.get(f"history/{it}").json()["total"] for it in ("finished", "unfinished")] == [1, 0]
    you.ask(f"matches/{match}/skip")
    assert you.state(match)["view"]["is_over"]


def test_practice_is_marked_and_never_taken_up_in_place_of_the_real_match():
    house = House("eenendertigen", ["greedy"], {"lives": 1})
    you, real = house.host(), house.lobby.dealer.sit()
    over = house.seat(played_out(new_game("eenendertigen", 0, lives=1)), you, "greedy")
    practice = you.ask(f"matches/{over}/rematch", seat=0, moves=1).json()["id"]
    assert house.lobby.dealer.sit() == real
    assert [you.state(it)["why_apart"] for it in (real, practice)] == [None, "practice"]
    listed = you.get("history/unfinished").json()["matches"]
    assert {it["id"]: it["why_apart"] for it in listed} == {real: None, practice: "practice"}


def test_a_match_that_is_put_away_stays_unfinished_until_it_is_played_on():
    house = House("eenendertigen", ["greedy"])
    you, match = house.host(), house.lobby.dealer.sit()

    def listed(stage):
        return [it["id"] for it in you.get(f"history/{stage}").json()["matches"]]

    you.ask(f"matches/{match}/leave")
    assert (listed("unfinished"), listed("finished"), listed("put_away")) == ([], [], [match])
    (result,) = results(against_people(house.lobby.store))
    assert (result.matches, result.unfinished) == (0, 1)
    assert house.lobby.dealer.sit() != match
    you.step(you.state(match))
    assert (listed("unfinished")[0], listed("put_away")) == (match, [])


def test_every_match_can_be_reached(house, you):
    game = new_game("eenendertigen", 0)
    ids = {house.seat(game, you, "greedy") for _ in range(history.PAGE + 2)}
    pages = [you.get(f"history/unfinished?start={it}").json() for it in (0, history.PAGE)]
    assert {match["id"] for page in pages for match in page["matches"]} == ids


def test_an_agent_is_one_opponent_however_it_is_typed(tmp_path):
    (tmp_path / "runs/mine").mkdir(parents=True)
    (tmp_path / "runs/mine/best.safetensors").write_bytes((RUN / "best.safetensors").read_bytes())
    spellings = (
        "runs/mine",
        "runs/mine/",
        "./runs/../runs/mine/best.safetensors",
        f"{tmp_path}/runs/mine",
    )
    (match,) = {Lobby("duizenden", [it], {"max_rounds": 1}).dealer.sit() for it in spellings}
    you = House(None, ["runs/mine/"]).host()
    offers = you.get("lobby").json()["games"]
    assert [offers[it]["others"] for it in offers] == [[os.path.join("runs", "mine")], ["champion"]]
    seat = you.finish(match)["seat"]

    you = House().host()
    for action, body in ("rematch", {"seat": seat}), ("again", {}):
        assert you.ask(f"matches/{match}/{action}", **body).json()["key"] == "needs_stand_in"
        new = you.ask(f"matches/{match}/{action}", stand_in=True, **body).json()["id"]
        assert {"kind": "agent", "name": "champion"} in you.state(new)["seats"]
    with pytest.raises(KaartspelError, match="plays 'duizenden'"):
        Lobby("eenendertigen", ["runs/mine"])


class Ponderer(Agent):
    """Writes its own `choose`, and keeps what it was handed."""

    may_move, is_thinking, handed = threading.Event(), threading.Event(), []

    def __init__(self, game, seed):
        self.asked = 0

    def choose(self, game):
        self.is_thinking.set()
        assert self.may_move.wait(60)
        self.asked += 1
        self.handed.append((game.to_move, self.asked, game.seed))
        return game.legal_moves()[-1]


def test_an_agent_that_thinks_holds_up_no_table_and_remembers_its_own(monkeypatch):
    monkeypatch.setitem(sys.modules, "ponderers", sys.modules[__name__])
    house, agent = House("duizenden", ["ponderers:Ponderer"]), "ponderers:Ponderer"
    you = house.host()
    match = house.seat(new_game("duizenden", 7, players=3), agent, agent, you)
    with ThreadPoolExecutor(1) as thread:
        slow = thread.submit(house.host().state, match)
        assert Ponderer.is_thinking.wait(60)
        assert you.step(you.state(you.start("duizenden", "greedy"))).status_code == 200
        with you.live(match) as socket:  # Nor its own: someone can sit down there meanwhile.
            assert hear(socket)["state"]["version"] == 0
            Ponderer.may_move.set()
        state = slow.result()
    for _ in range(2):
        you.step(state)
        state = you.state(match)
    for own in 0, 1:
        counts = [asked for mover, asked, _ in Ponderer.handed if mover == own]
        assert counts == list(range(1, max(len(counts), 4) + 1))
    assert 7 not in [seed for *_, seed in Ponderer.handed]


def test_an_agent_that_fails_loses_no_move(house, you, monkeypatch, caplog):
    match = house.seat(new_game("eenendertigen", 0), you, "greedy")
    with monkeypatch.context() as patch:
        patch.setattr(Agent, "choose", lambda *_: 1 / 0)
        assert you.state(match)["problem"]["key"] == "agent_failed"
    assert "ZeroDivisionError" in caplog.text
    assert (you.state(match)["problem"], bool(you.state(match)["legal"])) == (None, True)


def test_both_languages_have_every_text():
    python = "".join(it.read_text(encoding="utf-8") for it in (ROOT / "play").rglob("*.py"))
    page = "".join(it.read_text(encoding="utf-8") for it in WEB.rglob("*.js"))
    shipped = [GAMES[it] for it in Lobby().setup.games(0)]
    needed = {
        *(f"rule_{key}" for spec in shipped for key, _ in spec.refusals.values()),
        *(f"error_{key}" for key in re.findall(r'Refused\(\s*"(\w+)"', python)),
        *re.findall(r'"((?:note|detail|reason|reading|remark)_\w+)"', python),
        *re.findall(r'\b(?:t|rich)\(\s*"(\w+)"', page),
    }
    english, dutch = words("en"), words("nl")
    assert needed - set(english) == set()
    slots = [
        {key: set(re.findall(r"{\d}", it)) for key, it in texts.items()}
        for texts in (english, dutch)
    ]
    assert slots[0] == slots[1]


@pytest.mark.slow
def test_the_table_imports_nothing_slow():
    code = """if True:
        import sys, kaartspel.cli.main, kaartspel.play.terminal as terminal
        terminal.sit_down(terminal.Lobby("eenendertigen"))
        print("loaded:", *{"torch", "fastapi", "scipy.stats", "matplotlib"} & set(sys.modules))
    """
    output = subprocess.check_output([sys.executable, "-P", "-c", code], input=b"1\n1\n")
    assert output.splitlines()[-1] == b"loaded:"


def test_the_score_pad_has_every_round_and_places_go_by_who_lasted_longest(house, you):
    """Seat 1 is lowest in the first round, and seats 0 and 3 in the second."""
    decks = ["KS QS JS 7C 8D 9H KD QD JD KH QH JH 7H 8H TS", "KS QS JS 7C 8D 9H 7D 8S 9C 7H 8H TS"]
    game = new_game("eenendertigen", 0, decks, players=4, lives=1)
    played(game, "keep, pass, pass, pass, pass")
    match = house.seat(game, "greedy", you, "greedy", "greedy")
    assert you.state(match)["pad"]["places"][1] == 4
    match = house.seat(played(game, "keep, pass, pass, pass"), you, *["greedy"] * 3)
    pad = you.state(match)["pad"]
    assert pad["scores"] == [[1, 1, 1, 1], [1, 0, 1, 1], [0, 0, 1, 0]]
    assert pad["places"] == [2, 4, 1, 2]
    listed = {it["id"]: it for it in you.get("history/finished").json()["matches"]}
    assert (listed[match]["place"], listed[match]["house_rules"]) == (2, {"lives": 1})
