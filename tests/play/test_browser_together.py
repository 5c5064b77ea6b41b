"""Several people at one table, each in a browser of their own."""

import pytest
from browsing import LAPTOP, PHONE
from helpers import played_out
from playwright.sync_api import expect

from kaartspel.agents import load_agent
from kaartspel.envs import new_game
from kaartspel.play import limits
from kaartspel.play.lobby import dealer

pytestmark = pytest.mark.slow
NAMES = "Anna", "<img src=x>", "Oma"
# Whoever starts goes out in their second turn.
DECK = "2C 2D 2H 3C 3D 3H 4S 5S 6S 9C 9D 9H 9S"


def come_in(player, name, link):
    player.page.goto(link)
    player.page.wait_for_selector(".page .aside")  # What is kept.
    player.key("name").fill(name)
    player.click("join")
    player.key("name").wait_for(state="detached")
    player.number = player.house.lobby.guests.list.last_number


def open_a_table(anna, bram, oma):
    come_in(anna, NAMES[0], anna.house.invitation)
    come_in(bram, NAMES[1], anna.house.invitation)
    anna.click("duizenden")
    anna.key("players").select_option("4")
    for seat, choice in enumerate(["A person", "A person", "Greedy ★★"]):
        anna.key(f"opponent-{seat}").select_option(label=choice)
    anna.click(anna.page.locator("summary"))
    anna.key("max_rounds").fill("1")
    anna.click("deal")
    anna.reads(".waiting", "2 more people")
    bram.click(f"join-{anna.saved.id}")
    anna.reads(".waiting", "one more person")
    come_in(oma, NAMES[2], f"{anna.house.invitation}#/table/{anna.saved.id}")


def test_three_people_and_an_agent_play_through_every_mishap(serve, device, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 1000)
    monkeypatch.setattr(
        dealer, "new_game", lambda name, **rules: new_game(name, 3, [DECK], **rules)
    )
    house = serve(share=True)
    people = anna, bram, oma = [device(house, kind) for kind in (LAPTOP, PHONE, PHONE)]
    open_a_table(anna, bram, oma)
    game, agent = oma.settle(), load_agent("greedy", "duizenden")
    expect(anna.page.locator(".seat .name", has_text=NAMES[1])).to_have_count(1)
    assert anna.key("hint").count() == 0

    def reload():
        bram.page.reload()

    def lose_the_network():
        oma.page.context.set_offline(True)
        oma.reads(".offline:visible", "Geen verbinding")
        anna.reads(".plate:has(.remark)", "Oma.*away")
        oma.page.context.set_offline(False)

    def restart():
        anna.house.stop()
        anna.reads(".offline:visible", "No connection")
        again = serve(share=True, port=house.port)
        for person in people:
            person.house = again

    mishaps = [reload, lose_the_network, restart]
    while not game.is_over:
        if mishaps and game.moves:
            mishaps.pop(0)()
        with anna.house.lobby.tables[anna.saved.id].changing() as match:
            by_seat = {match.saved.seat_of(it.number): it for it in people}
            reading = [it for seat, it in by_seat.items() if match.shows_round(seat)]
        for person in reading:
            person.settle()
            person.leave_result()
        if not reading:
            by_seat[game.to_move].play(game, agent.choose(game))
        game = anna.settle()
    assert not mishaps
    for person in people:
        person.settle()
        expect(person.key("review")).to_be_visible()


def test_the_others_hand_over_a_seat_and_the_host_removes_a_guest(serve, device, monkeypatch):
    monkeypatch.setattr(limits, "GONE", 0)
    house = serve(share=True)
    host, anna = device(house), device(house, PHONE)
    come_in(anna, "Anna", house.invitation)
    host.page.goto(house.host_link)
    host.reads(".invitation", "scan the code")
    assert "host=" not in host.page.url
    host.sit(new_game("eenendertigen", 0), anna.number)
    host.reads(".prompt", "Waiting for Anna")
    host.press("hand-over-1")
    anna.page.goto(host.page.url)
    anna.reads(".prompt", "De computer speelt voor je")
    anna.click("come-back")
    anna.reads(".prompt", "Wachten op Gastheer")

    host.visit("#/guests")
    house.guest("Bram")
    host.reads(".rows", "Anna.*Bram")
    house.lobby.guests.renew_invitation()
    expect(host.key("link")).to_have_value(house.invitation)
    host.click(host.key("remove").first)
    host.click("confirm")
    host.reads(".rows", "removed")
    anna.reads(".page", "toegang ingetrokken")
    anna.page.goto(house.invitation)
    anna.reads("body", "toegang ingetrokken")


def test_a_guest_with_a_wide_name_changes_browser_and_is_called_to_the_table(
    serve, device, monkeypatch
):
    monkeypatch.setattr(limits, "GONE", 0)
    house, name = serve(share=True), "\ufdfd" * limits.NAME
    bram, anna = (device(house, PHONE | {"is_mobile": True}) for _ in range(2))
    anna.visit()
    assert anna.page.evaluate("innerWidth") == PHONE["viewport"]["width"]  # Not zoomed out.
    in_an_app = house.guest(name)
    anna.page.goto(house.invitation)
    anna.key("name").fill(name)
    anna.click("join")
    anna.reads("[role=alert]", "Ben jij dat")
    anna.page.goto(in_an_app.ask("guests/1/link").json()["link"])
    match = house.seat(new_game("eenendertigen", 0), None, in_an_app)
    come_in(bram, "Bram", f"{house.invitation}#/table/{match}")
    anna.reads(".summons", "De kaarten zijn gedeeld voor Eenendertigen met Bram")
    assert anna.has_in_sight('.summons, [data-key="own-link"]')
    bram.key("hand-over-1").wait_for()
    assert bram.has_in_sight(".moves .button, .hand")
    for it in anna, bram:
        assert it.page.evaluate("document.body.scrollWidth") <= PHONE["viewport"]["width"]
    anna.click("to-table")
    anna.key("keep").wait_for()
    assert anna.page.locator(".summons").count() == 0


def test_a_next_match_that_is_missed_or_closed_leaves_a_way_on(serve, device):
    house = serve(share=True)
    anna, bram = device(house), house.guest("Bram")
    come_in(anna, "Anna", house.invitation)
    match = house.seat(played_out(new_game("eenendertigen", 0, lives=1)), anna.number, bram)
    sequel = bram.ask(f"matches/{match}/again").json()["id"]
    anna.reads(".rows", "a seat is kept for you")
    bram.ask(f"matches/{sequel}/join")
    anna.visit(f"#/review/matches/{match}")
    anna.reads(".summons", "A seat is kept for you at Eenendertigen with Bram")
    bram.ask(f"matches/{sequel}/fill")
    anna.visit(f"#/table/{match}")
    anna.click("again")
    anna.reads("dialog", "going on without you")
    anna.click("confirm")
    anna.reads(".rows", "Kept for Bram")
    house.host().ask(f"matches/{anna.saved.id}/close")
    anna.reads(".page", "This table is closed")
    anna.click("to-start")
    anna.reads("h1", "What shall we play")


def test_the_host_who_invites_a_person_to_a_blind_study_gets_its_table(serve, device):
    host = device(serve("eenendertigen", ["expert"], {"players": 3}, blind=True, share=True))
    host.page.goto(host.house.host_link)
    host.key("players").select_option("5")
    host.key("opponent-3").select_option(label="A person")
    host.reads(".strengths", "drawn by lot")
    expect(host.page.locator("form select")).to_have_count(2)
    host.click("deal")
    host.reads(".rows", "Computer")
    assert host.saved.blind
