"""Tables before the deal.

Nobody owns such a table. Each of its people's seats is taken, kept for someone, or open. Whoever
sits there can start the match, a seat is held only for someone who is still around, and a table
at which nobody sits is closed.
"""

import contextlib
from collections.abc import Iterator

from kaartspel.play.errors import NoSeat, NotFound, Refused, Unreadable
from kaartspel.play.players.guests import Guests
from kaartspel.play.storage.saved import HOST, Person, Saved
from kaartspel.play.storage.store import Store
from kaartspel.play.tables.live import LiveTables
from kaartspel.play.tables.presence import Visits


class Seating:
    def __init__(self, store: Store, tables: LiveTables, guests: Guests, visits: Visits) -> None:
        self._store, self._tables, self._guests, self._visits = store, tables, guests, visits

    def listed(self, guest: int) -> list[Saved]:
        """The tables that have a seat for `guest`. The host sees all, so as to close any."""
        self.tidy()
        return [it for it in self._waiting() if guest == HOST or it.seat_for(guest) is not None]

    def join(self, guest: int, match_id: str) -> str:
        """Take a seat, unless `guest` has one there already."""
        self.tidy(match_id)
        with contextlib.suppress(NotFound):
            # A first look needs no lock, so that a stranger cannot hold a table up.
            if self._tables.read(match_id, guest).seat_for(guest) is not None:
                with self._tables[match_id].changing() as match:
                    if (seat := match.saved.seat_for(guest)) is not None:
                        person = match.saved.people[seat]
                        person.guest, person.kept_for = guest, None
                        return match_id
        raise NoSeat

    def leave(self, guest: int, match_id: str) -> None:
        """Give up a seat, or one that is kept. After the deal this puts the match away."""
        if self._tables.read(match_id, guest).seat_for(guest) is None:
            raise NotFound
        with self._tables[match_id].changing() as match:
            if match.saved.is_waiting:
                _vacate(match.saved, [guest])
            elif (seat := match.saved.seat_of(guest)) is not None:
                match.saved.people[seat].put_away = True

    def fill(self, guest: int, match_id: str, agent: str) -> None:
        """Start without waiting longer. Free seats go to the table's own agent, or to `agent`."""
        with self._before_the_deal(guest, match_id) as saved:
            agent = next(iter(saved.agents.values()), agent)
            for seat in [seat for seat, it in saved.people.items() if it.guest is None]:
                del saved.people[seat]
                saved.record.agents[seat] = agent

    def open_seats(self, guest: int, match_id: str) -> None:
        """Keep no seat for anyone any longer."""
        with self._before_the_deal(guest, match_id) as saved:
            for person in saved.people.values():
                person.kept_for = None

    def close(self, match_id: str) -> None:
        with self._tables[match_id].changing() as match:
            if not match.saved.is_waiting:
                raise Refused("started")
            _vacate(match.saved, match.saved.guests)

    def tidy(self, match_id: str | None = None) -> None:
        """Free the seats of people who were removed or are long gone, at one table or at all."""
        for saved in self._waiting(match_id):
            held = [it.holder for it in saved.people.values() if it.holder is not None]
            if gone := [it for it in held if not self._is_around(it)]:
                with (
                    contextlib.suppress(NotFound, Unreadable),
                    self._tables[saved.id].changing() as match,
                ):
                    if match.saved.is_waiting:
                        _vacate(match.saved, gone)

    def _is_around(self, guest: int) -> bool:
        return self._guests.is_welcome(guest) and self._visits.is_around(guest)

    def _waiting(self, match_id: str | None = None) -> list[Saved]:
        known = [self._store.last_seen(match_id)] if match_id else self._store.matches(rescan=False)
        return [it for it in known if it and it.is_waiting]

    @contextlib.contextmanager
    def _before_the_deal(self, guest: int, match_id: str) -> Iterator[Saved]:
        self.tidy(match_id)
        with self._tables.of(match_id, guest).seated(guest) as (match, _):
            if not match.saved.is_waiting:
                raise Refused("started")
            yield match.saved


def _vacate(saved: Saved, guests: list[int]) -> None:
    for seat, person in saved.people.items():
        if person.holder in guests:
            saved.people[seat] = Person()
