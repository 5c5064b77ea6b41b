"""The matches that are open, each with a lock of its own, and the screens that watch them."""

import collections
import contextlib
import logging
import threading
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from kaartspel.common.errors import CRASHES, described
from kaartspel.envs import KaartspelError
from kaartspel.play.errors import NotFound, Refused, Unreadable
from kaartspel.play.players.names import Names
from kaartspel.play.players.opponents import Roster
from kaartspel.play.storage.saved import HOST, Saved
from kaartspel.play.storage.store import Store
from kaartspel.play.tables.match import Match
from kaartspel.play.tables.presence import TableClock
from kaartspel.play.tables.state import Update, state_for

KEPT_OPEN = 200  # Unwatched matches in memory; others are replayed from their files.


@dataclass(eq=False)
class Screen:
    guest: int
    send: Callable[[Update | None], None]  # It must not block. None means that the seat is gone.


class LiveTable:
    """One match in memory, with the screens that show it."""

    def __init__(self, match_id: str, store: Store, opponents: Roster, names: Names) -> None:
        self.id, self._store, self._opponents, self._names = match_id, store, opponents, names
        self._lock, self._thinking = threading.Lock(), threading.Lock()
        self._match: Match | None = None
        self._screens: list[Screen] = []
        self._problem: Refused | None = None
        self._clock = TableClock()
        self._absent: list[int] = []  # As the screens were last told.

    @contextlib.contextmanager
    def changing(self, announce: bool = False) -> Iterator[Match]:
        """The match as its file has it. A change is saved, and then sent to every screen.

        Nothing else sends a position, so no screen sees one that could not be saved. A change
        that leaves nobody at the table closes it.
        """
        with self._lock, self._store.lock(self.id):
            stored = self._store.read(self.id)
            # It differs after a change that could not be saved, or one by another process.
            if self._match is None or self._match.saved != stored:
                self._match = self._replay(stored)
                self._announce(self._match)
            match, told = self._match, self._problem
            yield match
            if not match.saved.guests:
                return self._close()
            if match.saved != stored:
                self._store.write(match.saved)
                self._clock.note_change()
            if announce or match.saved != stored or self._problem is not told:
                self._announce(match)

    @contextlib.contextmanager
    def seated(self, guest: int) -> Iterator[tuple[Match, int]]:
        with self.changing() as match:
            yield match, seat_at(match.saved, guest)

    def let_agents_play(self) -> None:
        """Let agents move until a person is awaited, saving and showing each turn as it ends."""
        with contextlib.suppress(NotFound, Unreadable):
            try:
                with self._thinking:
                    while self._may_be_due() and self._agent_has_played():
                        pass
            except OSError as error:
                with self.changing(announce=True):
                    self._problem = Refused("cannot_save", str(error))

    def watch(self, screen: Screen) -> None:
        with self.changing(announce=True) as match:
            seat_at(match.saved, screen.guest)
            self._screens.append(screen)

    def unwatch(self, screen: Screen) -> None:
        with self._lock:
            self._screens = [it for it in self._screens if it is not screen]
        with contextlib.suppress(Refused, OSError), self.changing(announce=True) as match:
            self._clock.note_leaving(seat_at(match.saved, screen.guest))

    def hand_over(self, guest: int, seat: int) -> None:
        """Let an agent play for someone whom the table has waited for in vain."""
        with self.seated(guest) as (match, own):
            if seat == own or seat not in self._clock.absent:
                raise Refused("not_absent")
            match.hand_over(seat)

    @property
    def has_news(self) -> bool:
        """Whether time alone has changed what the screens should show."""
        return self._clock.absent != self._absent

    def announce(self) -> None:
        with self.changing(announce=True):
            pass

    @property
    def is_lively(self) -> bool:
        """Whether someone is at the table, or played a short while ago."""
        return bool(self._screens) or self._clock.has_changed_lately

    def delete(self) -> None:
        with self._lock, self._store.lock(self.id):
            self._close()

    def _close(self) -> None:
        self._store.delete(self.id)
        for screen in self._screens:
            screen.send(None)
        self._match, self._screens = None, []

    def _may_be_due(self) -> bool:
        with self._lock:
            return self._match is None or self._match.agent_to_move is not None

    def _agent_has_played(self) -> bool:
        """An agent thinks without the match's lock, so that a slow one holds nobody up."""
        with self.changing() as match:
            if match.agent_to_move is None:
                return False
            turn, asked = match.agent_turn(), (match, match.saved.version, match.agents)
        moves, problem = [], None
        try:
            for move in turn:
                moves.append(move)
        except CRASHES as error:  # The host's own agent can raise anything.
            problem = _agent_problem(error)
        with self.changing() as match:
            if asked == (match, match.saved.version, match.agents):  # Nobody took a seat back.
                self._problem = problem
                match.play_for_agents(moves)
        return problem is None

    def _replay(self, stored: Saved) -> Match:
        try:
            return Match(stored.model_copy(deep=True), self._opponents)
        except KaartspelError as error:
            raise self._store.condemn(self.id, error) from None

    def _away(self, match: Match) -> list[int]:
        here = {None, *(screen.guest for screen in self._screens)}
        return [seat for seat, it in match.saved.people.items() if it.guest not in here]

    def _announce(self, match: Match) -> None:
        played, match.unsent = match.unsent, []
        away = self._away(match)
        self._clock.note_position(match, away)
        self._absent = self._clock.absent
        for screen in self._screens:
            seat = match.saved.seat_of(screen.guest)
            if seat is None:
                screen.send(None)
            else:
                frames = [it.frame(seat) for it in played]
                seats = self._names.of(match.saved, screen.guest)
                state = state_for(match, seat, seats, away, self._absent, self._problem)
                screen.send({"frames": frames, "state": state})


class LiveTables:
    """Gives one `LiveTable` for each match, so that all its requests share one lock."""

    def __init__(self, store: Store, opponents: Roster, names: Names) -> None:
        self._parts, self._store = (store, opponents, names), store
        self._in_use: weakref.WeakValueDictionary[str, LiveTable] = weakref.WeakValueDictionary()
        self._recent: collections.deque[LiveTable] = collections.deque(maxlen=KEPT_OPEN)
        self._lock = threading.Lock()

    def __getitem__(self, match_id: str) -> LiveTable:
        with self._lock:
            table = self._in_use.setdefault(match_id, LiveTable(match_id, *self._parts))
            if table not in self._recent:
                self._recent.append(table)
            return table

    def calling(self, guest: int) -> list[Saved]:
        """Where other people want `guest`: they are playing right now, or keep a seat free."""
        with self._lock:
            tables = list(self._in_use.values())
        return [
            saved
            for table in tables
            if (saved := self._store.last_seen(table.id)) and len(saved.people) > 1
            if (table.is_lively and saved.stage(guest) == "unfinished")
            or any(it.kept_for == guest for it in saved.people.values())
        ]

    def is_playing_people(self, guest: int) -> bool:
        """A match that `guest` has put away counts while it is lively, as a move takes it up."""
        shared = (it for it in self._store.matches() if len(it.people) > 1)
        return any(
            (stage := saved.stage(guest)) == "unfinished"
            or (stage == "put_away" and self[saved.id].is_lively)
            for saved in shared
        )

    def read(self, match_id: str, guest: int) -> Saved:
        """Any match. Only the host is told that its file is damaged."""
        try:
            return self._store.read(match_id)
        except Unreadable:
            if guest == HOST:
                raise
            raise NotFound from None

    def saved(self, match_id: str, guest: int) -> tuple[Saved, int]:
        """A match of this person's, and their seat in it."""
        saved = self.read(match_id, guest)
        return saved, seat_at(saved, guest)

    def of(self, match_id: str, guest: int) -> LiveTable:
        """A table of this person's. The check takes no lock, so a stranger cannot hold it up."""
        self.saved(match_id, guest)
        return self[match_id]


def seat_at(saved: Saved, guest: int) -> int:
    seat = saved.seat_of(guest)
    if seat is None:
        raise NotFound
    return seat


def _agent_problem(error: BaseException) -> Refused:
    if isinstance(error, Refused):
        return error
    # Its message may name the agent's cards, so it goes to the host's terminal and no page.
    logging.getLogger(__name__).error("An agent failed: %s", described(error))
    return Refused("agent_failed")
