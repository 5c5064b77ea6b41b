"""Playing the page by clicking. The store is asked only what the position is."""

import re

from hosting import eventually
from playwright.sync_api import expect

from kaartspel.agents import load_agent

LAPTOP = {"viewport": {"width": 1280, "height": 800}, "locale": "en-GB"}
PHONE = {"viewport": {"width": 390, "height": 700}, "locale": "nl-NL", "has_touch": True}
# Cards overlap, so a card is in sight if any card of its own fan shows at each of its edges.
_ARE_IN_SIGHT = """(elements) => elements.map((element) => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  const [x, y, own] = [(left + right) / 2, (top + bottom) / 2, element.closest(".fan") ?? element];
  return [[x, top + 3], [x, bottom - 3], [left + 3, y], [right - 3, y]]
    .map((point) => document.elementFromPoint(...point))
    .every((it) => own.contains(it) || it === own.parentElement);
})"""


class Player:
    def __init__(self, page, house):
        self.page, self.house = page, house

    def visit(self, address=""):
        self.page.goto(self.house.url + address)

    def sit(self, game, *others, rounds_seen=None):
        match = self.house.seat(game, 0, *others)
        with self.house.lobby.tables[match].changing() as it:
            it.saved.people[0].rounds_seen = game.round - 1 if rounds_seen is None else rounds_seen
        self.visit(f"#/table/{match}")
        self.page.wait_for_selector(".table")
        return self.settle()

    def key(self, name):
        return self.page.locator(f'[data-key="{name}"]')

    def click(self, target, **options):
        """Deliberately: a key in between keeps it from being taken for an echo of the last."""
        self.page.keyboard.press("Shift")
        (self.key(target) if isinstance(target, str) else target).click(**options)

    @property
    def saved(self):
        return self.house.lobby.store.read(self.page.url.rsplit("/", 1)[1])

    def settle(self):
        """Wait for the agents, and for the page to catch up with them, and give the game."""
        if "#/table/" not in self.page.url:
            self.page.wait_for_url(re.compile("#/table/"))
        game, self.version = eventually(self._at_rest)
        self.page.wait_for_selector(f'.table[data-version="{self.version}"]')
        return game

    def _at_rest(self):
        with self.house.lobby.tables[self.page.url.rsplit("/", 1)[1]].changing() as match:
            is_due = match.agent_to_move or match.saved.is_waiting
            return not is_due and (match.game.copy(), match.saved.version)

    def wait_for_a_move(self):
        self.page.wait_for_selector(
            f'.table:not([data-version="{self.version}"], [data-version=""])'
        )
        return self.settle()

    def press(self, name):
        self.click(name)
        return self.wait_for_a_move()

    def pick(self, *cards, zone=".hand"):
        for card in cards:
            choice = self.page.locator(f'{zone} button[data-card="{card}"]:not(.picked)').first
            self.click(choice, position={"x": 8, "y": 30})

    def play(self, game, move):
        """Make `move`, and after a take the meld that greedy would lay."""
        verb, *words = move.split()
        self.settle()
        if game.name == "eenendertigen" and len(words) == 2:
            self.pick(words[0])
            self.pick(words[1], zone='[data-zone="pot"]')
            return self.wait_for_a_move()
        top = []
        if move == "take":
            self.click("take")
            top, game = game.view(0)["pile"][-1:], game.copy()
            game.play(move)
            verb, *words = load_agent("greedy", game.name).choose(game).split()
        cards = ["*" if word[0] == "*" else word for word in words if word.upper() == word]
        for card in top:
            cards.remove(card)
        self.pick(*cards)
        self.click(verb)
        moved = f'.table:not([data-version="{self.version}"], [data-version=""])'
        while self.page.wait_for_selector(f"dialog, {moved}"):
            if not self.page.locator("dialog").count():
                return self.settle()
            self.click(self.page.locator('dialog .meld, dialog [data-key="confirm"]').first)
        return None

    def drag(self, card, target):
        """`card` is one of the hand or a selector, and `target` a selector or a point."""
        start = self.page.locator(f'.hand [data-card="{card}"]' if len(card) < 3 else card).first
        start.hover(position={"x": 8, "y": 30})
        self.page.mouse.down()
        if isinstance(target, str):
            box = self.page.locator(target).bounding_box()
            target = box["x"] + min(box["width"] / 2, 20), box["y"] + box["height"] / 2
        self.page.mouse.move(*target, steps=3)
        self.page.mouse.up()

    def cards(self, selector):
        return self.page.locator(selector).evaluate_all("(all) => all.map((it) => it.dataset.card)")

    def resize(self, width, height):
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.wait_for_selector(f'.root[data-fitted$=" {width} {height}"]')

    def leave_result(self):
        sheet = self.page.wait_for_selector(".sheet").get_attribute("aria-label")
        self.click("continue")
        self.page.wait_for_selector(f'.sheet[aria-label="{sheet}"]', state="detached")

    def finish(self):
        game = self.settle()
        agent = load_agent("greedy", game.name)
        while not game.is_over:
            if self.key("continue").count():
                self.leave_result()
                game = self.settle()
            else:
                game = self.play(game, agent.choose(game))
        return game

    def reads(self, selector, text):
        """Cards in a text are followed by a selector that keeps them from becoming emoji."""
        pattern = re.sub("([♣♦♥♠])", "\\1\ufe0e", text)
        expect(self.page.locator(selector).first).to_contain_text(re.compile(pattern))

    def has_in_sight(self, selector):
        """Whether there is such an element, and all are on the screen with nothing over them."""
        seen = self.page.locator(selector).evaluate_all(_ARE_IN_SIGHT)
        return bool(seen) and all(seen)
