"""Letting guests in and out, and what that does to their matches."""

import contextlib

from kaartspel.play.errors import Unreadable
from kaartspel.play.lobby.seating import Seating
from kaartspel.play.players.guests import Guests
from kaartspel.play.storage.saved import HOST
from kaartspel.play.storage.store import Store
from kaartspel.play.tables.live import LiveTables


class Door:
    def __init__(self, store: Store, tables: LiveTables, guests: Guests, seating: Seating) -> None:
        self._store, self._tables, self._guests, self._seating = store, tables, guests, seating

    def admit(self, name: str, secret: str) -> None:
        """Take in a newcomer. They inherit no match, even if the guest list was once lost."""
        self._guests.add(name, secret, above=max(self._numbers_in_use()))

    def remove(self, guest: int) -> None:
        """Their matches stay. Where the cards are dealt, the others can hand their seat over."""
        self._guests.remove(guest)
        self._seating.tidy()

    def forget(self, guest: int) -> list[str]:
        """Delete a guest and their matches; in shared ones they get a new number, below zero."""
        self._guests.forget(guest)
        alias = min(self._numbers_in_use()) - 1
        self._seating.tidy()
        theirs = [it for it in self._store.matches() if guest in it.guests]
        for saved in theirs:
            table = self._tables[saved.id]
            if all(it == guest or it < HOST for it in saved.guests):
                table.delete()
                continue
            with contextlib.suppress(Unreadable), table.seated(guest) as (match, seat):
                match.saved.people[seat].guest = alias
                if not match.saved.is_decided(seat):
                    match.hand_over(seat)
            table.let_agents_play()
        return [saved.id for saved in theirs]

    def _numbers_in_use(self) -> set[int]:
        return {HOST, *(it for saved in self._store.matches() for it in saved.guests)}
