"""However a player tries a move, it is made or the table says why not."""

import pytest
from hosting import played, rival_jokers, second_turn
from playwright.sync_api import expect

from kaartspel.envs import new_game

pytestmark = pytest.mark.slow

MAKES_31 = "7H KS TS JC TH JH AS 8D QD"


def test_a_take_is_refused_for_its_top_card_whose_twin_gets_no_dot(player):
    player.sit(second_turn("6H 7H 8H 3C 4C 5C 9D JD KD 7S 9S QH AD", "8H"), "greedy")
    player.click("take")
    player.click("pile")
    player.reads("#toast", "The top card is picked already")
    expect(player.page.locator(".pile .picked")).to_have_count(1)
    player.pick("6H", "7H", "8H")
    player.click("meld")
    player.reads("#toast", "leave its twin in your hand")
    assert player.cards(".hand .playable") == ["6H", "7H"]
    player.click("put-back")
    player.pick("3C", "4C", "5C")
    player.click("take")
    player.click("meld")
    player.reads("#toast", "lay its top card in a new meld")


def test_a_meld_that_does_not_take_the_cards_says_why(player):
    hand = "4H 5H 6H 7H 8H 5H 6H 7H KC KD KH 9S *"
    player.sit(second_turn(hand, moves="draw, meld 5H 6H 7H, meld KC KD *KH"), "greedy")
    player.pick("4H", "5H", "6H", "7H", "8H")
    player.click("meld")
    player.reads("#toast", "older one. You can lay 4♥5♥6♥7♥ here, and then add 8♥")
    player.page.reload()
    player.pick("KH")
    player.click("swap")
    player.reads("#toast", "your own joker")

    game = played(rival_jokers(), "swap 6S")
    player.sit(game, "greedy", "greedy")
    player.pick("*")
    player.click("meld-1-0")
    player.reads("#toast", "only to your own melds")


def test_a_last_pair_by_drawing_is_explained(player):
    """Seat 0 is left with the ace of diamonds, and the deck's next card but one is an ace."""
    hand = "2C 3C 4C 5C 6C 7C 8C 9C TC JC QC KC AD"
    theirs = "2D 2D 4D 4D 6D 6D 8D 8D TD TD QD QD 2S"
    game = new_game("duizenden", 0, [f"{hand} {theirs} 9H KS KS JS JS AH"])
    played(game, "draw, discard KS, draw, discard KS, draw, meld 2C 3C 4C")
    played(game, ", ".join(f"add {rank}C high" for rank in "56789TJQK"))
    player.sit(played(game, "discard JS, draw, discard JS"), "greedy")
    player.press("draw")
    player.reads(".sheet", "You were left with a last pair.*You drew a card.*Only A♦A♥ are left")


def test_vuile_was_that_comes_twice_or_has_to_stay(player):
    deck = "7H KS TS JC TD JH 7C 8D 9D 7S 8S 9H AD KD QC"
    player.sit(played(new_game("eenendertigen", 0, [deck]), "keep"), "greedy")
    player.reads(".headlines", "Vuile was, 2 times in a row")

    # Eight hands and two pots leave two cards, which is too few for a third.
    hands = " ".join(rank + suit for rank in "TJQKA" for suit in "CDHS") + " 7H 7S 8H 9H"
    game = new_game("eenendertigen", 0, [f"{hands} 7C 8C 9C 7D 8D 9D"], players=8)
    player.sit(played(game, "keep"), *["greedy"] * 7)
    player.reads(".headlines", "7♣8♣9♣ are put aside. The new pot is vuile was too, but it stays")
    match = player.house.seat(played(game, "swap TC 7D"), "greedy", 0, *["greedy"] * 6)
    player.visit(f"#/table/{match}")
    player.reads(".headlines", "^Vuile was! 7♣8♣9♣ are put aside for a new pot.$")


def test_cards_can_be_dragged_and_the_empty_place_takes_a_meld(player):
    player.sit(second_turn("3H 4H 5H 6H 8H 9C 9S JD KC KD 2C 7S AD"), "greedy")
    player.drag("3H", '[data-key="pile"]')
    player.reads("#toast", "First draw a card")
    player.drag('[data-key="deck"]', ".hand")
    assert player.wait_for_a_move().moves[-1] == "draw"
    player.drag("7S", ".status")  # Put back, so the next cards go without it.
    player.pick("3H", "4H", "5H")
    assert player.press("new-meld").moves[-1] == "meld 3H 4H 5H"
    player.drag("6H", '[data-key="meld-0-0"]')
    assert player.wait_for_a_move().moves[-1] == "add 6H high"
    assert player.cards(".melds .fresh") == ["3H", "4H", "5H", "6H"]
    player.drag("7S", '.hand [data-card="2C"]')
    player.drag("JD", '[data-key="pile"]')
    assert "discard JD" in player.wait_for_a_move().moves
    player.page.reload()
    player.settle()
    assert player.cards(".hand .card")[:2] == ["7S", "2C"]
    player.click("sort")
    assert player.cards(".hand .card")[:2] == ["2C", "9C"]

    player.sit(played(new_game("eenendertigen", 0, [MAKES_31]), "keep"), "greedy")
    player.drag("7H", '.pot [data-card="AS"]')
    assert player.wait_for_a_move().moves[-1] == "swap 7H AS"


def test_dragging_takes_the_pile_and_a_near_miss_costs_no_joker(player):
    game = second_turn("6H 7H 9H 5C 5D 5S 2C 3C 9D 9S KH QH *", "8H")
    player.sit(game, "greedy")
    player.pick("6H")
    player.drag("7H", '[data-key="pile"]')
    assert player.wait_for_a_move().moves[-2:] == ["take", "meld 6H 7H 8H"]
    player.press("undo")
    player.pick("7H", "9H")
    player.drag('[data-key="pile"]', ".hand")
    assert player.wait_for_a_move().moves[-2:] == ["take", "meld 7H 8H 9H"]

    player.pick("*")
    box = player.page.locator(".meld.target").bounding_box()
    player.drag("*", (box["x"] + 20, box["y"] - 20))
    player.reads("dialog", "What does the joker stand for")
    player.click("cancel")
    player.click("pile")
    player.reads("dialog", "It is a joker")


def test_the_arrows_go_up_and_down_and_31_puts_the_focus_on_verbied(player):
    player.sit(played(new_game("eenendertigen", 0, [MAKES_31]), "keep"), "greedy")
    focused = player.page.locator(":focus")
    player.page.locator('.hand [data-card="7H"]').focus()
    for key in "Enter", "ArrowUp":
        player.page.keyboard.press(key)
    expect(focused).to_have_attribute("data-card", "AS")
    player.page.keyboard.press("ArrowDown")
    expect(focused).to_have_attribute("data-card", "7H")
    for key in "ArrowUp", "Enter":
        player.page.keyboard.press(key)
    player.wait_for_a_move()
    expect(focused).to_have_attribute("data-key", "verbied")


def test_a_hinted_way_out_stays_until_it_is_done_or_left(player):
    """There is one way to lay all but the five, and going out with it wins the match."""
    hand = "2C 3C 4C 7H 8H 9H KC KD KH 9S TS QS 5D"
    player.sit(second_turn(hand, target=100), "greedy")
    hint = player.page.locator(".hint")
    player.click("hint")
    player.reads(".hint", "the only move")  # That is free, so nothing is asked.
    player.press("draw")
    player.click("hint")
    player.click("confirm")
    player.reads(".hint li", "lay 7♥8♥9♥.*discard 5♦")
    expect(hint.locator("li", has_text="discard 5♦").filter(has_text="lay")).to_have_count(1)
    player.pick("7H", "8H", "9H")
    player.press("meld")
    player.reads(".hint", "The rest of the way out: .*lay K♣K♦K♥.*discard 5♦")
    expect(hint).not_to_contain_text("8♥")
    player.press("undo")
    player.reads(".hint", "lay 7♥8♥9♥")
    player.pick("2C")
    player.press("discard")
    expect(hint).to_have_count(0)


def test_a_hint_to_pass_is_explained_and_the_review_of_a_try_bears_it_out(player):
    """Before the try, seat 0 broke up its 30 and got it back. Now any swap would spoil it."""
    game = new_game("eenendertigen", 0, ["KS QS JS 7C 8D TH 7H 8C TD"], lives=1)
    played(game, "keep, swap KS 7H, swap 8D 8C, swap 7H KS, pass")
    match = player.house.seat(game, 0, "greedy", replayed=True, tried_from=len(game.moves))
    player.visit(f"#/table/{match}")
    player.settle()
    player.click("hint")
    player.reads(".hint li", "^pass.*With “pass” you keep your 30")
    player.press("pass")
    player.click("review")
    player.reads(".summary", "No move was clearly a mistake")
    expect(player.page.locator(".judged button")).to_have_count(1)


def test_the_rules_teach_what_a_newcomer_has_to_know(player):
    lessons = {
        "eenendertigen": [
            "if several tie for lowest, they all do",
            "To swap, press a card of yours",
            "Passing keeps your cards",
            "When to pass.*is a good hand",
            "“verbied”, Dutch for",
            "“vuile was”, Dutch for",
            "A lap is one turn for every player",
        ],
        "duizenden": [
            "that is the deck. Beside it is the pile",
            "Two to nine count 5 points each. Ten, jack, queen and king count 10",
            "If your whole hand is two cards, you have to draw",
        ],
    }
    for name, sentences in lessons.items():
        player.sit(new_game(name, 0), "greedy")
        player.click("rules")
        for sentence in sentences:
            player.reads("dialog", sentence)
