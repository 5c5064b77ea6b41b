"""The life of a table: before the deal, while someone is awaited, and on to the next match."""

import pytest
from helpers import played_out
from hosting import House, hear, played

from kaartspel.envs import new_game
from kaartspel.play import limits
from kaartspel.play.server import live
from kaartspel.play.tables.live import Screen


@pytest.fixture
def house(clock):
    return House(share=True)


@pytest.fixture
def people(house):
    return [house.guest(it) for it in ("Anna", "Bram", "Cor")]


def tables(visitor):
    return [it["id"] for it in visitor.get("tables").json()]


def finished(house, *occupants, **rules):
    game = new_game("eenendertigen", 0, players=len(occupants), lives=1, **rules)
    return house.seat(played_out(game), *occupants)


def test_a_table_outlives_its_opener_and_closes_with_the_last_to_leave(house, people):
    anna, bram, cor = people
    started, left = (anna.start("eenendertigen", None, None) for _ in range(2))
    for match in started, left:
        bram.ask(f"matches/{match}/join")
        anna.ask(f"matches/{match}/leave")
    bram.ask(f"matches/{started}/fill")
    assert (bool(bram.state(started)["view"]), tables(cor)) == (True, [left])
    bram.ask(f"matches/{left}/leave")
    assert (tables(cor), house.lobby.store.path(left).exists()) == ([], False)


def test_seats_of_people_who_are_removed_or_long_gone_come_free(house, people, clock):
    anna, bram, cor = people
    _, brams, cors = (it.start("eenendertigen", None, None) for it in people)
    bram.ask(f"matches/{cors}/join")
    house.host().ask(f"guests/{anna.number}/remove")
    clock.now += limits.ABANDONED - 1
    assert set(tables(cor)) == {brams, cors}
    clock.now += 2
    (table,) = cor.get("tables").json()
    assert sorted(it["kind"] for it in table["seats"]) == ["open", "open", "you"]


def test_the_host_closes_a_table_only_before_the_deal(house, people):
    anna, host = people[0], house.host()
    waiting, dealt = anna.start("eenendertigen", None), anna.start("eenendertigen", "greedy")
    assert host.ask(f"matches/{dealt}/close").json()["key"] == "started"
    with anna.live(waiting) as socket:
        hear(socket)
        host.ask(f"matches/{waiting}/close")
        assert hear(socket) == {"refused": {"key": "no_seat"}}
    assert tables(host) == []


def test_the_next_match_keeps_the_seats_for_those_who_played(house, people):
    anna, bram, cor = people
    match = finished(house, anna, bram)
    sequel = anna.ask(f"matches/{match}/again").json()["id"]
    assert (tables(bram), tables(cor)) == ([sequel], [])
    assert cor.ask(f"matches/{sequel}/join").json() == {"key": "no_seat"}
    assert {"kind": "person", "name": "Bram", "is_expected": True} in anna.state(sequel)["seats"]
    assert bram.ask(f"matches/{match}/again").json()["id"] == sequel
    assert bram.state(sequel)["view"]


@pytest.mark.slow
@pytest.mark.parametrize("how", ["open-seats", "fill", "leave"])
def test_whoever_misses_the_next_match_is_told_so(house, people, how):
    anna, bram, cor = people
    match = finished(house, anna, bram)
    sequel = anna.ask(f"matches/{match}/again").json()["id"]
    anna.ask(f"matches/{sequel}/{how}")
    assert (cor.ask(f"matches/{sequel}/join").status_code == 200) == (how == "open-seats")
    assert bram.ask(f"matches/{match}/again").json() == {"key": "sequel_gone"}
    assert tables(bram) == []
    assert [bram.ask(f"matches/{match}/again", anew=True).json()["id"]] == tables(bram)


def test_in_a_blind_study_every_table_with_a_guest_is_the_studys_own():
    house = House("duizenden", ["expert"], {"players": 3, "target": 50}, blind=True, share=True)
    anna, host = house.guest("Anna"), house.host()
    earlier = [finished(house, host, anna), finished(house, host, "greedy", "greedy", anna)]
    tables = [host.ask(f"matches/{it}/again").json()["id"] for it in earlier]
    for match in *tables, host.start("duizenden", None, "greedy"):
        anna.ask(f"matches/{match}/join")
        saved, seats = house.lobby.store.read(match), anna.state(match)["seats"]
        assert (saved.blind, [*saved.agents.values()]) == (True, ["expert"])
        assert (saved.record.game, saved.record.rules["target"]) == ("duizenden", 50)
        assert sorted(it["name"] for it in seats) == ["", "", "?"]
    assert not house.lobby.store.read(host.start("eenendertigen", "greedy")).blind


def test_a_vanished_opener_is_not_dealt_in_though_nobody_has_the_lobby_open(
    house, people, clock, monkeypatch
):
    monkeypatch.setattr(live, "HEARTBEAT", 0.01)
    anna, bram, cor = people
    alone, joined, watched = (anna.start("eenendertigen", *[None] * it) for it in (1, 2, 2))
    for match in joined, watched:
        bram.ask(f"matches/{match}/join")
    with bram.live(watched) as socket:
        hear(socket)
        clock.now += limits.ABANDONED / 2
        bram.get("session")
        clock.now += limits.ABANDONED / 2
        assert "Anna" not in str(hear(socket)["state"]["seats"])
    assert cor.ask(f"matches/{alone}/join").json() == {"key": "no_seat"}
    cor.ask(f"matches/{joined}/join")
    assert sorted(it["kind"] for it in cor.state(joined)["seats"]) == ["open", "person", "you"]


def test_someone_in_the_lobby_hears_that_the_cards_were_dealt(people, clock):
    anna, bram, cor = people
    match = anna.start("eenendertigen", None)
    anna.start("eenendertigen", "greedy")

    def under_way(visitor):
        return [it["id"] for it in visitor.get("session").json()["under_way"]]

    assert under_way(anna) == []
    bram.ask(f"matches/{match}/join")
    assert (under_way(anna), under_way(cor)) == ([match], [])
    clock.now += limits.ABANDONED
    assert under_way(anna) == []


def test_an_absent_players_seat_can_go_to_an_agent_and_back(house, people, clock):
    anna, bram, _ = people
    match = house.seat(new_game("eenendertigen", 0), anna, bram)
    hand_over, table = f"matches/{match}/hand-over", house.lobby.tables[match]
    table.watch(screen := Screen(bram.number, lambda _: None))
    clock.now += 2 * limits.GONE
    table.unwatch(screen)
    clock.now += limits.GONE - 1
    assert anna.ask(hand_over, seat=1).json() == {"key": "not_absent"}
    clock.now += 2
    assert (anna.state(match)["away"], anna.state(match)["absent"]) == ([1], [1])
    assert bram.ask(hand_over, seat=0).json() == {"key": "not_absent"}  # Nobody waits for her.
    anna.ask(hand_over, seat=1)
    state = anna.state(match)
    assert (state["stood_in"], state["why_apart"], bool(state["legal"])) == ([1], "stand_in", True)
    bram.ask(f"matches/{match}/come-back")
    anna.step(state)
    assert (bool(bram.state(match)["legal"]), bram.state(match)["counts_apart"]) == (True, True)


def test_no_reconnection_winds_back_the_clock_of_an_idle_seat(house, people, clock, monkeypatch):
    monkeypatch.setattr(live, "HEARTBEAT", 0.01)
    anna, bram, _ = people
    match = house.seat(new_game("eenendertigen", 0), anna, bram)
    table, screen = house.lobby.tables[match], Screen(bram.number, lambda _: None)
    table.watch(screen)
    for _ in range(4):
        clock.now += (limits.IDLE - 1) / 4
        table.unwatch(screen)
        table.watch(screen)
        assert anna.state(match)["absent"] == []
    with anna.live(match) as socket:
        hear(socket)
        clock.now += 2
        assert hear(socket)["state"]["absent"] == [1]
    assert anna.ask(f"matches/{match}/hand-over", seat=1).status_code == 200


def test_only_what_the_lobby_lists_as_unfinished_counts_for_the_limit(house, people, monkeypatch):
    monkeypatch.setattr(limits, "UNFINISHED_EACH", 1)
    anna = people[0]
    game = new_game("eenendertigen", 0, ["7C 8D 9H KS QS JS KD QD JD 7H 8H 7S"], players=3, lives=1)
    dropped_out = house.seat(played(game, "keep"), anna, "greedy", "greedy")
    anna.ask(f"matches/{dropped_out}/moves", version=0, moves=["pass"])
    assert not house.lobby.store.read(dropped_out).record.winners
    match = anna.start("eenendertigen", "greedy")
    assert anna.ask("matches", game="eenendertigen", others=["greedy"]).status_code == 429
    anna.ask(f"matches/{match}/leave")
    assert anna.start("eenendertigen", "greedy")
