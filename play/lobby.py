"""Starting matches and seating people, as the command line has set the table up."""

import contextlib
import secrets
import threading
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from kaartspel.arena.records import Record
from kaartspel.common.errors import validated
from kaartspel.envs import GAMES, Game, KaartspelError, game_spec, new_game
from kaartspel.envs.spec import Settings
from kaartspel.play import limits
from kaartspel.play.errors import NotFound, Refused, Unreadable
from kaartspel.play.guests import Guests
from kaartspel.play.names import Names
from kaartspel.play.opponents import Opponents, canonical
from kaartspel.play.saved import HOST, PERSON, Person, Saved
from kaartspel.play.store import Store
from kaartspel.play.tables import Tables
from kaartspel.play.words import WEB

Rules = Mapping[str, Any]
Others = Sequence[str | None]  # Clockwise from a player: an agent, or None for a person.


class Lobby:
    def __init__(
        self,
        game: str | None = None,
        opponents: Sequence[str] = (),
        rules: Rules | None = None,
        blind: bool = False,
    ) -> None:
        self.game, self.blind, self._rules = game and game_spec(game).name, blind, dict(rules or {})
        if len(opponents) > 1 and not blind:
            self._rules.setdefault("players", len(opponents) + 1)
        games = [self.game] if self.game else list(GAMES)
        self._settings = _fitting(self._rules, games)
        if not blind and any(len(opponents) >= it.players for it in self._settings.values()):
            raise KaartspelError(f"{len(opponents)} opponents need a larger table")
        self.opponents = Opponents(opponents, games)
        self.store, self.guests = Store(), Guests()
        self.names = Names(self.guests, self.opponents)
        self.tables = Tables(self.store, self.opponents, self.names)
        self._opening = threading.Lock()

    def is_blind(self, guest: int) -> bool:
        return self.blind and guest != HOST

    def games(self, guest: int) -> list[str]:
        """Those that the page can show."""
        games = [it for it in GAMES if (WEB / "games" / f"{it}.js").is_file()]
        if self.is_blind(guest):
            games = [it for it in games if it in self._settings]
            return [it for it in games if self.opponents.asked_for(it) or not self.opponents.named]
        return games

    def check_has_page(self) -> None:
        if self.game and self.game not in self.games(HOST):
            raise KaartspelError(f"{self.game} has no web view; play it with --terminal")

    def setup(self, game: str) -> tuple[dict[str, Any], list[str]]:
        """The rules and opponents that the command line asks for, as far as they fit `game`."""
        settings = self._settings.get(game) or validated(game_spec(game).settings, {})
        names = self._asked_for(game)
        return settings.model_dump(), [names[i % len(names)] for i in range(settings.players - 1)]

    def sit(self) -> str:
        """The host's last unfinished match as the command line asks for it, or a new one."""
        game = self.game or next(iter(self._settings))
        rules, opponents = self.setup(game)
        for saved in self.store.matches():
            seat = saved.seat_of(HOST)
            if seat is None or saved.is_decided(seat):
                continue
            if (saved.record.game, saved.record.rules, _others(saved, seat)) == (
                game,
                rules,
                opponents,
            ):
                with contextlib.suppress(Unreadable, NotFound), self.tables[saved.id].changing():
                    return saved.id
        return self._deal(HOST, game, rules, opponents)

    def start(self, guest: int, game: str, rules: Rules, labels: Others) -> str:
        """A table as the page asks for it."""
        if game not in self.games(guest):
            raise Refused("rules", "that game is not on offer")
        if self.is_blind(guest):
            return self._deal(guest, game, self.setup(game)[0], labels)
        others = [it if it is None else self.opponents.find(game, it, guest) for it in labels]
        return self._deal(guest, game, rules, others)

    def again(self, guest: int, match_id: str, stand_in: bool) -> str:
        """New deals at the same kind of table. People who played together meet at the same one."""
        with self.tables.of(match_id, guest).seated(guest) as (match, seat):
            saved, game = match.saved, match.game.name
            if not saved.is_decided(seat):
                raise Refused("not_over")
            if saved.sequel:
                with contextlib.suppress(Refused):
                    return self.join(guest, saved.sequel)
            others = _others(saved, seat)
            if self.is_blind(guest):
                sequel = self.start(guest, game, {}, others)
            else:
                others = [it and self._on_offer(saved.blind, game, it, stand_in) for it in others]
                sequel = self._deal(guest, game, saved.record.rules, others)
            if len(saved.people) > 1:
                saved.sequel = sequel
            return sequel

    def rematch(self, guest: int, source: Saved, seat: int, moves: int, stand_in: bool) -> str:
        """The same deals for one person against agents, from the position after `moves`."""
        record, game = source.record, source.record.start()
        if not 0 <= seat < game.players or not 0 <= moves < max(len(record.moves), 1):
            raise Refused("malformed", "the match has no such seat or move")
        for move in record.moves[:moves]:
            game.play(move)
        was_mine = source.seat_of(guest)
        agents = []
        for other in range(game.players):
            # Someone who takes an agent's seat leaves it their own.
            name = source.agents.get(seat if other == was_mine else other, PERSON)
            agents.append(
                PERSON if other == seat else self._on_offer(False, game.name, name, stand_in)
            )
        person = Person(guest=guest, rounds_seen=game.round - 1, is_out=seat in game.out)
        fields = {"replayed": True, "tried_from": moves, "blind": source.blind}
        return self.seat(game, agents, {seat: person}, opener=guest, **fields)

    def seat(self, game: Game, agents: list[str], people: dict[int, Person], **fields: Any) -> str:
        """Save a match that has been dealt, and give its id."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        record = Record.of(game, agents)
        saved = Saved(
            id=secrets.token_hex(8), started=started, people=people, record=record, **fields
        )
        with self._opening:
            self._check_room(saved)
            self.store.write(saved)
        return saved.id

    def join(self, guest: int, match_id: str) -> str:
        try:
            saved = self.store.read(match_id)
        except Unreadable:
            raise NotFound from None
        if saved.seat_of(guest) is not None:
            return match_id
        if not saved.is_waiting:
            raise NotFound
        with self.tables[match_id].changing() as match:
            free = [it for it in match.saved.people.values() if it.guest is None]
            if match.saved.seat_of(guest) is None:
                if not free:
                    raise NotFound
                free[0].guest = guest
        return match_id

    def leave(self, guest: int, match_id: str) -> None:
        """Before the deal. A table closes when its opener leaves."""
        table = self.tables.of(match_id, guest)
        with table.seated(guest) as (match, seat):
            if not match.saved.is_waiting:
                raise Refused("started")
            match.saved.people[seat].guest = None
        if match.saved.opener == guest:
            table.delete()

    def fill(self, guest: int, match_id: str) -> None:
        """Start without waiting longer: agents get the open seats."""
        with self.tables.of(match_id, guest).seated(guest) as (match, _):
            saved = match.saved
            if saved.opener != guest or not saved.is_waiting:
                raise Refused("started")
            pool = self._asked_for(match.game.name)
            agent = next(
                iter(saved.agents.values()), secrets.choice(pool) if saved.blind else pool[0]
            )
            for seat in [seat for seat, it in saved.people.items() if it.guest is None]:
                del saved.people[seat]
                saved.record.agents[seat] = agent

    def admit(self, name: str) -> str:
        """A new guest's secret. They inherit no match, even if the guest list was once lost."""
        numbers = [it for saved in self.store.matches() for it in saved.guests]
        return self.guests.add(name, above=max(numbers, default=HOST))

    def forget(self, guest: int) -> list[str]:
        """Delete a guest and their matches; in shared ones they get a new number, below zero."""
        self.guests.remove(guest, keep_name=False)
        theirs = [it for it in self.store.matches() if it.seat_of(guest) is not None]
        alias = min([HOST, *(it for saved in self.store.matches() for it in saved.guests)]) - 1
        for saved in theirs:
            table = self.tables[saved.id]
            if all(it == guest or it < HOST for it in saved.guests):
                table.delete()
            elif saved.is_waiting:
                self.leave(guest, saved.id)
            else:
                with contextlib.suppress(Unreadable), table.seated(guest) as (match, seat):
                    match.saved.people[seat].guest = alias
                    if match.saved.opener == guest:
                        match.saved.opener = alias
                    if not match.saved.is_decided(seat):
                        match.hand_over(seat)
                table.let_agents_play()
        return [saved.id for saved in theirs]

    def _asked_for(self, game: str) -> list[str]:
        return self.opponents.asked_for(game) or self.opponents.offered(game)[:1]

    def _on_offer(self, is_secret: bool, game: str, name: str, stand_in: bool) -> str:
        """`name`, or with leave to `stand_in` the strongest agent where that is not to be had."""
        if name != PERSON and not is_secret and canonical(name) in self.opponents.offered(game):
            return canonical(name)
        if not stand_in:
            raise Refused("needs_stand_in", "not all who played that match are at this table")
        return self.opponents.offered(game)[0]

    def _deal(self, guest: int, name: str, rules: Rules, others: Others) -> str:
        try:
            game = new_game(name, **validated(game_spec(name).settings, rules, "rule").model_dump())
        except KaartspelError as error:
            raise Refused(f"rules_{name}", str(error)) from None
        if len(others) != game.players - 1:
            raise Refused("rules", f"a table of {game.players} has {game.players - 1} other seats")
        if self.is_blind(guest):
            by_lot = secrets.choice(self._asked_for(name))
            others = [it if it is None else by_lot for it in others]
        seat = secrets.randbelow(game.players)
        seats = [[None, *others][i - seat] for i in range(game.players)]
        people = {i: Person() for i, agent in enumerate(seats) if agent is None}
        people[seat].guest = guest
        agents = [agent or PERSON for agent in seats]
        return self.seat(game, agents, people, opener=guest, blind=self.is_blind(guest))

    def _check_room(self, new: Saved) -> None:
        if new.opener == HOST and not new.is_waiting:
            return
        matches = self.store.matches(rescan=False)
        own = [it for it in matches if it.opener == new.opener]
        is_full = new.is_waiting and (
            sum(it.is_waiting for it in matches) >= limits.WAITING_TABLES
            or sum(it.is_waiting for it in own) >= limits.WAITING_TABLES_EACH
        )
        has_too_many = new.opener != HOST and (
            len(own) >= limits.MATCHES_EACH
            or sum(not it.record.winners for it in own) >= limits.UNFINISHED_EACH
        )
        if is_full or has_too_many:
            raise Refused("too_many_tables", status=429)


def _others(saved: Saved, seat: int) -> list[str | None]:
    agents = saved.agents
    return [canonical(agents[it]) if it in agents else None for it in saved.others(seat)]


def _fitting(rules: Rules, games: Sequence[str]) -> dict[str, Settings]:
    """The settings of the games that `rules` fit; the first error if there are none."""
    fitting, errors = {}, []
    for game in games:
        try:
            fitting[game] = validated(game_spec(game).settings, rules, "rule")
        except KaartspelError as error:
            errors.append(error)
    if not fitting:
        raise errors[0]
    return fitting
