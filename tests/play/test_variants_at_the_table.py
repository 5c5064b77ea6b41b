"""House rules and variants, as a player sees them."""

from typing import Literal

import pytest
from browsing import PHONE
from helpers import forgetting_games
from hosting import House
from pydantic import Field

from kaartspel.envs import game_spec, new_game, register_variant
from kaartspel.envs.eenendertigen.legality import NEEDS_31

LOW = "7H 7C 8S JC TC QC 9D 8D 9H"  # Seat 0 holds 8, and the dealer 30.


@pytest.fixture
def _variant():
    """It changes no kernel, so nothing has to be compiled."""
    base = game_spec("eenendertigen")

    class Settings(base.settings):
        side_bet: Literal[0, 5] = Field(0, description="What the winner gets.")
        odds: float = Field(0.5, ge=0, le=1)

    with forgetting_games():
        refusals = base.refusals | {NEEDS_31: ("needs_31", "granny wants to see 31 first")}
        register_variant("pot", "eenendertigen", settings=Settings, refusals=refusals)
        yield


@pytest.mark.slow
@pytest.mark.usefixtures("_variant")
def test_a_variant_has_its_games_table_and_its_own_words(device, serve):
    player = device(serve("pot"))
    player.visit("#/lobby")
    player.reads(".game.chosen", "PotA variant of Eenendertigen")
    player.click(player.page.locator(".house-rules summary"))
    player.reads('[data-key="setting-side_bet"]', "Side bet.*What the winner gets")
    player.key("side_bet").select_option("5")
    player.key("open_pot").check()
    player.click("deal")
    player.settle()
    assert player.saved.record.rules.items() >= {"side_bet": 5, "odds": 0.5}.items()
    player.sit(new_game("pot", decks=[LOW], lives=1), "greedy")
    player.reads(".table.eenendertigen .status", "Pot · Round 1")
    player.click("verbied")
    player.reads("#toast", "Granny wants to see 31 first.")
    player.click("hint")
    player.click("confirm")
    player.reads(".side", "chance")
    player.press("pass")
    player.visit(f"#/review/matches/{player.saved.id}")
    player.page.wait_for_selector(".review.eenendertigen")
    player.visit("#/record")
    player.reads("td", "Pot")


@pytest.mark.slow
@pytest.mark.parametrize("player", [PHONE], indirect=True)
def test_the_result_and_the_rules_explain_the_house_rules(player):
    rules = {"wrong_pass": True, "last_chance": True, "open_pot": True, "lives": 2}
    player.sit(new_game("eenendertigen", decks=[LOW], **rules), "greedy")
    player.press("pass")
    player.reads(".sheet", "kost twee levens.*op de bok door")
    player.reads(".sheet .loser", "op de bok")
    player.leave_result()
    player.reads(".mine", "op de bok")
    player.click("rules")
    player.reads("dialog", "Op de bok.*meteen open als pot.*Verkeerd passen")


def test_a_match_from_before_the_house_rules_is_taken_up_again():
    house = House("eenendertigen")
    match = house.lobby.dealer.sit()
    with house.lobby.tables[match].changing() as it:
        for key in "wrong_pass", "after_31", "last_chance", "open_pot":
            del it.saved.record.rules[key]
    assert House("eenendertigen").lobby.dealer.sit() == match
