"""The server's clocks: who is still around, and how long a table has waited for someone."""

from time import monotonic

from kaartspel.play import limits
from kaartspel.play.tables.match import Match


class Visits:
    """When each person's page was last heard from. A restart gives everyone time to come back."""

    def __init__(self) -> None:
        self._started = monotonic()
        self._latest: dict[int, float] = {}

    def note(self, guest: int) -> None:
        self._latest[guest] = monotonic()

    def is_around(self, guest: int) -> bool:
        return monotonic() - self._latest.get(guest, self._started) < limits.ABANDONED


class TableClock:
    """A wait starts when a person gets something to do, and only doing it ends the wait."""

    def __init__(self) -> None:
        self._since: dict[tuple[int, int, int], float] = {}  # By seat, version and rounds seen.
        self._left: dict[int, float] = {}  # When a screen last closed, by seat.
        self._deadlines: dict[int, float] = {}  # By seat.
        self._changed: float | None = None

    @property
    def absent(self) -> list[int]:
        """The seats that the table has waited for in vain, and that can go to an agent."""
        return [seat for seat, deadline in self._deadlines.items() if deadline <= monotonic()]

    @property
    def has_changed_lately(self) -> bool:
        return self._changed is not None and monotonic() - self._changed < limits.ABANDONED

    def note_position(self, match: Match, away: list[int]) -> None:
        saved = match.saved
        seats = [seat for seat in match.awaited if seat in match.playing]
        waits = [(seat, saved.version, saved.people[seat].rounds_seen) for seat in seats]
        self._since = {wait: self._since.get(wait, monotonic()) for wait in waits}
        self._deadlines = {
            seat: self._deadline(seat, since, seat in away)
            for (seat, *_), since in self._since.items()
        }

    def note_change(self) -> None:
        self._changed = monotonic()

    def note_leaving(self, seat: int) -> None:
        self._left[seat] = monotonic()

    def _deadline(self, seat: int, since: float, is_away: bool) -> float:
        idle, gone = since + limits.IDLE, max(since, self._left.get(seat, since)) + limits.GONE
        return min(idle, gone) if is_away else idle
