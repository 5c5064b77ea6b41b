"""The moves of recorded matches as arrays, to learn from or to study."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kaartspel.agents.loading import lasting_name
from kaartspel.arena.records import Record, read_records
from kaartspel.arena.reports import printable
from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.engine.registry import game_spec

PEOPLE = "people"  # Asks for every seat that a person had.
_PERSON = re.compile(r"person|host|(former )?guest( \d+)?")  # The table's names for them.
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
    parts = [vars(it).values() for _, it in decisions_by_match(path, agent, game, history)]
    return Decisions(*map(np.concatenate, zip(*parts, strict=True)))


def decisions_by_match(
    path: str | Path, agent: Agents = None, game: str | None = None, history: int = 0
) -> Iterator[tuple[Record, Decisions]]:
    """As `read_decisions`, but one match at a time, each with its record."""
    wanted = [agent] if isinstance(agent, str) else list(agent or [])
    game = game and game_spec(game).name
    names: dict[str, None] = {}
    games: set[str] = set()
    for number, record in enumerate(read_records(path), 1):
        if game not in (None, record.game):
            continue
        names |= dict.fromkeys(record.agents)
        seats = [not wanted or any(_means(it, name) for it in wanted) for name in record.agents]
        if any(seats) and (decisions := _decisions(record, number, seats, history)):
            games.add(record.game)
            if len(games) > 1:
                raise KaartspelError(
                    f"{path} mixes {' and '.join(sorted(games))}, whose arrays differ; choose one "
                    "with --game, or in Python with game="
                )
            yield record, decisions
    for it in wanted:
        if names and not any(_means(it, name) for name in names):
            raise KaartspelError(f"{path}: {printable(unknown('agent', it, list(names)[:64]))}")
    if not games:
        raise KaartspelError(f"{path} has no moves" + (f" of {game}" if game else ""))


def _means(typed: str, name: str) -> bool:
    """Whether a user who asks for `typed` means the seat that a record calls `name`."""
    plain = typed.strip().lower()  # "Expert" finds "expert", but "a" does not find a run "A".
    is_person = plain == PEOPLE and bool(_PERSON.fullmatch(name))
    return is_person or name in (typed, plain, lasting_name(typed))


def _decisions(
    record: Record, number: int, is_wanted: list[bool], history: int
) -> Decisions | None:
    game, rows = record.start(), []
    for move in record.moves:
        seat = game.to_move or 0
        if is_wanted[seat]:
            outcome = (seat in record.winners) / len(record.winners) if record.winners else np.nan
            seen = game.observation(seat), game.action_mask()
            past = game.history(seat, history) if history else np.empty(0, np.int16)
            rows.append((*seen, game.action(move), number, seat, outcome, past))
        game.play(move)
    return Decisions(*map(np.array, zip(*rows, strict=True))) if rows else None
