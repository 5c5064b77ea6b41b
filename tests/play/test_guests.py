"""A guest stays the same person, under a name that is their own, until they are removed."""

import json
import os
import shutil

import pytest
from helpers import DATA
from hosting import ORIGIN, House, hear

from kaartspel.envs import KaartspelError
from kaartspel.play.errors import Refused
from kaartspel.play.players.nicknames import checked_name

FAMILY = "\U0001f468\u200d\U0001f469\u200d\U0001f467"


@pytest.fixture
def house():
    return House(share=True)


def test_a_guest_is_known_after_a_restart_and_is_no_host(house):
    anna, invitation = house.guest("  Anna\u202e  B "), house.invitation
    (secret,) = anna.cookies.values()
    assert secret not in house.lobby.guests.path.read_text()
    assert os.name == "nt" or house.lobby.guests.path.stat().st_mode & 0o77 == 0
    anna = anna.after_restart(house := House(share=True))
    assert (anna.get("session").json()["name"], house.invitation) == ("Anna B", invitation)
    for path in "guests/1/remove", "guests/1/forget", "guests/0/link", "invitation", "sit":
        assert anna.ask(path).status_code == 403
    for path in "guests", "invitation.svg", "guests/0/link.svg":
        assert anna.get(path).status_code == 403
    house.host().ask("invitation")
    assert (house.stranger().get(invitation).status_code, anna.me) == (403, 1)


def test_an_answer_that_is_lost_costs_no_name(house):
    anna = house.newcomer()
    cookies = dict(anna.cookies)
    for _ in range(2):
        anna.cookies = cookies  # As if no answer had ever come.
        assert anna.ask("join", name="Anna").status_code == 200
    anna.get(house.invitation)
    assert (anna.me, house.lobby.guests.list.names) == (1, {1: "Anna"})


def test_a_link_of_their_own_brings_a_guest_back_in_another_browser(house):
    anna, bram, host = house.guest("Anna"), house.guest("Bram"), house.host()
    match, other_browser = anna.start("eenendertigen", "greedy"), house.newcomer()
    assert other_browser.ask("join", name="anna").json() == {"key": "name_taken"}
    link = anna.ask("guests/1/link").json()["link"]
    assert host.ask("guests/1/link").json()["link"] == link
    for stranger in bram, other_browser:
        assert stranger.ask("guests/1/link").status_code == 403
        assert stranger.get("guests/1/link.svg").status_code == 403
    for browser in other_browser, bram, host:
        browser.get(link)
    assert [it.me for it in (anna, other_browser, bram, host)] == [1, 1, 2, 0]
    assert other_browser.state(match) == anna.state(match)


def test_two_servers_on_one_computer_keep_their_guests(house, monkeypatch, tmp_path):
    anna = house.guest("Anna")
    monkeypatch.setenv("KAARTSPEL_DATA", str(tmp_path / "other"))
    elsewhere = anna.after_restart(other := House(share=True))
    elsewhere.get(other.invitation)
    elsewhere.ask("join", name="Anna B")
    names = [elsewhere.after_restart(it).get("session").json()["name"] for it in (house, other)]
    assert names == ["Anna", "Anna B"]


def test_a_removed_guest_stays_out_until_the_host_lets_them_back(house):
    anna, bram, host = house.guest("Anna"), house.guest("Bram"), house.host()
    match = anna.start("eenendertigen", "greedy")
    old_links = house.invitation, anna.ask("guests/1/link").json()["link"]
    anna.state(match)
    with anna.live(match) as socket:
        hear(socket)
        host.ask("guests/1/remove")
        house.lobby.tables[match].announce()
        assert hear(socket) == {"refused": {"key": "removed"}}
    for link in *old_links, house.invitation:
        assert anna.get(link).status_code == 403
        assert anna.ask("join", name="Anna B").json() == {"key": "removed"}
    assert [house.stranger().get(it).status_code for it in old_links] == [403, 403]
    assert bram.me == 2
    anna.get(host.ask("guests/1/link").json()["link"])
    assert anna.state(match)["id"] == match
    assert house.stranger().get(old_links[1]).status_code == 403


@pytest.mark.parametrize(
    "name",
    [
        FAMILY * 24,
        "\u0639\u0644\u06cc\u200c\u0631\u0636\u0627",  # Persian, with a half-space.
        "\U0001fae9",  # An emoji of 2024.
        "\u2764\ufe0f",
        "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",  # A flag.
        "Анна",
        "Annabel",
        "Anna 2",
        "Youri",
    ],
    ids=lambda name: ascii(name[:8]),
)
def test_a_name_stays_whole(name):
    assert checked_name(name, ["Anna"]) == name


@pytest.mark.parametrize(
    ("key", "names"),
    [
        ("name", ["", " ", "\u3164", "\u2800", "\u200d\ufe0f", "\u0301", "\ud800", "x" * 25]),
        ("name", ["a" + "\u0316" * 30]),
        ("name_taken", ["anna", "An\u200bna", "Anna\u200d", "Anna\u3164", "A n n a", "Ａｎｎａ"]),
        ("name_taken", ["Zoe\u0308", "Zoe\u200d\u0308"]),
        ("name_mixed", ["\u0410nna", "DJ \u0410nna"]),
        ("name_taken", ["Ann \u0410", "Ann \u0391"]),
        ("name_reserved", ["You", "jij", "Champion", "Kampioen 2", "Host", "Home agent 1"]),
    ],
)
def test_a_name_is_refused_if_it_is_blank_or_reads_as_another(key, names):
    for name in names:
        with pytest.raises(Refused) as refusal:
            checked_name(name, ["Anna", "Zoë"])
        assert refusal.value.key == key, ascii(name)


@pytest.mark.parametrize("stored", ["format-2", "format-3"])
def test_stored_guests_and_their_match_open(tmp_path, stored):
    shutil.copytree(DATA / stored / "matches", tmp_path / "data/matches")
    shutil.copy(DATA / stored / "guests.json", tmp_path / "data")
    house = House(share=True)
    before, after = (
        json.loads(it.read_text())
        for it in (DATA / stored / "guests.json", house.lobby.guests.path)
    )
    assert all(after[key] == value for key, value in before.items() if key != "format")
    anna = house.stranger()
    anna.cookies["kaartspel"] = "2" * 24
    anna.get(f"{ORIGIN}/")
    del anna.cookies["kaartspel"]  # Another server of that age may overwrite it.
    (listing,) = anna.get("history/unfinished").json()["matches"]
    state = anna.state(listing["id"])
    assert [it["name"] for it in state["seats"]] == ["", "Bram", "greedy"]
    assert (state["view"]["melds"][0], state["can_undo"]) == ([["4C", "5C", "6C"]], True)


def test_a_lost_guest_list_breaks_nothing_and_gives_nobody_anothers_matches(house):
    match, path = house.guest("Anna").start("eenendertigen", "greedy"), house.lobby.guests.path
    alone = House().host()
    path.write_text('{"format": 1, "na')
    assert alone.get("session").status_code == 200
    assert "guests.json" in alone.get("history").json()["problems"][0]
    with pytest.raises(KaartspelError, match=r"guests\.json cannot be opened, and is left"):
        House(share=True)
    path.write_text("")
    assert alone.get("session").status_code == 200
    assert House(share=True).guest("Bram").ask(f"matches/{match}/come-back").status_code == 404


def test_each_word_of_a_name_may_have_its_own_alphabet():
    for name in "DJ Саша", "Team Ω":
        assert checked_name(name, ["Anna"]) == name
