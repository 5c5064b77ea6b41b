"""Game records: JSON Lines, one match a line, that replay exactly."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, FailFast, Field

from kaartspel.common.errors import IllegalMove, KaartspelError, validated
from kaartspel.envs import Game, new_game
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.engine.versions import check_versions

FORMAT = 2  # It adds `position`. A record without one says 1, so that any release opens it.
MAX_LINE = 16_000_000  # Characters; the longest matches that the rules allow take about 5 million.


T = TypeVar("T")
# A list that is refused at its first bad item, since millions of errors would fill the memory.
Many = Annotated[list[T], FailFast()]


class Record(BaseModel):
    """One match: its rules, its seed, who sat where, the moves and the result."""

    format: int = Field(ge=1)
    environment: int = Field(ge=0)
    game: str
    rules: dict[str, Any] = Field(max_length=100)
    seed: int
    decks: Many[Many[str]] = []
    position: str | None = None
    agents: Many[str]
    moves: Many[str]
    scores: Many[int | float]
    winners: Many[int]

    @classmethod
    def of(cls, game: Game, agents: Sequence[str]) -> "Record":
        """The record of `game` so far, with a name in `agents` for each seat."""
        return cls(
            format=FORMAT if game.origin else 1,
            environment=game.spec.version,
            game=game.name,
            rules=game.settings.model_dump(),
            seed=game.seed,
            decks=game.decks,
            position=game.origin.text if game.origin else None,
            agents=list(agents),
            moves=game.moves,
            scores=game.scores,
            winners=game.winners,
        )

    @classmethod
    def parse(cls, line: str) -> "Record":
        """Read one `line`, without replaying it. Raises `KaartspelError` if it is no record."""
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise KaartspelError(f"not valid JSON: {getattr(error, 'msg', 'too large')}") from None
        if not isinstance(fields, dict):
            raise KaartspelError("not a game record: a line holds one JSON object")
        if "record" in fields:
            raise KaartspelError(
                "this is a match that the table saved, not a file of records; open it with "
                "`kaartspel play --review`, or export it with `kaartspel matches --record FILE`"
            )
        check_versions(fields, FORMAT)
        return validated(cls, fields, "field")

    def line(self) -> str:
        """The record as a line of a file."""
        return self.model_dump_json(exclude_defaults=True) + "\n"

    def start(self) -> Game:
        """The game before its first move."""
        rules = validated(game_spec(self.game).settings, self.rules, "rule").model_dump()
        if self.position is None:
            game = new_game(self.game, self.seed, self.decks, **rules)
        else:
            game = Game.from_position(self.game, self.position, self.seed, **rules)
        if len(self.agents) != game.players:
            raise KaartspelError(f"it names {len(self.agents)} agents for {game.players} seats")
        return game

    def replay(self) -> Game:
        """The game after all moves, which must end as the record says."""
        game = self.start()
        for number, move in enumerate(self.moves, 1):
            try:
                game.play(move)
            except IllegalMove as error:
                raise KaartspelError(f"move {number} is illegal: {error}") from None
        if (game.scores, game.winners) != (self.scores, self.winners):
            raise KaartspelError(
                f"the moves give scores {game.scores} and winners {game.winners}, "
                f"but the record says {self.scores[:8]} and {self.winners[:8]}"
            )
        return game


def read_records(path: str | Path) -> Iterator[Record]:
    """Each match in the file `path`. One that does not replay raises `KaartspelError`."""
    for number, record in unchecked_records(path):
        yield checked(path, number, record)


def unchecked_records(path: str | Path) -> Iterator[tuple[int, Record]]:
    """Each match with the number of its line, without replaying it."""
    for number, line in _lines(path):
        yield number, _parsed(path, number, line)


def read_record(path: str | Path, match: int = 1) -> Record:
    """The `match` with this number, from 1, in the file `path`.

    Raises `KaartspelError` if there is none, or if it does not replay.
    """
    found = 0
    for found, (number, line) in enumerate(_lines(path), 1):
        if found == match:
            return checked(path, number, _parsed(path, number, line))
    raise KaartspelError(f"{path} has {found:,} matches, so there is no match {match}")


def count_records(path: str | Path) -> int:
    """The number of matches in a file, without checking them."""
    return sum(1 for _ in _lines(path))


def _lines(path: str | Path) -> Iterator[tuple[int, str]]:
    with Path(path).expanduser().open(encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), 1):
            if len(line) == MAX_LINE:
                raise KaartspelError(f"{path}, line {number}: over {MAX_LINE:,} characters long")
            if line.strip():
                yield number, line


def checked(path: str | Path, number: int, record: Record) -> Record:
    """The `record` on the line `number` of `path`. Raises `KaartspelError` unless it replays."""
    try:
        record.replay()
    except KaartspelError as error:
        raise KaartspelError(f"{path}, line {number}: {error}") from None
    return record


def _parsed(path: str | Path, number: int, line: str) -> Record:
    try:
        line.encode()
        return Record.parse(line)
    except UnicodeEncodeError:
        raise KaartspelError(f"{path}, line {number}: not UTF-8 text; save it as UTF-8") from None
    except KaartspelError as error:
        raise KaartspelError(f"{path}, line {number}: {error}") from None
