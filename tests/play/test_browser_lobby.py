"""One person in the lobby, and at the table while it is not their move, in a real browser."""

import pytest
from helpers import played_out
from hosting import played
from playwright.sync_api import expect

from kaartspel.envs import new_game

pytestmark = pytest.mark.slow


def test_house_rules_show_while_folded_and_only_accepted_ones_are_remembered(player):
    page = player.page
    player.visit()
    player.click(page.locator("summary"))
    player.key("packs").fill("1")
    player.key("players").select_option("4")
    player.click("deal")
    player.reads("#toast", "one pack")
    player.click("eenendertigen")
    player.key("lives").fill("none")
    player.click("how-to-play")
    player.reads("dialog", "You start with 3 lives")
    player.click("close")
    player.key("scoring").select_option(label="the highest hand")
    expect(player.key("lives")).to_have_count(0)
    player.click("deal")
    assert player.settle().settings.scoring == "highest"

    player.visit("#/lobby")
    player.reads("details:not([open]) summary", "Play for: the highest hand$")
    player.click("usual-rules")
    expect(page.locator("summary")).to_have_text("House rules")
    player.click("duizenden")
    expect(player.key("packs")).to_have_value("2")


def test_practice_is_marked_and_can_be_put_away(player):
    game = played_out(new_game("eenendertigen", 0, lives=1))
    player.visit(f"#/table/{player.house.seat(game, 0, 'greedy')}")
    player.click("rematch")
    player.reads(".status", "practice")
    player.visit("#/lobby")
    player.reads(".matches", "practice")
    player.click("put-away")
    expect(player.page.locator(".matches")).to_have_count(0)
    player.visit("#/record")
    player.reads(".page", "Put away unfinished.*practice")


def test_skipping_to_the_end_does_not_wait_for_the_moves_to_be_shown(player):
    deck = "7C 8D 9H KS QS JS KD QD JD 7H 8H 7S"
    game = played(new_game("eenendertigen", 0, [deck], players=3, lives=1), "keep")
    player.sit(game, "greedy", "greedy")
    player.press("pass")
    player.page.evaluate("localStorage.pace = 'slow'")
    # The page's pauses between moves last until the test lets them end.
    player.page.evaluate("""() => {
      const wait = setTimeout;
      window.pauses = [];
      window.setTimeout = (then, time) => (time === 1700 ? pauses.push(then) : wait(then, time));
    }""")
    player.click("continue")
    player.page.wait_for_function("() => pauses.length")
    with player.page.expect_response("**/skip"):
        player.click("skip")
    player.reads(".table", "Playing the rest")
    player.page.evaluate("pauses[0]()")
    player.reads(".sheet h2", "The match goes to Greedy")
    assert player.page.evaluate("pauses.length") == 1


def test_a_request_that_gets_no_answer_can_be_tried_again(player):
    page = player.page
    player.sit(played(new_game("eenendertigen", 0), "keep"), "greedy")
    patience = "async (it) => { (await import('./page/api.js')).session.answer_within = it }"
    page.evaluate(patience, 0.1)
    page.route("**/moves", lambda _: None, times=1)
    player.click("pass")
    player.reads("#toast", "No answer")
    page.evaluate(patience, 120)
    assert player.press("pass").moves[1] == "pass"


def test_a_table_that_is_opened_during_a_network_cut_comes_up_after_it(player):
    player.visit("#/record")
    player.reads("h1", "My record")
    match = player.house.seat(new_game("eenendertigen", 0), 0, "greedy")
    player.page.context.set_offline(True)
    player.page.evaluate(f"location.hash = '#/table/{match}'")
    player.reads(".page", "cannot be reached.*Trying again")
    player.page.context.set_offline(False)
    player.key("pass").wait_for()


def test_a_runs_name_keeps_the_part_that_tells_it_apart(player):
    player.visit()
    names = """async (labels) => (await import("./page/names.js"))
      .seatNames(labels.map((name) => ({ kind: "agent", name })))"""
    for labels, expected in (
        (["runs/mine", "expert"], ["runs/mine", "Expert"]),
        (["runs/a-long-experiment/seed-1"], ["…seed-1"]),
        (["runs/sweep/lr=1/seed-1", "runs/sweep/lr=3/seed-1"], ["…lr=1/seed-1", "…lr=3/seed-1"]),
    ):
        assert player.page.evaluate(names, labels) == expected


def test_someone_who_is_out_is_told_so_once_and_why_the_rest_cannot_be_skipped(player):
    deck = "7C 8D 9H KS QS JS KD QD JD KH QH TH 7H 8H 7S"
    game = played(new_game("eenendertigen", 0, [deck], players=4, lives=1), "keep, pass, pass")
    match = player.house.seat(played(game, "pass"), 0, "greedy", "greedy", "greedy")
    player.visit(f"#/table/{match}")
    player.reads(".sheet h2", "You are out")
    player.leave_result()
    player.reads(".sheet", "^Round 2")
    saved = player.saved  # As after a restart that does not name the match's agent.
    saved.record.agents[1:] = ["runs/gone"] * 3
    player.house.lobby.store.write(saved)
    player.page.reload()
    player.click("skip")
    player.reads(".sheet", "needs a computer player that is not here.*New match")
