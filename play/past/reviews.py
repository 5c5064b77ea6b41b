"""Finished matches with the hands open, and a judgement of each move that fills in over time."""

import contextlib
import statistics
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from kaartspel.arena.records import count_records, read_record
from kaartspel.common.files import write_atomically
from kaartspel.envs import Game, KaartspelError
from kaartspel.play import limits
from kaartspel.play.analysis.judging import Judgement, can_judge, judge
from kaartspel.play.analysis.worker import Analyst
from kaartspel.play.errors import NotFound, Refused
from kaartspel.play.games import table_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.exports import seat_of_a_person
from kaartspel.play.storage.saved import HOST, Saved
from kaartspel.play.storage.store import data_folder

PAGE = 50  # Positions in one answer.
KEPT_OPEN = 100
Json = dict[str, Any]


class Judged(BaseModel):
    """What is kept of a review. One that is unreadable, or of another format, is judged anew."""

    format: Literal[2] = 2
    moves: list[Judgement] = []


class Review:
    """A finished match, and the judgements so far of one seat's moves."""

    def __init__(self, saved: Saved, seat: int, path: Path | None) -> None:
        self.saved, self.seat, self._path = saved, seat, path
        self.rounds: list[int] = []  # The number of moves at the end of each round.
        self._choices: list[int] = []
        self._pages: list[Game] = []  # The game at the start of each page.
        game, moves, out_at = saved.record.start(), saved.record.moves, None
        for at, move in enumerate(moves):
            if at % PAGE == 0:
                self._pages.append(game.copy())
            is_choice = game.to_move == seat and game.action_mask().sum() > 1
            # The moves before a try were judged in the match that it was taken from.
            if is_choice and at >= saved.tried_from and can_judge(game.name):
                self._choices.append(at)
            if game.play(move):
                self.rounds.append(at + 1)
                out_at = out_at or (at + 1 if seat in game.out else None)
        self._pages.append(game)
        is_decided = out_at or game.is_over
        self.ending = (
            {"at": out_at or len(moves), "chance": game.payoffs[seat]} if is_decided else None
        )
        self.judged = Judged()
        if path:
            with contextlib.suppress(OSError, ValidationError):
                self.judged = Judged.model_validate_json(path.read_bytes())

    @property
    def to_judge(self) -> int:
        return len(self._choices) - len(self.judged.moves)

    def positions(self, page: int) -> list[Json]:
        """The position before each move of a page, and after the last page's moves the end."""
        moves = self.saved.record.moves
        if not 0 <= page <= len(moves) // PAGE:
            raise NotFound
        game, steps = self._pages[page].copy(), []
        for move in moves[page * PAGE : (page + 1) * PAGE]:
            view = self._view(game)
            entry, result = table_game(game.name).play(game, move)
            steps.append({"view": view, "entry": entry, "result": result})
        if len(steps) < PAGE:
            steps.append({"view": self._view(game), "entry": None, "result": None})
        return steps

    def position(self, at: int, after: Sequence[str] = ()) -> Game:
        """A game to try things on: the match before move number `at`, and the moves `after` it."""
        if not 0 <= at < len(moves := self.saved.record.moves):
            raise NotFound
        game = self._pages[at // PAGE].copy()
        for move in [*moves[len(game.moves) : at], *after]:
            game.play(move)
        return game

    def judge(self, at: int, move: str) -> Judgement:
        """The judgement of the match's own move there, or of any other."""
        game = self.position(at)
        laid = takewhile(table_game(game.name).can_take_back, reversed(game.moves))
        earlier = [self.position(at - back) for back, _ in enumerate(laid, 1)]
        return judge(game, game.move(game.action(move)), earlier)

    def judge_next(self) -> None:
        at = self._choices[len(self.judged.moves)]
        self.judged.moves.append(self.judge(at, self.saved.record.moves[at]))

    def save(self) -> None:
        """Judgements can be worked out again, so the review goes on if they cannot be kept."""
        if self._path:
            with contextlib.suppress(OSError):
                self._path.parent.mkdir(exist_ok=True)
                write_atomically(self._path, self.judged.model_dump_json())

    def _view(self, game: Game) -> Json:
        return {**game.view(self.seat), "last_round": None, "hands": game.hands()}


class Reviews:
    """A source is `matches` with an id, or `records` with a number in the host's record file."""

    def __init__(self, lobby: Lobby, records: Path | None = None) -> None:
        self._lobby, self.worker, self._records = lobby, Analyst(), records
        self._folder = data_folder("reviews")
        self._open: dict[tuple[str, int], Review] = {}
        self._lock = threading.Lock()
        self.total = 0
        if records:
            read_record(records)
            self.total = count_records(records)

    def finished(self, guest: int, source: str, name: str) -> Saved:
        if source == "matches":
            saved, _ = self._lobby.tables.saved(name, guest)
            if not saved.record.winners:
                raise Refused("not_over", "the hands stay closed until the match is over")
            return saved
        if source != "records" or guest != HOST or not self._records or not name.isdecimal():
            raise NotFound
        if len(name) > 9 or not 1 <= int(name) <= self.total:
            raise NotFound
        known = (it.saved for (key, _), it in list(self._open.items()) if key == name)
        return next(known, None) or self._recorded(self._records, name)

    def open(self, guest: int, source: str, name: str, seat: int | None) -> Review:
        saved = self.finished(guest, source, name)
        seat = saved.seat_of(guest) if seat is None else seat
        seat = seat_of_a_person(saved.record) if seat is None else seat
        if not 0 <= seat < len(saved.record.agents):
            raise NotFound
        if len(saved.record.moves) > limits.REVIEWED_MOVES:
            raise Refused("too_long", "read so long a match with kaartspel replay")
        review = self._open.get((name, seat))
        if review is None:
            path = self._folder / f"{name}-{seat}.json" if source == "matches" else None
            try:
                review = Review(saved, seat, path)
            except KaartspelError as error:
                raise self._lobby.store.condemn(name, error) from None
        with self._lock:
            review = self._open[name, seat] = self._open.pop((name, seat), review)
            if len(self._open) > KEPT_OPEN:
                del self._open[next(iter(self._open))]
        return review

    def outline(self, guest: int, review: Review, known: int) -> Json:
        """The review without its positions, and without the judgements that the page has already.

        Asking for it sets the judging going.
        """
        saved, to_judge = review.saved, review.to_judge
        if to_judge > 0:
            self.worker.work_on(guest, self._judging(review))
        return {
            "game": saved.record.game,
            "rules": saved.record.rules,
            "seats": self._lobby.names.of(saved, guest),
            "seat": review.seat,
            "start": saved.tried_from,
            "moves": len(saved.record.moves),
            "rounds": review.rounds,
            "ending": review.ending,
            "judged": review.judged.moves[known:],
            "to_judge": max(to_judge, 0),
            "page": PAGE,
            "total": 0 if saved.people else self.total,
        }

    def forget(self, guest: int, matches: Iterable[str]) -> None:
        self.worker.drop(guest)
        with self._lock:
            for match in matches:
                self._open = {key: it for key, it in self._open.items() if key[0] != match}
                for path in self._folder.glob(f"{match}-*.json"):
                    path.unlink(missing_ok=True)

    def _recorded(self, path: Path, name: str) -> Saved:
        try:
            record = read_record(path, int(name))
        except KaartspelError as error:
            raise Refused("unreadable", str(error)) from None
        return Saved.model_construct(id=name, started="", people={}, record=record)

    def _judging(self, review: Review) -> Iterator[None]:
        saved = review.saved
        while review.to_judge > 0:
            review.judge_next()
            if review.to_judge == 0 and review.seat in saved.people:
                cost = statistics.fmean(it["played"]["cost"] for it in review.judged.moves)
                with (
                    contextlib.suppress(NotFound),
                    self._lobby.tables[saved.id].changing() as match,
                ):
                    match.saved.people[review.seat].cost = cost
            with self._lock:
                if self._open.get((saved.id, review.seat)) is not review:
                    return  # The match may have been deleted, so its review must not be written.
                review.save()
            yield
