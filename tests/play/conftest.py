import shutil

import pytest
from browsing import LAPTOP, Player
from hosting import Clock, Served
from playwright.sync_api import expect, sync_playwright

from kaartspel.play import limits
from kaartspel.play.analysis import judging

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE = 120_000  # Milliseconds: a first move may have to be compiled, on a busy machine.


@pytest.fixture(autouse=True)
def _analyse_briefly(monkeypatch):
    monkeypatch.setattr(judging, "EFFORT", 0.1)


@pytest.fixture(autouse=True)
def _wait_long_for_answers(monkeypatch):
    monkeypatch.setattr(limits, "ANSWER", PATIENCE / 1000)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        names = "chromium-headless-shell", "chromium", "chromium-browser"  # The quickest first.
        path = next(filter(None, map(shutil.which, names)), None)
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def serve():
    houses = []

    def serve(*arguments, **keywords):
        houses.append(Served(*arguments, **keywords))
        return houses[-1]

    yield serve
    for house in houses:
        house.stop()


@pytest.fixture
def device(browser, serve):
    """Opens a browser of its own on a house. It may not fail, or ask anything of another site."""
    contexts, problems = [], []

    def device(house, kind=LAPTOP):
        contexts.append(context := browser.new_context(**kind))
        context.set_default_timeout(PATIENCE)
        context.add_init_script("localStorage.pace ??= 'instant'")
        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", lambda it: it.url.startswith(house.url) or problems.append(it.url))
        page.on("console", lambda it: "Security Policy" in it.text and problems.append(it.text))
        return Player(page, house)

    yield device
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def player(device, serve, request):
    return device(serve(), getattr(request, "param", LAPTOP))
