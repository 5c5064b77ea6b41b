"""What the page can ask. Until a match is over, every answer is from the player's seat."""

from typing import Annotated, Any

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from kaartspel.arena.records import Record, read_record
from kaartspel.envs import GAMES, KaartspelError
from kaartspel.play import laying
from kaartspel.play.club import Club
from kaartspel.play.history import history
from kaartspel.play.review import review
from kaartspel.play.store import NotFound

Json = dict[str, Any]


class Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewMatch(Request):
    game: str
    rules: dict[str, int | bool | str] = {}
    opponents: list[str] = Field(max_length=16)


class AtVersion(Request):
    version: int


class Moves(AtVersion):
    moves: list[str] = Field(min_length=1, max_length=16)


class Picked(AtVersion):
    cards: list[Annotated[str, Field(pattern=r"^([A2-9TJQK][CDHS]|\*)$")]] = Field(max_length=14)


class Seat(Request):
    seat: int


def lobby_routes(club: Club) -> APIRouter:
    router = APIRouter()

    @router.get("/lobby")
    def lobby() -> Json:
        games = {}
        for name, spec in GAMES.items():
            rules, opponents = club.setup(name)
            settings = {key: _range(field) for key, field in spec.settings.model_fields.items()}
            games[name] = {"settings": settings, "rules": rules, "opponents": opponents}
            games[name]["agents"] = list(club.agents[name])
        return {"games": games, "game": club.game, "has_records": club.review is not None}

    @router.get("/history")
    def past() -> Json:
        return history(club.store)

    @router.post("/sit")
    def sit(_: Request) -> Json:
        return {"id": club.sit()}

    @router.post("/matches")
    def start(request: NewMatch) -> Json:
        return {"id": club.start(request.game, request.rules, request.opponents)}

    return router


def table_routes(club: Club) -> APIRouter:
    router = APIRouter(prefix="/matches/{match_id}")

    @router.post("/open")
    def open_table(match_id: str, _: Request) -> Json:
        with club.match(match_id) as match:
            return {"before": match.state(), "frames": match.advance(), "state": match.state()}

    @router.post("/moves")
    def play(match_id: str, request: Moves) -> Json:
        with club.match(match_id, request.version) as match:
            return {"frames": match.play(request.moves), "state": match.state()}

    @router.post("/continue")
    def go_on(match_id: str, request: AtVersion) -> Json:
        with club.match(match_id, request.version) as match:
            return {"frames": match.go_on(), "state": match.state()}

    @router.post("/ways")
    def ways(match_id: str, request: Picked) -> Json:
        with club.match(match_id, request.version) as match:
            match.check_turn()
            game = match.game.copy()
        if game.name != "duizenden" or request.cards.count("*") > 4:
            raise KaartspelError("these cards cannot be laid in this game")
        return laying.ways(game, request.cards)

    @router.post("/hint")
    def hint(match_id: str, request: AtVersion) -> Json:
        with club.match(match_id, request.version) as match:
            return match.hint(club.champion(match.game.name))

    return router


def review_routes(club: Club) -> APIRouter:
    """A source is `matches` with an id, or `records` with a number in the command line's file."""
    router = APIRouter(prefix="/{source}/{name}")

    def finished(source: str, name: str) -> tuple[Record, int]:
        if source == "records" and club.review and name.isdecimal() and len(name) < 10:
            return read_record(club.review, int(name)), 0
        if source != "matches":
            raise NotFound("there is no such match")
        saved = club.store.read(name)
        if not saved.record.winners:
            raise KaartspelError("the hands stay closed until the match is over")
        return saved.record, saved.seat

    @router.get("/review")
    def look_back(source: str, name: str) -> Json:
        record, seat = finished(source, name)
        return review(record, club.champion(record.game), seat)

    @router.post("/rematch")
    def rematch(source: str, name: str, request: Seat) -> Json:
        return {"id": club.rematch(finished(source, name)[0], request.seat)}

    return router


def _range(field: Any) -> Json:
    """What the form needs to know of a setting."""
    limits = {
        key: getattr(it, key) for it in field.metadata for key in ("ge", "le") if hasattr(it, key)
    }
    return limits | {"choices": list(getattr(field.annotation, "__args__", ()))}
