"""What the page can ask. Positions reach it over the live connection, and only from its seat."""

import asyncio
from typing import Annotated, Any, Literal, get_args, get_origin

from fastapi import APIRouter, BackgroundTasks, Depends, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from kaartspel.envs import Game, game_spec
from kaartspel.play.analysis import judging
from kaartspel.play.errors import Refused
from kaartspel.play.games import table_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.history import History
from kaartspel.play.past.reviews import Review, Reviews
from kaartspel.play.players.opponents import UNNAMED
from kaartspel.play.server.address import Site
from kaartspel.play.storage.saved import HOST, Saved, Stage
from kaartspel.play.tables.live import LiveTable

Json = dict[str, Any]


async def _guest(request: Request) -> int:
    return request.state.guest


async def host_only(request: Request) -> None:
    if request.state.guest != HOST:
        raise Refused("host_only", status=403)


Guest = Annotated[int, Depends(_guest)]
Count = Annotated[int, Query(ge=0)]
Moves = Annotated[list[str], Field(max_length=16)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class NewMatch(Body):
    game: str
    rules: dict[str, int | bool | float | str | None] = {}
    others: list[str | None] = Field(max_length=16)


class Again(Body):
    stand_in: bool = False
    anew: bool = False


class Rematch(Body):
    stand_in: bool = False
    seat: int
    moves: int = 0


class AtVersion(Body):
    version: int


class Play(AtVersion):
    moves: Moves = Field(min_length=1)


class Position(AtVersion):
    after: Moves = []  # Moves that the page holds back.


class Picked(Position):
    cards: list[str] = Field(max_length=14)


class RoundSeen(Body):
    round: int


class Seat(Body):
    seat: int


def table_listing(lobby: Lobby, saved: Saved, guest: int) -> Json:
    return {"id": saved.id, "game": saved.record.game, "seats": lobby.names.of(saved, guest)}


def lobby_routes(lobby: Lobby) -> APIRouter:
    router = APIRouter()

    def offer(game: str, guest: int, is_blind: bool) -> Json:
        rules, asked = lobby.setup.table(game)
        fields = game_spec(game).settings.model_fields
        has_study = lobby.setup.blind and not is_blind and game in lobby.setup.studied
        labels = {
            name: UNNAMED if is_blind else lobby.opponents.label(name, guest)
            for name in lobby.opponents.offered(game)
        }
        return {
            "settings": {} if is_blind else {key: _range(it) for key, it in fields.items()},
            "rules": rules,
            "others": [labels[name] for name in asked],
            "agents": list(dict.fromkeys(labels.values())),
            "study": offer(game, guest, True) if has_study else None,  # For the host with guests.
        }

    @router.get("/lobby")
    def games(guest: Guest) -> Json:
        return {
            "games": {
                it: offer(it, guest, lobby.setup.is_blind(guest)) for it in lobby.setup.games(guest)
            },
            "game": lobby.setup.game,
        }

    @router.get("/tables")
    def waiting(guest: Guest) -> list[Json]:
        return [table_listing(lobby, saved, guest) for saved in lobby.seating.listed(guest)]

    @router.post("/sit", dependencies=[Depends(host_only)])
    def sit() -> Json:
        return {"id": lobby.dealer.sit()}

    @router.get("/history")
    def history(guest: Guest) -> Json:
        return History(lobby, guest).summary()

    @router.get("/history/{stage}")
    def listed(stage: Stage, guest: Guest, start: Count = 0) -> Json:
        return History(lobby, guest).page(stage, start)

    return router


def seating_routes(lobby: Lobby, site: Site) -> APIRouter:
    router = APIRouter(prefix="/matches")

    @router.post("")
    def start(body: NewMatch, guest: Guest) -> Json:
        if None in body.others and not site.is_shared:
            raise Refused("rules", "other people can come only with --share")
        return {"id": lobby.dealer.start(guest, body.game, body.rules, body.others)}

    @router.post("/{match_id}/join")
    def join(match_id: str, guest: Guest, tasks: BackgroundTasks) -> Json:
        lobby.seating.join(guest, match_id)
        tasks.add_task(lobby.tables[match_id].let_agents_play)
        return {"id": match_id}

    @router.post("/{match_id}/leave")
    def leave(match_id: str, guest: Guest) -> None:
        lobby.seating.leave(guest, match_id)

    @router.post("/{match_id}/open-seats")
    def open_seats(match_id: str, guest: Guest) -> None:
        lobby.seating.open_seats(guest, match_id)

    @router.post("/{match_id}/close", dependencies=[Depends(host_only)])
    def close(match_id: str) -> None:
        lobby.seating.close(match_id)

    @router.post("/{match_id}/fill")
    def fill(match_id: str, guest: Guest, tasks: BackgroundTasks) -> None:
        lobby.dealer.fill(guest, match_id)
        tasks.add_task(lobby.tables[match_id].let_agents_play)

    @router.post("/{match_id}/again")
    def again(match_id: str, body: Again, guest: Guest) -> Json:
        return {"id": lobby.dealer.again(guest, match_id, body.stand_in, body.anew)}

    return router


def table_routes(lobby: Lobby, reviews: Reviews) -> APIRouter:
    router = APIRouter(prefix="/matches/{match_id}")

    def own_table(match_id: str, guest: Guest, tasks: BackgroundTasks) -> LiveTable:
        """The agents reply once the answer is on its way."""
        table = lobby.tables.of(match_id, guest)
        tasks.add_task(table.let_agents_play)
        return table

    OwnTable = Annotated[LiveTable, Depends(own_table)]

    @router.post("/moves")
    def play(body: Play, table: OwnTable, guest: Guest) -> Json:
        with table.seated(guest) as (match, seat):
            match.play(seat, body.version, body.moves)
            return {"version": match.saved.version}

    @router.post("/undo")
    def take_back(body: AtVersion, table: OwnTable, guest: Guest) -> Json:
        with table.seated(guest) as (match, seat):
            match.take_back(seat, body.version)
            return {"version": match.saved.version}

    @router.post("/continue")
    def go_on(body: RoundSeen, table: OwnTable, guest: Guest) -> None:
        with table.seated(guest) as (match, seat):
            match.go_on(seat, body.round)

    @router.post("/skip")
    def skip(table: OwnTable, guest: Guest) -> None:
        with table.seated(guest) as (match, _):
            match.skip()

    @router.post("/hand-over")
    def hand_over(body: Seat, table: OwnTable, guest: Guest) -> None:
        table.hand_over(guest, body.seat)

    @router.post("/come-back")
    def come_back(table: OwnTable, guest: Guest) -> None:
        with table.seated(guest) as (match, seat):
            match.come_back(seat)

    @router.post("/ways")
    def ways(match_id: str, body: Picked, guest: Guest) -> Json:
        with lobby.tables.of(match_id, guest).seated(guest) as (match, seat):
            game = match.position(seat, body.version, body.after)
        return _ways(game, body.cards)

    @router.post("/hint")
    async def hint(match_id: str, body: Position, guest: Guest) -> Json:
        def position() -> Game:
            with lobby.tables.of(match_id, guest).seated(guest) as (match, seat):
                return match.hinted(seat, body.version, body.after)

        game = await run_in_threadpool(position)
        answer = reviews.worker.ask(guest, lambda: judging.hint(game))
        return dict(await asyncio.wrap_future(answer))

    return router


def review_routes(lobby: Lobby, reviews: Reviews) -> APIRouter:
    router = APIRouter(prefix="/{source}/{name}")

    @router.get("/review")
    def outline(
        source: str, name: str, guest: Guest, seat: int | None = None, known: Count = 0
    ) -> Json:
        return reviews.outline(guest, reviews.open(guest, source, name, seat), known)

    @router.get("/positions")
    def positions(source: str, name: str, guest: Guest, seat: int, page: int) -> list[Json]:
        return reviews.open(guest, source, name, seat).positions(page)

    # These three are asked as at the table, with the number of a move for the version.
    def opened(source: str, name: str, guest: Guest) -> Review:
        review = reviews.open(guest, source, name, None)
        if not judging.can_judge(review.saved.record.game):
            raise Refused("no_hints")
        return review

    Opened = Annotated[Review, Depends(opened)]

    @router.post("/review/ways")
    def ways(body: Picked, review: Opened) -> Json:
        return _ways(review.position(body.version, body.after), body.cards)

    @router.post("/review/hint")
    async def hint(body: AtVersion, review: Opened, guest: Guest) -> Json:
        answer = reviews.worker.ask(guest, lambda: judging.hint(review.position(body.version)))
        return dict(await asyncio.wrap_future(answer))

    @router.post("/review/try")
    async def try_moves(body: Play, review: Opened, guest: Guest) -> Json:
        """The verdict of the first of the moves, if all are legal. Nothing is kept."""
        await run_in_threadpool(review.position, body.version, body.moves)
        answer = reviews.worker.ask(guest, lambda: review.judge(body.version, body.moves[0]))
        return dict(await asyncio.wrap_future(answer))

    @router.post("/rematch")
    def rematch(source: str, name: str, body: Rematch, guest: Guest) -> Json:
        saved = reviews.finished(guest, source, name)
        return {"id": lobby.dealer.rematch(guest, saved, body.seat, body.moves, body.stand_in)}

    return router


def _ways(game: Game, cards: list[str]) -> Json:
    return {**table_game(game.name).ways(game, cards), "legal": game.legal_moves()}


def _range(field: Any) -> Json:
    """What the form needs to know of a setting."""
    bounds = {
        key: getattr(it, key) for it in field.metadata for key in ("ge", "le") if hasattr(it, key)
    }
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    told = {"choices": choices, "usual": field.default, "help": field.description}
    return told | bounds if field.annotation is int else told
