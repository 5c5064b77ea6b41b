"""Whole matches in real Chromium, by clicking. The server is asked only what the position is."""

import re
import shutil
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from kaartspel.agents import load_agent
from kaartspel.envs import new_game
from kaartspel.play.club import Club
from kaartspel.play.server import listen, make_app

LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 760}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
DECK = "3H 4H 5H 6H 7H 8H 9H 9C 9S KC KD 2C * 2C 4C 6C 8C TC QC 3D 5D 7D 9D JD AS 2S KH 4S 8S"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


class Player:
    def __init__(self, page, club, url):
        self.page, self.club, self.url = page, club, url

    def visit(self, address=""):
        self.page.goto(self.url + address)

    def key(self, name):
        return self.page.locator(f'[data-key="{name}"]')

    def settle(self):
        """Wait for the page to catch up with the saved match, and give that match."""
        self.page.wait_for_selector('.table:not([data-version=""])')
        saved = self.club.store.read(self.page.url.rsplit("/", 1)[1])
        self.version = str(len(saved.record.moves) + saved.rounds_seen)
        expect(self.page.locator(".table")).to_have_attribute("data-version", self.version)
        return saved.record.replay()

    def wait_for_a_change(self):
        expect(self.page.locator(".table")).not_to_have_attribute("data-version", self.version)
        return self.settle()

    def pick(self, *cards, zone=".hand"):
        for card in cards:
            choice = self.page.locator(f'{zone} button[data-card="{card}"]:not(.picked)').first
            choice.click(position={"x": 8, "y": 30})

    def press(self, name):
        self.key(name).click()
        return self.wait_for_a_change()

    def play(self, game, move):
        verb, *words = move.split()
        if game.name == "eenendertigen" and len(words) == 2:
            self.pick(words[0])
            self.pick(words[1], zone='[data-zone="pot"]')
            return self.wait_for_a_change()
        view = game.view(game.to_move)
        cards = ["*" if word[0] == "*" else word for word in words if word.upper() == word]
        if view["phase"] == "claim":
            cards.remove(view["pile"][-1])
        self.pick(*cards)
        self.key(verb).click()
        while self.page.wait_for_selector(f'dialog, .table:not([data-version="{self.version}"])'):
            if not self.page.locator("dialog").count():
                return self.settle()
            self.page.locator('dialog .meld, dialog [data-key="confirm"]').first.click()
        return None

    def finish(self):
        game = self.settle()
        agent = load_agent("greedy", game.name)
        while not game.is_over:
            is_shown = self.key("continue").count()
            game = self.press("continue") if is_shown else self.play(game, agent.choose(game))
        return game

    def review(self, game):
        self.key("review").click()
        expect(self.page.locator(".graph polyline")).to_have_count(game.players)
        self.page.keyboard.press("ArrowRight")
        expect(self.page.locator(".side h2 small")).to_have_text(
            re.compile(rf"\b2 \w+ {len(game.moves) + 1}")
        )
        expect(self.page.locator('.seat [data-card="??"]')).to_have_count(0)
        self.key("last_step").click()


@pytest.fixture
def player(browser, request):
    club, listener, problems = Club(), listen(0), []
    club.warm_up()
    port = listener.getsockname()[1]
    server = uvicorn.Server(uvicorn.Config(make_app(club, port), log_level="warning"))
    thread = threading.Thread(target=server.run, args=([listener],))
    thread.start()
    context = browser.new_context(
        **getattr(request, "param", {"viewport": LAPTOP, "locale": "en-GB"})
    )
    context.add_init_script("localStorage.pace ??= 'instant'")
    page, url = context.new_page(), f"http://127.0.0.1:{port}/"
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith(url) or problems.append(request.url))
    yield Player(page, club, url)
    context.close()
    server.should_exit = True
    thread.join()
    assert problems == []


def test_a_match_of_duizenden(player):
    page = player.page
    match = player.club.seat(new_game("duizenden", 1, [DECK], target=300), ["you", "greedy"], 0)
    player.visit(f"#/table/{match}")
    player.settle()
    player.press("pile")
    player.pick("KC", "KD")
    player.press("meld")
    player.pick("3H", "4H", "5H")
    player.key("meld").click()
    expect(page.locator("#toast")).to_contain_text("first turn")
    page.reload()
    player.settle()
    player.pick("2C")
    player.press("pile")
    player.press("deck")

    player.pick("3H", "4H", "5H", "6H", "7H", "8H", "*")
    player.key("meld").click()
    expect(page.locator("dialog h2")).to_have_text("What does the joker stand for?")
    page.locator('dialog .meld:has([data-card="*2H"])').click()
    game = player.wait_for_a_change()
    assert game.view(0)["melds"][0] == [
        ["KC", "KD", "KH"],
        ["*2H", "3H", "4H", "5H", "6H", "7H", "8H"],
    ]
    player.pick("9H")
    game = player.press("meld-0-1")

    player.pick("8S")
    player.key("discard").click()
    expect(page.locator("dialog h2")).to_have_text("This ends the round")
    player.key("cancel").click()
    assert player.settle().moves == game.moves
    player.key("discard").click()
    player.press("confirm")
    page.reload()
    expect(page.locator(".sheet")).to_contain_text("+80 · total 80")
    player.review(player.finish())
    player.key("rematch").click()
    expect(page.locator('.hand button[data-card="KC"]')).to_be_visible()


@pytest.mark.parametrize(
    "player", [{"viewport": PHONE, "locale": "nl-NL", "has_touch": True}], indirect=True
)
def test_a_match_of_eenendertigen_on_a_dutch_phone(player):
    page = player.page
    player.visit()
    player.key("eenendertigen").tap()
    player.key("players").select_option("3")
    page.get_by_text("Huisregels").tap()
    player.key("lives").fill("2")
    player.key("deal").tap()
    game = player.settle()
    assert (game.players, game.settings.lives) == (3, 2)
    page.reload()
    player.review(player.finish())
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_text("Mijn stand").tap()
    expect(page.locator(".standings")).to_contain_text(re.compile("Kampioen[01] van 1"))
    player.key("language").tap()
    expect(page.locator("h1")).to_have_text("My record")


DRAW_ALL = """async (views) => {
  const games = (await import("./games/index.js")).default;
  return views.map((view) => {
    const felt = document.createElement("div");
    felt.append(...games[view.game].draw(view, view.scores.map(String), null));
    return felt.querySelectorAll(".plate").length;
  });
}"""


@pytest.mark.parametrize("players", [2, 6])
def test_any_position_can_be_drawn_from_any_seat(player, name, players):
    rules = {"duizenden": {"max_rounds": 2}, "eenendertigen": {"lives": 1}}[name]
    agent, views = load_agent("expert", name), []
    for seed in range({"duizenden": 1, "eenendertigen": 5}[name]):
        game = new_game(name, seed, players=players, **rules)
        while not game.is_over:
            game.play(agent.choose(game))
            views.append(game.view(len(views) % players))
        views += [game.view(seat) for seat in range(players)]
    player.visit()
    assert player.page.evaluate(DRAW_ALL, views) == [players] * len(views)


def test_the_keyboard_a_hint_and_a_name_that_stays_text(player):
    page, name = player.page, "<img src=x>"
    player.club.agents["eenendertigen"][name] = load_agent("greedy", "eenendertigen")
    game = new_game("eenendertigen", decks=["7H KS TS JC TD JH AS 8D QD"])
    player.visit(f"#/table/{player.club.seat(game, ['you', name], 0)}")
    player.settle()
    expect(page.locator(".seat .name")).to_have_text(name)
    player.key("hint").click()
    expect(page.locator(".hint")).to_contain_text(re.compile(r"swap 7♥.? for A♠.*winning: \d+%"))
    for key in ["ArrowLeft"] * 3 + ["Enter"] + ["ArrowLeft"] * 3 + ["Enter"]:
        page.keyboard.press(key)
    assert player.wait_for_a_change().moves[-1] == "swap 7H AS"
    # A hint on the heels of a move is no conflict with another window.
    page.evaluate("""() => ["verbied", "verbied", "hint"].map((key) =>
        document.querySelector(`[data-key="${key}"]`)).forEach((it) => it.click())""")
    expect(page.locator(".sheet")).to_contain_text("Verbied: You")
