"""What a person's screen is told of a match."""

from typing import NotRequired, TypedDict

from kaartspel.envs.views import View
from kaartspel.play.errors import Refused
from kaartspel.play.games.base import Entry
from kaartspel.play.players.names import Occupant
from kaartspel.play.storage.saved import HOST, WhyApart
from kaartspel.play.tables.match import Frame, Match


class Problem(TypedDict):
    key: str
    message: NotRequired[str]  # For the host alone.


class State(TypedDict):
    """All that a person is told of a match, which is from their seat."""

    id: str
    game: str
    rules: dict[str, object]
    version: int
    seat: int
    seats: list[Occupant]
    view: View | None  # None while a seat is free.
    legal: list[str]
    log: list[Entry]
    pad: dict[str, object]  # As `ScorePad` writes it.
    shows_round: bool
    awaited: list[int]
    away: list[int]
    absent: list[int]  # Seats that have been awaited for so long that they can be handed over.
    stood_in: list[int]
    is_out: bool
    can_skip: bool
    is_skipped: bool
    can_undo: bool
    may_hint: bool
    counts_apart: bool
    why_apart: WhyApart | None
    has_sequel: bool
    problem: Problem | None


class Update(TypedDict):
    frames: list[Frame]
    state: State


def state_for(
    match: Match,
    seat: int,
    seats: list[Occupant],
    away: list[int],
    absent: list[int],
    trouble: Refused | None,
) -> State:
    saved, person, may_move = match.saved, match.saved.people[seat], match.may_move(seat)
    return {
        "id": saved.id,
        "game": match.game.name,
        "rules": match.game.settings.model_dump(),
        "version": saved.version,
        "seat": seat,
        "seats": seats,
        "view": None if saved.is_waiting else match.game.view(seat),
        "legal": match.game.legal_moves() if may_move else [],
        "log": [it for it in match.log if it["round"] == _shown_round(match, seat)],
        "pad": match.pad.written(match.game),
        "shows_round": match.shows_round(seat),
        "awaited": match.awaited,
        "away": away,
        "absent": absent,
        "stood_in": [seat for seat, it in saved.people.items() if it.stand_in],
        "is_out": person.is_out,
        "can_skip": not match.playing,
        "is_skipped": saved.skipped,
        "can_undo": may_move and bool(saved.steps),
        "may_hint": match.may_hint,
        "counts_apart": saved.counts_apart,
        "why_apart": saved.why_apart,
        "has_sequel": saved.sequel is not None,
        "problem": problem(trouble, person.guest) if trouble else None,
    }


def problem(error: Refused, guest: int | None) -> Problem:
    if guest != HOST:
        return {"key": error.key}
    return {"key": error.key, "message": str(error).encode(errors="replace").decode()}


def _shown_round(match: Match, seat: int) -> int:
    result = match.game.last_round
    return result["round"] if result and match.shows_round(seat) else match.game.round
