"""A match as it is saved: its record, and who sits where."""

from typing import Any, Literal, Self

from pydantic import BaseModel, model_validator

from kaartspel.arena.records import Record
from kaartspel.envs import game_spec

FORMAT = 3
HOST = 0  # Guests are numbered from 1, and those whose data was deleted from -1 down.
FIRST_CHAMPION = "champion-1"  # It is not shipped any more, but stored matches name it.
PERSON = "person"  # What a record calls a seat that `Saved.people` has.

Stage = Literal["waiting", "unfinished", "put_away", "finished"]
WhyApart = Literal["practice", "stand_in", "hint"]


class Person(BaseModel):
    guest: int | None = None  # None while the seat is free.
    kept_for: int | None = None  # The only guest who may take this free seat.
    put_away: bool = False  # They do not mean to finish the match. A move takes it up again.
    hinted: bool = False
    is_out: bool = False  # They have lost, though the others may play on.
    rounds_seen: int = 0  # Play waits until they have looked at each round's result.
    stand_in: str | None = None  # The agent that plays for them while they are away.
    cost: float | None = None  # The mean cost of their moves, once a review has judged them all.

    @property
    def holder(self) -> int | None:
        """Who sits here, or for whom the seat is kept."""
        return self.kept_for if self.guest is None else self.guest


class Saved(BaseModel):
    format: int = FORMAT
    id: str
    started: str
    people: dict[int, Person]  # By seat.
    version: int = 0  # Goes up with each new position, so that a request can name its own.
    steps: list[int] = []  # The lengths of `moves` that the mover can still go back to.
    blind: bool = False  # The people are not told which agent they play.
    replayed: bool = False  # The player had seen these deals before.
    tried_from: int = 0  # The number of moves that were copied from the match that is replayed.
    stood_in: bool = False  # An agent has had a person's seat.
    skipped: bool = False  # The people are out, and do not watch the rest.
    sequel: str | None = None  # The table that someone opened for another match.
    record: Record

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, fields: Any) -> Any:
        """Format 1 seats one person, the host, and has their fields at the top."""
        if isinstance(fields, dict) and fields.get("format") == 1:
            return fields | {"people": {fields.get("seat"): fields | {"guest": HOST}}}
        return fields

    @model_validator(mode="after")
    def _number_the_champion(self) -> Self:
        """Earlier formats say just "champion". An unfinished match goes on against the second."""
        if self.format < FORMAT:
            number = FIRST_CHAMPION if self.format == 1 and self.record.winners else "champion-2"
            self.record.agents = [number if it == "champion" else it for it in self.record.agents]
            self.format = FORMAT
        return self

    @model_validator(mode="after")
    def _fits_the_record(self) -> Self:
        if not self.people or not all(0 <= it < len(self.record.agents) for it in self.people):
            raise ValueError("its people do not sit at its table")
        if not all(0 <= it < len(self.record.moves) for it in self.steps):
            raise ValueError("its steps are not among its moves")
        return self

    @property
    def is_waiting(self) -> bool:
        """Whether a seat is still free. Nobody sees a card until all are taken."""
        return any(person.guest is None for person in self.people.values())

    @property
    def agents(self) -> dict[int, str]:
        return {seat: it for seat, it in enumerate(self.record.agents) if seat not in self.people}

    @property
    def guests(self) -> list[int]:
        return [it.guest for it in self.people.values() if it.guest is not None]

    @property
    def house_rules(self) -> dict[str, Any]:
        """The settings that are not the usual ones, apart from the size of the table."""
        usual = game_spec(self.record.game).settings.model_fields
        changed = ((key, it) for key, it in self.record.rules.items() if key in usual)
        return {key: it for key, it in changed if key != "players" and it != usual[key].default}

    def seat_of(self, guest: int) -> int | None:
        return next((seat for seat, it in self.people.items() if it.guest == guest), None)

    def seat_for(self, guest: int) -> int | None:
        """The seat that `guest` has, or else one that they may take."""
        seats = {person.holder: seat for seat, person in self.people.items()}
        return seats.get(guest, seats.get(None))

    def stage(self, guest: int) -> Stage | None:
        """How far the match is for `guest`, if they sit at it. Dropping out finishes it."""
        if (seat := self.seat_of(guest)) is None:
            return None
        if self.is_waiting:
            return "waiting"
        if self.is_decided(seat):
            return "finished"
        return "put_away" if self.people[seat].put_away else "unfinished"

    def others(self, seat: int) -> list[int]:
        """The other seats, clockwise."""
        players = len(self.record.agents)
        return [(seat + step) % players for step in range(1, players)]

    def is_decided(self, seat: int) -> bool:
        return self.people[seat].is_out or bool(self.record.winners)

    def payoff(self, seat: int) -> float:
        return (seat in self.record.winners) / max(len(self.record.winners), 1)

    @property
    def why_apart(self) -> WhyApart | None:
        """Why the match says nothing of how well its people play, if that is so."""
        if self.replayed:
            return "practice"
        if self.stood_in:
            return "stand_in"
        return "hint" if any(it.hinted for it in self.people.values()) else None

    @property
    def counts_apart(self) -> bool:
        return self.why_apart is not None
