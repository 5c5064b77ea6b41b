"""What both tables share: the agents on offer, the command line's choices, and the matches."""

import contextlib
import functools
import secrets
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.loading import NAMES
from kaartspel.agents.trained import TrainedAgent
from kaartspel.arena.records import Record, read_record
from kaartspel.arena.tournaments import with_players
from kaartspel.envs import GAMES, Game, KaartspelError, game_spec, new_game
from kaartspel.envs.errors import quoted, validated
from kaartspel.play.match import Match, OutOfDate
from kaartspel.play.store import Saved, Store

PERSON = "you"  # Their name in records.
MAX_OPEN = 200  # Matches kept in memory; others are replayed from their files.


class Club:
    def __init__(
        self,
        game: str | None = None,
        opponents: Sequence[str] = (),
        players: int | None = None,
        rules: Mapping[str, Any] | None = None,
        review: Path | None = None,
    ) -> None:
        self.game, self.review = game and game_spec(game).name, review
        self.opponents = [name.lower() if name.lower() in NAMES else name for name in opponents]
        self.rules = with_players(rules, players)
        if len(opponents) > 1:
            self.rules.setdefault("players", len(opponents) + 1)
        self.agents = self._offer([self.game] if self.game else list(GAMES))
        if review is not None:
            read_record(review)
        self.store = Store()
        self._open: dict[str, Match] = {}
        self._lock = threading.Lock()

    def setup(self, game: str) -> tuple[dict[str, Any], list[str]]:
        """The rules and opponents that the command line asks for, as far as they fit `game`."""
        settings = game_spec(game).settings
        try:
            rules = validated(settings, self.rules, "rule")
        except KaartspelError:
            rules = validated(settings, {})
        names = [name for name in self.opponents if name in self.agents[game]] or ["champion"]
        return rules.model_dump(), [names[i % len(names)] for i in range(rules.players - 1)]

    def champion(self, game: str) -> TrainedAgent:
        return cast(TrainedAgent, self.agents[game]["champion"])

    def sit(self) -> str:
        """The last unfinished match that is set up as the command line asks, or a new one."""
        game = self.game or next(iter(GAMES))
        rules, opponents = self.setup(game)
        for saved in self.store.all():
            if not isinstance(saved, Saved) or saved.is_decided:
                continue
            if (saved.record.game, saved.record.rules, saved.opponents) == (game, rules, opponents):
                return saved.id
        return self.start(game, rules, opponents)

    def start(self, name: str, rules: Mapping[str, Any], opponents: Sequence[str]) -> str:
        settings = validated(game_spec(name).settings, rules, "rule")
        game = new_game(name, **settings.model_dump())
        if len(opponents) != game.players - 1:
            raise KaartspelError(f"a table of {game.players} needs {game.players - 1} opponents")
        seat = secrets.randbelow(game.players)
        around = [PERSON, *opponents]
        return self.seat(game, [around[i - seat] for i in range(game.players)], seat)

    def rematch(self, record: Record, seat: int) -> str:
        """The same deals. The champion stands in for agents that are not on offer."""
        agents = [
            name if name in self.agents[record.game] else "champion" for name in record.agents
        ]
        if not 0 <= seat < len(agents):
            raise KaartspelError(f"seats are numbered 0 to {len(agents) - 1}")
        agents[seat] = PERSON
        return self.seat(record.start(), agents, seat, replayed=True)

    def seat(self, game: Game, agents: list[str], seat: int, replayed: bool = False) -> str:
        """Save a match that has been dealt, and give its id."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        record = Record.of(game, agents)
        saved = Saved(
            id=secrets.token_hex(8), started=started, seat=seat, replayed=replayed, record=record
        )
        for name in saved.opponents:
            self._agent(game.name, name)
        self.store.write(saved)
        return saved.id

    @contextlib.contextmanager
    def match(self, match_id: str, version: int | None = None) -> Iterator[Match]:
        """The match as its file has it. Changes are saved, unless there is an error."""
        with self._lock, self.store.lock:
            saved, match = self.store.read(match_id), self._open.pop(match_id, None)
            if match is None or match.saved != saved:
                match = Match(saved.model_copy(), functools.partial(self._agent, saved.record.game))
            if version not in (None, match.version):
                raise OutOfDate("the match has moved on since this position")
            yield match
            if match.saved != saved:
                self.store.write(match.saved)
            self._open[match_id] = match
            if len(self._open) > MAX_OPEN:
                del self._open[next(iter(self._open))]

    def warm_up(self) -> None:
        """Compile now, so that no move has to wait for it."""
        for name, agents in self.agents.items():
            game = new_game(name, 0)
            for _ in range(4):
                game.play(agents["random"].choose(game))
                for shipped in NAMES:
                    agents[shipped].choose(game)

    def _agent(self, game: str, name: str) -> Agent:
        if name not in self.agents[game]:
            raise KaartspelError(f"{quoted(name)} is not at this table; name it with --opponent")
        return self.agents[game][name]

    def _offer(self, games: list[str]) -> dict[str, dict[str, Agent]]:
        """The shipped agents, and the named ones for whichever of `games` they can play."""
        _for_any(games, lambda game: validated(game_spec(game).settings, self.rules, "rule"))
        if len(self.opponents) >= int(self.rules.get("players", 2)):
            raise KaartspelError(f"{len(self.opponents)} opponents need a larger table")
        offer = {game: {name: load_agent(name, game) for name in reversed(NAMES)} for game in GAMES}
        for name in self.opponents:
            for game, agent in _for_any(games, functools.partial(load_agent, name)).items():
                offer[game][name] = agent
        return offer


def _for_any(games: list[str], attempt: Callable[[str], Any]) -> dict[str, Any]:
    """The results for the games where `attempt` works; its error if there are none."""
    results, errors = {}, []
    for game in games:
        try:
            results[game] = attempt(game)
        except KaartspelError as error:
            errors.append(error)
    if not results:
        raise errors[0]
    return results
