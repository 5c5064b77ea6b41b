"""One person at the page, in a real browser."""

import json
import re

import pytest
from browsing import LAPTOP, PHONE
from helpers import DATA, played_out, positions
from hosting import four_left, played, rival_jokers, second_turn
from playwright.sync_api import expect

from kaartspel.agents import load_agent
from kaartspel.envs import new_game

pytestmark = pytest.mark.slow

DECK = "3H 4H 5H 6H 7H 8H 9H 9C 9S KC KD 2C * 2C 4C 6C 8C TC QC 3D 5D 7D 9D JD AS 2S KH 4S 8S"
MAKES_31 = "7H KS TS JC TH JH AS 8D QD"
on_a_phone = pytest.mark.parametrize("player", [PHONE], indirect=True, ids=["phone"])
at_both_sizes = pytest.mark.parametrize(
    "player", [LAPTOP, PHONE], indirect=True, ids=["laptop", "phone"]
)


def test_a_match_of_duizenden(player):
    page = player.page
    player.sit(new_game("duizenden", 1, [DECK], max_rounds=1), "greedy")
    player.click("pile")
    player.pick("KC", "KD")
    player.press("meld")
    player.pick("3H", "4H", "5H")
    player.click("meld")
    player.reads("#toast", "first turn")
    page.reload()
    player.settle()
    player.pick("2C")
    player.press("pile")
    player.press("deck")

    player.pick("3H", "4H", "5H", "6H", "7H", "8H", "*")
    player.click("meld")
    player.reads("dialog h2", "What does the joker stand for")
    player.click(page.locator('dialog .meld:has([data-card="*2H"])'))
    run = ["*2H", "3H", "4H", "5H", "6H", "7H", "8H"]
    assert player.wait_for_a_move().view(0)["melds"][0] == [["KC", "KD", "KH"], run]
    player.pick("9H")
    player.press("meld-0-1")
    player.reads(".log", "You added 9♥ to ★2♥…8♥")
    assert player.press("undo").view(0)["melds"][0][1] == run
    player.pick("9H")
    player.press("add")

    player.pick("8S")
    player.reads(".prompt", "Discarding this card ends the round")
    player.click("discard")
    player.press("confirm")
    page.reload()
    player.reads(".sheet", r"\+80 · total 80")
    player.click("rematch")
    expect(page.locator('.hand button[data-card="KC"]')).to_be_visible()


@on_a_phone
def test_a_match_of_eenendertigen_from_the_lobby(player):
    page = player.page
    player.visit()
    player.click("eenendertigen")
    player.key("players").select_option("3")
    player.reads(".strengths", "Kampioen: de sterkste")
    player.click(page.get_by_text("Huisregels"))
    player.key("lives").fill("1.000")
    player.click(page.get_by_text("Huisregels"))
    player.click("deal")
    player.reads("#toast", "Levens: vul een heel getal van 1 tot en met 20 in")
    player.key("lives").fill("1")
    player.click("deal")
    game = player.settle()
    assert (game.players, game.settings.lives) == (3, 1)
    player.click("rules")
    player.reads("dialog", "maar één leven.*Vuile was.*Spelers: 3")
    assert page.locator("dialog .card").count() > 10
    player.click("close")
    player.finish()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["viewport"]["width"]
    player.click(page.get_by_text("Mijn stand"))
    player.reads(".standings", "Kampioen[01] van 1")
    player.click("language")
    player.reads("h1", "My record")
    player.click(page.get_by_text("New match"))
    expect(player.key("lives")).to_have_value("1")
    expect(player.key("players")).to_have_value("3")
    player.click("duizenden")
    player.click("how-to-play")
    player.reads("dialog", "can be laid now.*just drawn.*Points to win: 1000")


def test_a_take_binds_only_with_its_meld(player):
    game = player.sit(second_turn("6H 7H 9H 5C 5D 5S 2C 3C 9D 9S KH QH AD", "8H"), "greedy")
    player.pick("9D")
    player.click("pile")  # As for a discard, having forgotten to draw.
    player.click("put-back")
    player.click("take")
    player.pick("6H", "7H")
    expect(player.key("meld")).to_have_class(re.compile("primary"))
    assert player.saved.record.moves == game.moves
    assert player.press("meld").moves[-2:] == ["take", "meld 6H 7H 8H"]
    player.reads(".log", r"took the pile \(3 cards\)")
    assert player.press("undo").moves == game.moves

    player.sit(four_left("6H 7H 9D 9S", "8H"), "greedy")
    player.click("take")
    player.pick("6H", "7H")
    player.click("meld")
    player.reads("dialog", "last pair")
    player.click("cancel")
    player.click("put-back")
    assert player.press("draw").moves[-1] == "draw"


def test_a_refused_pile_names_the_rule(player):
    player.sit(four_left("6H 8H 9D KH", "JC"), "greedy")
    player.click("take")
    player.reads("#toast", "in a new meld")
    player.sit(new_game("duizenden", 1, [DECK.replace("KD", "2D")]), "greedy")
    player.click("pile")
    player.reads("#toast", "cannot lay a joker in your first turn")


# Presses twice on one spot, the second time as soon as the page has been drawn anew.
TWICE = """async (key) => {
  const box = document.querySelector(`[data-key="${key}"]`).getBoundingClientRect();
  const first = new MouseEvent("click", { bubbles: true, clientX: box.x + 9, clientY: box.y + 9 });
  const second = new MouseEvent("click", first);
  Object.defineProperty(second, "timeStamp", { value: first.timeStamp + 200 });
  document.querySelector(`[data-key="${key}"]`).dispatchEvent(first);
  window.pressAgain = (it) => document.querySelector(`[data-key="${it}"]`).dispatchEvent(second);
}"""


def test_a_second_press_does_not_land_on_the_next_control(player):
    page, posts = player.page, []
    page.on("request", lambda it: it.url.endswith("/moves") and posts.append(it.post_data_json))
    game = played(new_game("eenendertigen", 0, [MAKES_31]), "keep, swap 7H AS, verbied")
    player.sit(game, "greedy", rounds_seen=0)
    page.evaluate(TWICE, "continue")
    player.key("keep").wait_for()
    assert page.evaluate("pressAgain('keep'), document.querySelector('.table').dataset.version")
    player.press("switch")
    assert [it["moves"] for it in posts] == [["switch"]]


def test_what_lights_up_is_what_happens_and_buttons_keep_their_places(player):
    page = player.page
    player.sit(rival_jokers(), "greedy", "expert")
    before = player.key("discard").bounding_box()
    player.pick("6S")
    expect(page.locator(".meld.target")).to_have_attribute("data-key", "meld-1-0")
    assert player.key("discard").bounding_box() == before
    player.click("meld-2-0")
    player.reads("#toast", "first player after you")
    assert player.press("meld-1-0").view(0)["melds"][1] == [["4S", "5S", "6S"]]
    player.reads(".log", r"won a joker with 6♠ \(from Greedy\)")


def test_a_slow_or_failed_answer_swallows_no_click(player):
    page, held = player.page, []
    hand = "3H 4H 5H 6H 7H 8H 9H 3H 5H KC KD KH *"
    player.sit(second_turn(hand, moves="draw, meld 5H 6H 7H"), "greedy")
    page.route("**/ways", lambda route: held.append(route))
    with page.expect_request("**/ways"):
        player.pick("8H")
    player.click("meld-0-0")
    page.unroute("**/ways")
    assert player.wait_for_a_move().moves[-1] == "add 8H high"

    page.route("**/ways", lambda route: route.abort())
    player.pick("KC")
    player.click("discard")
    player.reads("#toast", "cannot be reached")
    page.unroute("**/ways")
    assert "discard KC" in player.press("discard").moves


def test_the_keyboard_and_a_hint_that_ends_with_its_position(player, device):
    page, other = player.page, device(player.house)
    player.sit(new_game("eenendertigen", decks=[MAKES_31]), "greedy")
    player.click("hint")
    player.reads("dialog", "counts apart")
    assert not player.saved.counts_apart
    player.click("confirm")
    player.reads(
        ".hint", r"swap 7♥ for A♠.*worth \d+, and with “swap 7♥ for A♠” 31.*winning: \d+%.*Champion"
    )
    other.page.goto(page.url)
    other.settle()
    for key in ["ArrowRight"] * 3 + ["Enter"] + ["ArrowRight"] * 3 + ["Enter"]:
        other.page.keyboard.press(key)
    assert other.wait_for_a_move().moves[-1] == "swap 7H AS"
    player.settle()
    assert (page.locator(".hint").count(), player.saved.counts_apart) == (0, True)


def test_the_table_says_what_happens(player):
    deck = "7H KS TS JC TD JH 7C 8D 9D AD 8S QC"
    player.sit(new_game("eenendertigen", decks=[deck], swap_all=True, max_laps=5), "greedy")
    player.reads(".headlines", "Vuile was! 7♣8♦9♦ are put aside")
    player.reads(".status", "lap 1 of at most 5")
    player.reads('[data-key="swap_all"]', "Swap all and pass")
    player.click("verbied")
    player.reads("#toast", "Verbied needs 31")

    player.sit(played(new_game("eenendertigen", 0, [MAKES_31], max_laps=1), "keep"), "greedy")
    player.reads(".prompt", "If nobody passes")  # After a pass there would be another turn.

    tie = new_game("eenendertigen", decks=["KS QS JS KH QH JH 7C 8C 7D"], scoring="highest")
    player.sit(played(tie, "keep, pass, pass"), "greedy")
    player.reads(".sheet h2", "You share the win with Greedy")


def test_agents_moves_are_shown_one_by_one_and_the_next_deal_waits(player):
    page = player.page
    game = played(new_game("eenendertigen", 0, [MAKES_31], players=3), "keep")
    player.sit(game, "greedy", "greedy")
    player.key("pace").select_option("fast")
    page.evaluate("""() => {
      window.seen = new Set();
      const count = (selector) => document.querySelectorAll(selector).length;
      const look = () => seen.add([".log li", ".sheet", '.pot [data-card="??"]'].map(count).join());
      new MutationObserver(look).observe(document.body, { subtree: true, childList: true });
    }""")
    player.press("pass")
    page.wait_for_selector(".sheet")
    seen = page.evaluate("[...seen]")
    assert [it for it in seen if it != "1,0,0"] == ["2,0,0", "3,0,0", "4,0,0", "4,1,0"]


def test_someone_who_drops_out_is_told_and_can_skip(player):
    deck = "7C 8D 9H KS QS JS KD QD JD 7H 8H 7S"
    player.sit(new_game("eenendertigen", decks=[deck], players=3, lives=1), "greedy", "greedy")
    player.press("pass")
    player.reads(".sheet", "You are out, in place 3 of 3.*Skip to the end.*Another match.*Watch")
    player.click("aside")
    assert player.has_in_sight(".seat .card, .hand")
    player.click("result")
    player.click("skip")
    player.reads(".sheet", r"The match goes to Greedy.*2\. Greedy \d3\. You.*Place123")
    player.visit("#/record")
    player.reads(".page", "in the row of each.*You:.0 · Greedy 1:.*Lives: 1.*lostplace 3 of 3")


def test_a_review_leads_with_the_worst_keeps_its_place_and_can_be_tried_again(player):
    page = player.page
    game = played(new_game("eenendertigen", 0, [MAKES_31], lives=1), "keep, swap KS 8D, pass, pass")
    assert game.winners == [1]
    player.sit(game, "greedy")
    player.click("review")
    reason = "With “swap K♠ for 8♦” your hand is worth 10, and with “swap 7♥ for A♠” 31"
    player.reads(".worst", f"swap K♠ for 8♦.*Better: swap 7♥ for A♠. {reason}")
    expect(page.locator("progress")).to_have_count(0)
    player.reads("figure", "0%50%100%.*chance.*mistake.*result")
    ends = page.locator(".graph polyline").get_attribute("points").split()[-1].split(",")
    assert ends[1] == page.locator(".graph .grid").first.get_attribute("y1")  # The line of 0%.
    player.click("worst-1")
    player.reads(".prompt", r"a mistake: costs [\d.]+% \([\d.]+% to")
    page.reload()
    player.reads(".status", "Move 2 of 5")
    assert player.cards(".seat .unseen .card") == ["JC", "TH", "JH"]
    player.click("next_step")
    player.reads(".advice ol", "best move.*costs")
    player.click("first_step")
    player.click("next_mistake")
    player.reads(".advice ol", "^swap 7♥ for A♠the best move")
    player.click("try_move")
    player.reads(".advice", "Make a move")
    assert player.cards(".seat .card") == ["??"] * 3
    player.drag("7H", '.pot [data-card="AS"]')
    player.reads(".advice", "swap 7♥ for A♠the best move")
    player.click("pass")
    player.reads(".advice", "passa mistake: costs.*Better: swap 7♥ for A♠")
    assert len(player.house.lobby.store.matches()) == 1
    player.click("end-try")
    player.click("retry")
    assert player.settle().moves == ["keep"]
    assert player.saved.counts_apart
    player.play(player.settle(), "swap 7H AS")
    player.press("verbied")
    player.click("review")
    player.reads(".status", "Move 2 of 4")  # The review of a try opens where the try began.
    player.visit("#/record")
    player.reads(".trends", r"Your latest reviewed match .*: [\d.]+% a move")


def test_a_record_file_has_a_total_and_no_dead_ends(device, serve):
    player = device(serve(records=DATA / "format-1/eenendertigen.jsonl"), PHONE)
    player.visit()
    player.reads(".pager", "van de 2")
    for typed in "", "3":
        player.key("match").fill(typed)
        player.page.keyboard.press("Enter")
        player.reads("#toast", "van 1 tot en met 2")
    assert player.has_in_sight(".sources")
    player.key("watch").select_option(index=1)
    player.page.wait_for_url(re.compile("records/1/1/0"))
    player.click("next-match")
    player.page.wait_for_url(re.compile("records/2/1/0"))
    player.visit("#/review/records/1/7")
    player.reads("#toast", "minder spelers, dus je volgt nu")
    player.click("rematch")
    player.page.wait_for_selector("dialog, .table:not(.review)")
    player.visit("#/review/records/3")
    player.reads(".page", "Dit potje bestaat niet.*Terug naar het begin")


def test_the_page_shows_that_it_is_getting_ready(device, serve):
    player = device(serve("eenendertigen"))
    warm_up = player.house.warm_up
    warm_up.ready.clear()
    warm_up.progress = 0.25
    player.visit()
    player.reads(".waiting", "Getting the table ready")
    expect(player.page.locator("progress")).to_have_attribute("value", "0.25")
    warm_up.ready.set()
    assert player.settle().name == "eenendertigen"


def position(name, wanted, **rules):
    return next(it for it in positions(new_game(name, 5, **rules), 0, greedy=1) if wanted(it))


@at_both_sizes
def test_full_tables_fit_the_screen(player):
    page = player.page
    crowded = position("duizenden", lambda it: len(it.moves) > 70 and it.to_move == 0, players=6)
    player.sit(crowded, *["greedy"] * 5)
    for part in ".seat .plate", ".said", ".hand", ".moves .button":
        assert player.has_in_sight(part), part

    shown = position("eenendertigen", lambda it: it.round == 2, players=8)
    player.sit(shown, *["greedy"] * 7, rounds_seen=0)
    page.evaluate("document.getAnimations().forEach((it) => it.finish())")
    assert player.has_in_sight('.showdown, [data-key="continue"]')

    match = player.house.seat(
        played_out(new_game("duizenden", 5, players=3, max_rounds=1)), 0, "greedy", "greedy"
    )
    player.visit(f"#/review/matches/{match}/0/40")
    player.click("next_step")
    player.reads(".status", "42")
    assert player.has_in_sight(".hand, .moves .button, .advice")

    player.visit("#/lobby")
    player.click("eenendertigen")
    player.click(page.locator("summary"))
    assert (
        page.locator("select").evaluate_all("""(menus) => menus.filter((menu) => {
      const width = menu.offsetWidth;
      menu.style.width = "max-content";
      return menu.offsetWidth > width;
    }).map((menu) => menu.dataset.key)""")
        == []
    )


# The views go as one text, because Playwright is slow to send large objects.
DRAW_ALL = """async (text) => {
  const views = JSON.parse(text);
  const game = await (await import("./table/games.js")).loadGame(views[0].game);
  const { h } = await import("./page/dom.js");
  return views.map((view) => {
    const names = view.scores.map(String);
    const scene = { view, names, turn: null, awaited: [], remarks: [], recent: [] };
    return h("div", {}, game.draw(scene)).querySelectorAll(".plate").length;
  });
}"""


def test_any_position_can_be_drawn_from_any_seat(player):
    player.visit()
    for name, rules in ("duizenden", {"max_rounds": 1}), ("eenendertigen", {"lives": 1}):
        for players in 2, 6:
            agent, views = load_agent("expert", name), []
            game = new_game(name, 0, players=players, **rules)
            while not game.is_over:
                game.play(agent.choose(game))
                views.append(game.view(len(views) % players))
            views += [game.view(seat) for seat in range(players)]
            assert player.page.evaluate(DRAW_ALL, json.dumps(views)) == [players] * len(views)
