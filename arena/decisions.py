"""The moves of recorded matches as arrays, to learn from or to study."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from kaartspel.agents.loading import lasting_name
from kaartspel.arena.records import Record, checked, unchecked_records
from kaartspel.arena.reports import printable
from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.engine.matches import Matches
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.engine.worlds import copied
from kaartspel.envs.seeds import checked_seed

PEOPLE = "people"  # Asks for every seat that a person had.
_PERSON = re.compile(r"person|host|(former )?guest( \d+)?")  # The table's names for them.
MOVES_AT_ONCE = 20_000  # About this many are replayed side by side, which bounds the memory.
Agents = str | Sequence[str] | None


@dataclass(frozen=True)
class Decisions:
    """A row for each move, seen from the mover's seat. It unpacks as its first three arrays."""

    observations: np.ndarray  #: What the mover saw.
    masks: np.ndarray  #: What was legal.
    actions: np.ndarray  #: What was played.
    matches: np.ndarray  #: The match's number in the file, from 1, as `read_record` takes it.
    seats: np.ndarray  #: The mover's seat.
    outcomes: np.ndarray  #: The mover's share of the win, or NaN if the match was not finished.
    histories: np.ndarray  #: The round's last public moves, as many as were asked for.

    def __iter__(self) -> Iterator[np.ndarray]:
        return iter((self.observations, self.masks, self.actions))


class _Match(NamedTuple):
    number: int
    line: int
    record: Record
    is_wanted: list[bool]  # By seat.


def read_decisions(
    path: str | Path, agent: Agents = None, game: str | None = None, history: int = 0
) -> Decisions:
    """Read the moves of recorded matches as arrays, forced ones included.

    Args:
        path: A file of records.
        agent: Whose moves: a name in the records, a list of names, or `"people"`. By default,
            everyone's.
        game: Picks one game from a file that has several.
        history: How many of the round's last moves each row gets, as `Game.history` gives them.

    Raises:
        KaartspelError: If a record is bad, or there are no such moves.
    """
    parts = [vars(it).values() for _, it in _in_parts(path, agent, game, history)]
    return Decisions(*map(np.concatenate, zip(*parts, strict=True)))


def decisions_by_match(
    path: str | Path, agent: Agents = None, game: str | None = None, history: int = 0
) -> Iterator[tuple[Record, Decisions]]:
    """As `read_decisions`, but one match at a time, each with its record."""
    for matches, decisions in _in_parts(path, agent, game, history):
        ends = np.searchsorted(decisions.matches, [it.number for it in matches], "right").tolist()
        for match, first, end in zip(matches, [0, *ends], ends, strict=False):
            if first < end:
                yield match.record, Decisions(*(it[first:end] for it in vars(decisions).values()))


def _in_parts(
    path: str | Path, agent: Agents, game: str | None, history: int
) -> Iterator[tuple[list[_Match], Decisions]]:
    games: set[str] = set()
    game = game and game_spec(game).name
    for matches in _alike(_wanted_matches(path, agent, game)):
        try:
            decisions = _decisions(matches, history)
        except KaartspelError:
            for match in matches:  # One at a time, to say which is at fault and why.
                checked(path, match.line, match.record)
            raise
        if len(decisions.actions):
            games.add(matches[0].record.game)
            if len(games) > 1:
                raise KaartspelError(
                    f"{path} mixes {' and '.join(sorted(games))}, whose arrays differ; choose one "
                    "with --game, or in Python with game="
                )
            yield matches, decisions
    if not games:
        raise KaartspelError(f"{path} has no moves" + (f" of {game}" if game else ""))


def _wanted_matches(path: str | Path, agent: Agents, game: str | None) -> Iterator[_Match]:
    wanted = [agent] if isinstance(agent, str) else list(agent or [])
    names: dict[str, None] = {}
    is_wanted = functools.cache(lambda name: not wanted or any(_means(it, name) for it in wanted))
    for number, (line, record) in enumerate(unchecked_records(path), 1):
        if game in (None, record.game):
            names |= dict.fromkeys(record.agents)
            if any(seats := list(map(is_wanted, record.agents))):
                yield _Match(number, line, record, seats)
    for it in wanted:
        if names and not any(_means(it, name) for name in names):
            raise KaartspelError(f"{path}: {printable(unknown('agent', it, list(names)[:64]))}")


def _alike(matches: Iterator[_Match]) -> Iterator[list[_Match]]:
    """Stretches of matches that can share a batch. A position may bring rules of its own."""
    for _, alike in itertools.groupby(
        matches, lambda it: (it.record.game, repr(it.record.rules), it.record.position)
    ):
        for first in alike:
            part, moves = [first], len(first.record.moves)
            while moves + len(part) < MOVES_AT_ONCE and (match := next(alike, None)):
                part.append(match)
                moves += len(match.record.moves)
            yield part


def _means(typed: str, name: str) -> bool:
    """Whether a user who asks for `typed` means the seat that a record calls `name`."""
    plain = typed.strip().lower()  # "Expert" finds "expert", but "a" does not find a run "A".
    is_person = plain == PEOPLE and bool(_PERSON.fullmatch(name))
    return is_person or name in (typed, plain, lasting_name(typed))


def _decisions(matches: list[_Match], history: int) -> Decisions:
    """If this raises `KaartspelError`, then `Record.replay` can say why."""
    records = [it.record for it in matches]
    batch = _dealt(records, history)
    turns = _replay(batch, records, np.array([it.is_wanted for it in matches]), history)
    columns = list(map(np.concatenate, zip(*turns, strict=True)))
    order = columns[0].argsort(kind="stable")
    rows, seats, observations, masks, actions, pasts = (it[order] for it in columns)
    has_won, numbers = batch.payoffs != 0, np.array([it.number for it in matches])[rows]
    scores = batch.spec.scores(batch.states)[:, : batch.settings.players].tolist()
    _require(scores == [it.scores for it in records])
    _require([it.nonzero()[0].tolist() for it in has_won] == [it.winners for it in records])
    winners = has_won.sum(axis=1)[rows]
    outcomes = np.where(winners, has_won[rows, seats] / np.maximum(winners, 1), np.nan)
    return Decisions(observations, masks, actions, numbers, seats, outcomes, pasts)


def _dealt(records: list[Record], history: int) -> Matches:
    rules, seeds = records[0].start().settings, [checked_seed(it.seed) for it in records]
    batch = Matches(records[0].game, seeds, **rules.model_dump())
    batch.keep_history(history)
    for row, record in enumerate(records):
        _require(len(record.agents) == rules.players)
        if record.decks or record.position is not None:
            batch.follow(row, record.start())
    return batch


def _replay(
    batch: Matches, records: list[Record], is_wanted: np.ndarray, history: int
) -> Iterator[tuple[np.ndarray, ...]]:
    """Play all first moves, then all second ones, and so on. It gives those that are wanted."""
    lengths = np.array([len(it.moves) for it in records])
    for turn in range(max(lengths.max(), 1)):
        rows = np.flatnonzero(lengths > turn)
        _require(not batch.is_over[rows].any())
        moves = [records[row].moves[turn] for row in rows.tolist()]
        actions = np.fromiter(map(batch.spec.action, copied(batch.states, rows), moves), np.int64)
        kept = is_wanted[rows, batch.to_move[rows]]
        own = rows[kept]
        past = batch.history(own) if history else np.empty((len(own), 0), np.int16)
        yield own, batch.to_move[own], *batch.observe(own), actions[kept], past
        _require(batch.step(actions, rows).all())


def _require(holds: object) -> None:
    if not holds:
        raise KaartspelError("a record does not replay")
