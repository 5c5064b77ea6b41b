"""Asking about a position on the page, and playing on from it."""

import statistics

import pytest
from browsing import PHONE
from hosting import House, played

from kaartspel.envs import new_game
from kaartspel.play.analysis.asking import for_practice

PLAIN = {"game": "eenendertigen", "text": "hand AH KH 7C; pot QH 8S 9D"}
SMALL_PHONE = PHONE | {"viewport": {"width": 360, "height": 640}}


def answers(visitor):
    """The status, or the key of the refusal, of advice and of practice."""
    asked = (visitor.ask(f"position/{it}", **PLAIN) for it in ("hint", "play"))
    return {it.json().get("key", it.status_code) for it in asked}


def test_a_blind_server_gives_no_advice():
    house = House(share=True, blind=True)
    assert answers(house.host()) == answers(house.guest("Anna")) == {"ask_blind"}


@pytest.mark.slow
def test_there_is_no_advice_during_a_match_with_other_people(clock):
    house = House(share=True)
    anna, bob, carl = map(house.guest, ["Anna", "Bob", "Carl"])
    match = house.seat(new_game("duizenden"), anna, bob)
    assert answers(anna) == answers(anna.after_restart(House(share=True))) == {"ask_playing"}
    assert answers(carl) == {200}
    anna.ask(f"matches/{match}/leave")
    clock.now += 3600
    with bob.live(match) as socket:
        socket.receive_json()
        assert answers(anna) == {"ask_playing"}
    clock.now += 3600
    assert (answers(anna), answers(bob)) == ({200}, {"ask_playing"})


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("hand AH AH 7C", {"message": "the position has AH 2 times, and the game has 1"}),
        ("hand AH KH 7C; turn 1", {"rule": "position_turn"}),
    ],
)
def test_a_guest_is_told_why_a_position_is_refused(text, told):
    answer = House(share=True).guest("Anna").ask("position/hint", **PLAIN | {"text": text})
    assert (answer.status_code, answer.json()) == (400, {"key": "position", **told})


@pytest.mark.slow
def test_practice_from_a_position_survives_a_restart_and_can_be_reviewed():
    host = House().host()
    text = "hand AH KH 7C; pot QH 8S 9D; lives 1 0 2; seat 2; turn 0; round 6; wrong_pass"
    match = host.ask("position/play", **PLAIN | {"text": text}).json()["id"]
    before = host.state(match)
    assert (before["seat"], before["why_apart"]) == (2, "practice")
    assert (before["view"]["round"], before["view"]["hand"]) == (6, ["7C", "KH", "AH"])
    host = host.after_restart(House())
    assert host.state(match) == before
    host.finish(match)
    assert host.get(f"matches/{match}/review").status_code == 200
    again = host.ask(f"matches/{match}/rematch", seat=2).json()["id"]
    assert host.state(again)["view"]["hand"] == ["7C", "KH", "AH"]


@pytest.mark.slow
def test_in_practice_a_player_who_passed_has_a_fair_hand():
    """Three random cards are worth about 15, and seldom does anyone pass on less than 20."""
    games = (for_practice("eenendertigen", f"{PLAIN['text']}; passed") for _ in range(13))
    assert statistics.median(it.view(1)["worth"] for it in games) >= 19


def test_the_text_of_a_position_is_given_only_after_the_match():
    house = House()
    match = house.seat(played(new_game("eenendertigen", 0), "keep"), "greedy", 0)
    assert house.host().get(f"matches/{match}/position?at=0").json()["key"] == "not_over"


@pytest.mark.slow
@pytest.mark.parametrize("player", [SMALL_PHONE], indirect=True)
def test_advice_takes_a_tap_for_each_card_and_one_more(player):
    player.visit("#/lobby")
    player.click("eenendertigen")
    player.click("ask")
    for card in "AH", "KH", "7C", "QH", "8S", "9D":
        player.key(f"key-{card}").wait_for()
        assert player.has_in_sight('.keys button:enabled, .ask .card, [data-key="advise"]')
        player.key(f"key-{card}").tap()
    player.click("advise")
    player.reads(".hint li", "7♣.*V♥.*van 21 naar 31")
    player.reads(".assumed", "Niemand heeft gepast")
    player.click(player.page.locator(".ask > details summary"))
    player.key("passed").select_option(index=1)
    player.page.reload()
    player.click("play-on")
    view = player.settle().view(0)
    assert (view["hand"], view["passer"], player.saved.replayed) == (["7C", "KH", "AH"], 1, True)


@pytest.mark.slow
def test_melds_are_tapped_in_and_a_bad_one_is_refused(player):
    player.visit("#/ask/duizenden/hand 8H KD KS 2S 9C; pile KH")
    player.click("melds-0-0")
    for card in "5H", "*":
        player.click(f"key-{card}")
    player.click("advise")
    player.reads("#toast", "no run or set")
    player.click("melds-0-0", position={"x": 20, "y": 10})
    player.click("key-7H")
    player.click("play-on")
    assert player.settle().view(0)["melds"] == [[["5H", "*6H", "7H"]], []]


@pytest.mark.slow
def test_a_reviews_position_is_copied_and_opened(player):
    game = new_game("eenendertigen", decks=["AH KH 7C 7D 8D JS QH 8S 9D"], lives=1)
    match = player.house.seat(played(game, "keep, swap 7C QH, verbied"), 0, "greedy")
    player.page.context.grant_permissions(["clipboard-read"])
    player.visit(f"#/review/matches/{match}/0/1")
    player.click("position")
    player.click("copy")
    assert player.page.evaluate("navigator.clipboard.readText()").startswith(
        "hand 7C KH AH; pot 9D QH 8S;"
    )
    player.click("ask")
    player.click("advise")
    player.reads(".ask .hint li", "7♣ for Q♥")
