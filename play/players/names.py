"""What each person is told of who sits at a table."""

from typing import Literal, NotRequired, TypedDict

from kaartspel.play.players.guests import Guests
from kaartspel.play.players.opponents import UNNAMED, Roster
from kaartspel.play.storage.saved import HOST, Saved


class Occupant(TypedDict):
    kind: Literal["you", "person", "host", "gone", "open", "agent"]
    name: str  # A person's own, or an agent's label; empty for the other kinds.
    is_expected: NotRequired[bool]  # The seat is kept for them, and they have not sat down yet.


class Names:
    def __init__(self, guests: Guests, opponents: Roster) -> None:
        self._guests, self._opponents = guests, opponents

    def of(self, saved: Saved, guest: int) -> list[Occupant]:
        """Who sits in each seat, as `guest` knows them."""
        return [self._occupant(saved, seat, guest) for seat in range(len(saved.record.agents))]

    def _occupant(self, saved: Saved, seat: int, guest: int) -> Occupant:
        if seat not in saved.people:
            label = self._opponents.label(saved.record.agents[seat], guest)
            return {"kind": "agent", "name": UNNAMED if saved.blind else label}
        person = saved.people[seat]
        occupant = self._person(person.holder, guest)
        if person.kept_for is not None:
            occupant["is_expected"] = True
        return occupant

    def _person(self, other: int | None, guest: int) -> Occupant:
        if other is None or other == guest:
            return {"kind": "open" if other is None else "you", "name": ""}
        if name := self._guests.list.names.get(other):
            return {"kind": "person", "name": name}
        return {"kind": "host" if other == HOST else "gone", "name": ""}
