"""The agents on offer: the shipped ones, and those that the command line names."""

import contextlib
import os
import secrets
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.factories import code_name
from kaartspel.agents.loading import BEST, NAMES, lasting_name, plain_name, shipped_agents
from kaartspel.arena.reports import printable
from kaartspel.common.errors import quoted
from kaartspel.envs import Game, KaartspelError
from kaartspel.envs.seats.players import Player
from kaartspel.play.errors import Refused
from kaartspel.play.storage.saved import FIRST_CHAMPION, HOST
from kaartspel.play.words import words

UNNAMED = "?"  # What the people of a blind match are told of its agent.
_OURS = (*NAMES, FIRST_CHAMPION)  # The names that are no path.
Chooser = Callable[[Game], str]


def canonical(name: str) -> str:
    """One name for an agent, however it was typed: a path is made absolute."""
    plain = plain_name(name)
    if plain in _OURS:
        return plain
    path = Path(printable(name) if "\0" in name else name)
    if not os.path.exists(path):
        dutch = {words("nl")[f"agent_{it}"].lower(): it for it in NAMES}
        if plain in dutch or code_name(name):
            return dutch.get(plain, name)
    path = Path(os.path.realpath(os.path.expanduser(path)))
    return str(path.parent if path.name == BEST else path)


def short_name(name: str) -> str:
    """An agent's name as the host would type it in the current folder."""
    name = canonical(name)
    if os.path.isabs(name) and Path(name).is_relative_to(Path.cwd()):
        relative = os.path.relpath(name)
        name = relative if canonical(relative) == name else os.path.join(os.curdir, relative)
    return printable(name)


def reported_name(name: str) -> str:
    """For figures and records, in which a champion has its number."""
    return lasting_name(short_name(name))


class Roster:
    def __init__(self, named: Sequence[str], games: Sequence[str]) -> None:
        """Loads each of `named` for whichever of `games` it can play. Others load when needed."""
        self.named = [canonical(name) for name in named]
        self._own = [name for name in dict.fromkeys(self.named) if name not in NAMES]
        self._agents: dict[tuple[str, str], Agent] = {}
        self._turns = {name: threading.Lock() for name in self._own}
        for name in dict.fromkeys(self.named):
            self._load(name, games)

    def offered(self, game: str) -> list[str]:
        """The agents that can play `game`, with the strongest shipped one first."""
        own = [name for name in self._own if (game, name) in self._agents]
        return [*reversed(shipped_agents(game)), *own]

    def asked_for(self, game: str) -> list[str]:
        return [name for name in self.named if name in self.offered(game)]

    def label(self, name: str, guest: int) -> str:
        """What `guest` is told. To guests the host's own agents are `#1`, `#2`, or `#` if gone."""
        name = canonical(name)
        if guest == HOST or name in _OURS:
            return short_name(name)
        return f"#{self._own.index(name) + 1}" if name in self._own else "#"

    def find(self, game: str, label: str, guest: int) -> str:
        """The agent on offer that `guest` knows as `label`."""
        for name in self.offered(game):
            if self.label(name, guest) == label:
                return name
        raise _missing(label)

    def check(self, game: str, name: str) -> str:
        if canonical(name) not in self.offered(game):
            raise _missing(short_name(name))
        return canonical(name)

    def chooser(self, game: str, name: str) -> Chooser:
        """Gives the moves of one seat in one match."""
        name = self.check(game, name)
        if (game, name) not in self._agents:
            self._agents[game, name] = load_agent(name, game)
        player = Player(self._agents[game, name], secrets.token_hex())
        # Matches run side by side. One of the host's own agents need not be ready for that.
        is_shared = name in self._turns and not player.needs_games
        turn = self._turns[name] if is_shared else contextlib.nullcontext()

        def choose(position: Game) -> str:
            with turn:
                return player.choose(position)

        return choose

    def _load(self, name: str, games: Sequence[str]) -> None:
        errors = []
        for game in games:
            try:
                self._agents[game, name] = load_agent(_as_typed(name), game)
            except KaartspelError as error:
                errors.append(error)
        if len(errors) == len(games):
            raise errors[0]


def _as_typed(name: str) -> str:
    """The name to load by, so that an error quotes what the host typed and can suggest another."""
    return name if os.path.exists(name) else short_name(name)


def _missing(name: str) -> Refused:
    return Refused("missing_agent", f"{quoted(name)} is not at this table; name it with --opponent")
