"""Compiling the games in the background, so that the page can show how far that has come."""

import contextlib
import threading
from collections.abc import Callable
from functools import partial

from kaartspel.agents import analyse
from kaartspel.common.errors import CRASHES
from kaartspel.envs import Game, new_game
from kaartspel.play.analysis.judging import can_judge
from kaartspel.play.lobby import Lobby
from kaartspel.play.storage.saved import HOST


class WarmUp:
    def __init__(self) -> None:
        self.ready = threading.Event()  # Set once the first match can start.
        self.progress = 0.0  # The share of the steps that are done. At 1 nothing has to wait.

    def run(self, lobby: Lobby) -> None:
        """Compile what the first match needs, and after that what a hint or a later match may."""
        setup, steps = lobby.setup, list[Callable[[], object]]()
        first = [setup.game] if setup.game else setup.games(HOST)
        for name in first:
            steps += [partial(_at_a_choice, name), partial(_ask, lobby, name, setup.table(name)[1])]
        steps += [lobby.store.matches, self.ready.set]
        for name in dict.fromkeys([*first, *setup.games(HOST)]):
            steps += [partial(_ask, lobby, name, lobby.opponents.offered(name))]
            steps += [partial(_analyse, name)] * can_judge(name)
        try:
            for done, step in enumerate(steps, 1):
                step()
                self.progress = done / len(steps)
        finally:
            self.progress = 1
            self.ready.set()


def _at_a_choice(name: str) -> Game:
    game = new_game(name, 0)
    while len(game.legal_moves()) < 3 and len(game.moves) < 2:
        game.play(game.legal_moves()[0])
    return game


def _ask(lobby: Lobby, name: str, agents: list[str]) -> None:
    for agent in dict.fromkeys(agents):
        with contextlib.suppress(*CRASHES):  # An agent that fails is reported at its own table.
            lobby.opponents.chooser(name, agent)(_at_a_choice(name))


def _analyse(name: str) -> None:
    analyse(_at_a_choice(name), effort=0.01)
