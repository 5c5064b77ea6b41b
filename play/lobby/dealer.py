"""Starting matches: new ones, another at the same table, and the same deals again."""

import contextlib
import secrets
import threading
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from kaartspel.agents.loading import best_quick_agent, lasting_name
from kaartspel.arena.records import Record
from kaartspel.common.errors import validated
from kaartspel.envs import Game, KaartspelError, game_spec, new_game
from kaartspel.play import limits
from kaartspel.play.errors import NoSeat, NotFound, Refused, Unreadable
from kaartspel.play.lobby.seating import Seating
from kaartspel.play.lobby.setup import Rules, Setup
from kaartspel.play.players.guests import Guests
from kaartspel.play.players.opponents import canonical
from kaartspel.play.storage.saved import HOST, PERSON, Person, Saved
from kaartspel.play.storage.store import Store
from kaartspel.play.tables.live import LiveTables, seat_at

# Clockwise from a player: an agent's name, the guest for whom a seat is kept, or None for anyone.
Others = Sequence[str | int | None]


class Dealer:
    def __init__(
        self, setup: Setup, store: Store, tables: LiveTables, guests: Guests, seating: Seating
    ) -> None:
        self._store, self._tables, self._guests, self._seating = store, tables, guests, seating
        self._setup, self._opponents = setup, setup.opponents
        self._opening = threading.Lock()

    def sit(self) -> str:
        """The host's last unfinished match as the command line asks for it, or a new one.

        A match on known deals is practice, and is taken up only from the lobby.
        """
        game = self._setup.first_game
        rules, opponents = self._setup.table(game)
        fields = game_spec(game).settings.model_fields
        usual = {key: it.default for key, it in fields.items()}  # An older match lacks some.
        for saved in self._store.matches():
            if saved.stage(HOST) != "unfinished" or saved.replayed:
                continue
            theirs = saved.record.game, usual | saved.record.rules, _others(saved, HOST)
            if theirs == (game, rules, opponents):
                with contextlib.suppress(Unreadable, NotFound), self._tables[saved.id].changing():
                    return saved.id
        return self._deal(HOST, game, rules, opponents)

    def start(self, guest: int, game: str, rules: Rules, labels: Sequence[str | None]) -> str:
        """Open a table as the page asks for it, and give its id."""
        if game not in self._setup.games(guest):
            raise Refused("rules", "that game is not on offer")
        if self._setup.is_blind(guest) or (self._setup.blind and None in labels):
            return self._deal_blind(guest, game, labels)
        others = [it if it is None else self._opponents.find(game, it, guest) for it in labels]
        return self._deal(guest, game, rules, others)

    def again(self, guest: int, match_id: str, stand_in: bool, anew: bool) -> str:
        """New deals at the same kind of table, with the seats kept for those who played.

        If that table has gone on without `guest`, they get another only with leave to start `anew`.
        """
        with self._tables.of(match_id, guest).seated(guest) as (match, seat):
            saved = match.saved
            if not saved.is_decided(seat):
                raise Refused("not_over")
            if saved.sequel:
                with contextlib.suppress(NoSeat):
                    return self._seating.join(guest, saved.sequel)
                if not anew:
                    raise Refused("sequel_gone", "the next match has started, or was called off")
            sequel = self._deal_like(saved, guest, stand_in)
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
        return self.seat(game, agents, {seat: person}, **fields)

    def play_on(self, guest: int, game: Game) -> str:
        """Practice against agents, in the seat whose position `game` started from."""
        assert game.origin
        seat, agents = game.origin.seat, self._setup.pool(game.name)[:1] * game.players
        agents[seat] = PERSON
        person = Person(guest=guest, rounds_seen=game.round - 1, is_out=seat in game.out)
        return self.seat(game, agents, {seat: person}, replayed=True)

    def seat(self, game: Game, agents: list[str], people: dict[int, Person], **fields: Any) -> str:
        """Save a match that has been dealt, and give its id."""
        started = datetime.now(UTC).isoformat(timespec="seconds")
        record = Record.of(game, [lasting_name(it) for it in agents])
        saved = Saved(
            id=secrets.token_hex(8), started=started, people=people, record=record, **fields
        )
        with self._opening:
            self._check_room(saved)
            self._store.write(saved)
        return saved.id

    def fill(self, guest: int, match_id: str) -> None:
        """Start a table that is still waiting, with an agent in each free seat."""
        saved, _ = self._tables.saved(match_id, guest)
        pool = self._setup.pool(saved.record.game)
        agent = secrets.choice(pool) if saved.blind else pool[0]
        self._seating.fill(guest, match_id, lasting_name(agent))

    def _on_offer(self, is_secret: bool, game: str, name: str, stand_in: bool) -> str:
        """The agent `name`. If it cannot play or be named, a `stand_in` is the usual one."""
        if name != PERSON and not is_secret and canonical(name) in self._opponents.offered(game):
            return canonical(name)
        if not stand_in:
            raise Refused("needs_stand_in", "not all who played that match are at this table")
        return best_quick_agent(game)

    def _deal_like(self, saved: Saved, guest: int, stand_in: bool) -> str:
        game, others = saved.record.game, _others(saved, guest)
        blind = self._setup.blind and (saved.blind or saved.guests != [HOST])
        for i, other in enumerate(others):
            if isinstance(other, str):
                others[i] = other if blind else self._on_offer(saved.blind, game, other, stand_in)
            elif other is not None and not self._guests.is_welcome(other):
                others[i] = None
        if blind:
            return self._deal_blind(guest, game, others)
        return self._deal(guest, game, saved.record.rules, others)

    def _deal_blind(self, guest: int, game: str, others: Others) -> str:
        """The study's own game and table, with the people among `others` and an agent by lot."""
        game = game if game in self._setup.studied else self._setup.studied[0]
        rules, by_lot = self._setup.table(game)[0], secrets.choice(self._setup.pool(game))
        seats, size = [by_lot if isinstance(it, str) else it for it in others], rules["players"] - 1
        while len(seats) > size and by_lot in seats:
            seats.remove(by_lot)
        return self._deal(guest, game, rules, (seats + [by_lot] * size)[:size], blind=True)

    def _deal(
        self, guest: int, name: str, rules: Rules, others: Others, blind: bool = False
    ) -> str:
        try:
            game = new_game(name, **validated(game_spec(name).settings, rules, "rule").model_dump())
        except KaartspelError as error:
            raise Refused(
                "rules" if game_spec(name).bases else f"rules_{name}", str(error)
            ) from None
        if len(others) != game.players - 1:
            raise Refused("rules", f"a table of {game.players} has {game.players - 1} other seats")
        seat = secrets.randbelow(game.players)
        seats = [[guest, *others][i - seat] for i in range(game.players)]
        people = {i: Person(kept_for=it) for i, it in enumerate(seats) if not isinstance(it, str)}
        people[seat] = Person(guest=guest)
        agents = [it if isinstance(it, str) else PERSON for it in seats]
        return self.seat(game, agents, people, blind=blind)

    def _check_room(self, new: Saved) -> None:
        """Refuse a match that is one too many for the person who starts it, or for the lobby."""
        guest = new.guests[0]
        if guest == HOST and not new.is_waiting:
            return
        matches = self._store.matches(rescan=False)
        own = Counter(stage for it in matches if (stage := it.stage(guest)))
        is_full = new.is_waiting and (
            sum(it.is_waiting for it in matches) >= limits.WAITING_TABLES
            or own["waiting"] >= limits.WAITING_TABLES_EACH
        )
        has_too_many = guest != HOST and (
            own.total() >= limits.MATCHES_EACH
            or own["waiting"] + own["unfinished"] >= limits.UNFINISHED_EACH
        )
        if is_full or has_too_many:
            raise Refused("too_many_tables", status=429)


def _others(saved: Saved, guest: int) -> list[str | int | None]:
    """Who else sits at a match, clockwise from `guest`."""
    agents, seats = saved.agents, saved.others(seat_at(saved, guest))
    return [canonical(agents[it]) if it in agents else saved.people[it].guest for it in seats]
