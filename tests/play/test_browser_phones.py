"""On a phone, upright or on its side, all that matters is on the screen."""

import pytest
from browsing import PHONE
from helpers import positions
from hosting import played

from kaartspel.agents import load_agent
from kaartspel.envs import new_game

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("player", [PHONE], indirect=True, ids=["phone"]),
]

SIZES = [(360, 640), (390, 664), (844, 390)]
PARTS = ".hand .card", ".middle .card", ".actions .button", ".prompt", ".plate", ".said"


def hoarded():
    """Six at Duizenden, where seat 0 has laid nothing but what it takes to get a large pile."""
    game, greedy = new_game("duizenden", 5, players=6), load_agent("greedy", "duizenden")
    while len((view := game.view(0))["hand"]) < 25:
        moves = game.legal_moves()
        if game.to_move or view["phase"] == "claim":
            game.play(greedy.choose(game))
        else:
            game.play("draw" if "draw" in moves and len(view["pile"]) < 8 else moves[-1])
    return game


def after(name, moves, **rules):
    walk = positions(new_game(name, 5, **rules), 0, greedy=1)
    return next(it for it in walk if it.to_move == 0 and it.moves_in_round >= moves)


def test_the_cards_the_buttons_and_every_last_turn_are_in_view(player):
    tables = [
        (hoarded(), SIZES),
        (after("duizenden", 12), SIZES),
        (after("eenendertigen", 2), SIZES),
        (after("eenendertigen", 8, players=8, swap_all=True), [*SIZES, (320, 568)]),
    ]
    for game, sizes in tables:
        player.sit(game, *["champion"] * (game.players - 1))
        assert all(player.page.locator(".said").all_inner_texts())
        for language in "nl", "en":
            for size in sizes:
                player.resize(*size)
                hidden = [part for part in PARTS if not player.has_in_sight(part)]
                assert hidden == [], (game.name, game.players, size, language)
            player.click("language")


def test_known_cards_are_labelled_and_the_last_turn_outlasts_its_round(player):
    game = played(new_game("eenendertigen", 0, ["7H KS TS JC TH JH AS 8D QD"]), "keep, swap 7H 8D")
    player.sit(played(game, "swap JC 7H"), "greedy")
    player.reads(".seat .known", "heeft")
    assert player.page.locator(".known .card").get_attribute("data-card") == "7H"

    player.sit(played(game, "pass, swap 7H QD"), "greedy", rounds_seen=0)
    player.reads(".ending", "Jij hebt gepast")
    player.reads(".final-turn", "Gretig wisselt 7♥ voor V♦")
    player.leave_result()
    player.click("log")
    player.reads("dialog .log", "Ronde 1.*Gretig wisselt 7♥ voor V♦")
    assert player.has_in_sight("dialog .log li")
    with player.house.lobby.tables[player.saved.id].changing() as match:  # From another screen.
        match.play(0, match.saved.version, ["keep"])
    player.reads("dialog .log", "^Jij houdt de kaarten")
    player.click("close")

    player.resize(360, 640)
    player.click("rules")
    assert player.has_in_sight('[data-key="read-on"]')
    player.page.locator(".in-force").scroll_into_view_if_needed()
    player.key("read-on").wait_for(state="hidden")


def test_in_rows_a_joker_keeps_its_star_and_what_was_just_laid_is_in_view(player):
    def has_news(game):
        melds = game.view(0)["melds"][-1]
        is_laid = game.to_move == 0 and game.moves[-2:-1] and game.moves[-2].startswith("meld")
        return is_laid and sum(map(len, melds)) > 13 and "*" in str(melds)

    walks = (positions(new_game("duizenden", it, players=6), 0, greedy=1) for it in range(99))
    game = next(it for walk in walks for it in walk if has_news(it))
    player.page.set_viewport_size({"width": 360, "height": 560})
    player.sit(game, *["greedy"] * 5)
    player.page.wait_for_selector('.root[data-layout~="strips"]')
    assert player.has_in_sight('[data-seat="5"] .plate, [data-seat="5"] .meld:last-child .fresh')
    shows_star = """(card) => [...card.querySelectorAll(".jester")].some((star) => {
      const [it, box] = [star, card].map((it) => it.getBoundingClientRect());
      return it.right <= box.right && it.bottom <= box.bottom;
    })"""
    assert player.page.locator(".seat .meld .joker").first.evaluate(shows_star)
