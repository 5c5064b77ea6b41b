"""The matches that are open, each with a lock of its own, and the screens that watch them."""

import collections
import contextlib
import logging
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NotRequired, TypedDict

from kaartspel.envs import KaartspelError
from kaartspel.envs.engine.views import View
from kaartspel.play import limits
from kaartspel.play.errors import NotFound, Refused, Unreadable
from kaartspel.play.games.base import Entry
from kaartspel.play.match import Frame, Match
from kaartspel.play.names import Names, Occupant
from kaartspel.play.opponents import Opponents
from kaartspel.play.saved import HOST, Saved
from kaartspel.play.store import Store

KEPT_OPEN = 200  # Unwatched matches in memory; others are replayed from their files.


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
    is_opener: bool
    view: View | None  # None while a seat is open.
    legal: list[str]
    log: list[Entry]
    shows_round: bool
    awaited: list[int]
    away: list[int]
    stood_in: list[int]
    is_out: bool
    can_skip: bool
    can_undo: bool
    may_hint: bool
    counts_apart: bool
    has_sequel: bool
    problem: Problem | None


class Update(TypedDict):
    frames: list[Frame]
    state: State


@dataclass(eq=False)
class Screen:
    guest: int
    send: Callable[[Update | None], None]  # Must not wait. None says that the seat is gone.


class Table:
    def __init__(self, match_id: str, store: Store, opponents: Opponents, names: Names) -> None:
        self.id, self._store, self._opponents, self._names = match_id, store, opponents, names
        self._lock = threading.Lock()
        self._match: Match | None = None
        self._screens: list[Screen] = []
        self._problem: Refused | None = None
        self._opened = self._moved = time.monotonic()
        self._left: dict[int, float] = {}

    @contextlib.contextmanager
    def changing(self, announce: bool = False) -> Iterator[Match]:
        """The match as its file has it. A change is saved, and then sent to every screen.

        Nothing else sends a position, so no screen sees one that could not be saved.
        """
        with self._lock, self._store.lock(self.id):
            stored = self._store.read(self.id)
            # It differs after a change that could not be saved, or one by another process.
            if self._match is None or self._match.saved != stored:
                self._match = self._replay(stored)
                self._announce(self._match)
            match, told = self._match, self._problem
            yield match
            if match.saved != stored:
                self._store.write(match.saved)
                self._moved = time.monotonic()
            if announce or match.saved != stored or self._problem is not told:
                self._announce(match)

    @contextlib.contextmanager
    def seated(self, guest: int) -> Iterator[tuple[Match, int]]:
        with self.changing() as match:
            yield match, seat_at(match.saved, guest)

    def let_agents_play(self) -> None:
        """Until a person is awaited. Each turn is saved and shown before the next is thought of."""
        with contextlib.suppress(NotFound, Unreadable):
            try:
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
            self._left[screen.guest] = time.monotonic()
        with contextlib.suppress(NotFound, Unreadable, OSError), self.changing(announce=True):
            pass

    def hand_over(self, guest: int, seat: int) -> None:
        """Let an agent play for someone whom the table has waited for in vain."""
        with self.seated(guest) as (match, own):
            if seat == own or seat not in match.playing or seat not in match.awaited:
                raise Refused("not_absent")
            absent, now = match.saved.people[seat].guest or HOST, time.monotonic()
            has_left = now - self._left.get(absent, self._opened) >= limits.GONE
            if not (seat in self._away(match) and has_left) and now - self._moved < limits.IDLE:
                raise Refused("not_absent")
            match.hand_over(seat)

    def delete(self) -> None:
        with self._lock, self._store.lock(self.id):
            self._store.delete(self.id)
            for screen in self._screens:
                screen.send(None)
            self._match, self._screens = None, []

    def _may_be_due(self) -> bool:
        with self._lock:
            return self._match is None or self._match.agent_to_move is not None

    def _agent_has_played(self) -> bool:
        with self.changing() as match:
            if match.agent_to_move is None:
                return False
            try:
                self._problem = None
                match.let_agent_play()
            except Exception as error:  # The host's own agent can raise anything.
                self._problem = _agent_problem(error)
            return self._problem is None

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
        for screen in self._screens:
            seat = match.saved.seat_of(screen.guest)
            if seat is None:
                screen.send(None)
            else:
                frames = [it.frame(seat) for it in played]
                screen.send({"frames": frames, "state": self._state(match, seat, screen.guest)})

    def _state(self, match: Match, seat: int, guest: int) -> State:
        saved, person, may_move = match.saved, match.saved.people[seat], match.may_move(seat)
        return {
            "id": saved.id,
            "game": match.game.name,
            "rules": match.game.settings.model_dump(),
            "version": saved.version,
            "seat": seat,
            "seats": self._names.of(saved, guest),
            "is_opener": saved.opener == guest,
            "view": None if saved.is_waiting else match.game.view(seat),
            "legal": match.game.legal_moves() if may_move else [],
            "log": [it for it in match.log if it["round"] == _shown_round(match, seat)],
            "shows_round": match.shows_round(seat),
            "awaited": match.awaited,
            "away": self._away(match),
            "stood_in": [seat for seat, it in saved.people.items() if it.stand_in],
            "is_out": person.is_out,
            "can_skip": not match.playing,
            "can_undo": may_move and bool(saved.steps),
            "may_hint": match.may_hint,
            "counts_apart": saved.counts_apart,
            "has_sequel": saved.sequel is not None,
            "problem": problem(self._problem, guest) if self._problem else None,
        }


class Tables:
    def __init__(self, store: Store, opponents: Opponents, names: Names) -> None:
        self._parts, self._store = (store, opponents, names), store
        self._in_use: weakref.WeakValueDictionary[str, Table] = weakref.WeakValueDictionary()
        self._recent: collections.deque[Table] = collections.deque(maxlen=KEPT_OPEN)
        self._lock = threading.Lock()

    def __getitem__(self, match_id: str) -> Table:
        with self._lock:
            table = self._in_use.setdefault(match_id, Table(match_id, *self._parts))
            if table not in self._recent:
                self._recent.append(table)
            return table

    def saved(self, match_id: str, guest: int) -> tuple[Saved, int]:
        """A match of this person's, and their seat in it."""
        try:
            saved = self._store.read(match_id)
        except Unreadable:
            if guest == HOST:
                raise
            raise NotFound from None
        return saved, seat_at(saved, guest)

    def of(self, match_id: str, guest: int) -> Table:
        """Asks for no lock, so that a stranger to a table cannot hold it up."""
        self.saved(match_id, guest)
        return self[match_id]


def seat_at(saved: Saved, guest: int) -> int:
    seat = saved.seat_of(guest)
    if seat is None:
        raise NotFound
    return seat


def problem(error: Refused, guest: int | None) -> Problem:
    if guest != HOST:
        return {"key": error.key}
    return {"key": error.key, "message": str(error).encode(errors="replace").decode()}


def _shown_round(match: Match, seat: int) -> int:
    result = match.game.last_round
    return result["round"] if result and match.shows_round(seat) else match.game.round


def _agent_problem(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    # Its message may name the agent's cards, so it goes to the host's terminal and no page.
    logging.getLogger(__name__).error("An agent failed: %s: %s", type(error).__name__, error)
    return Refused("agent_failed")
