"""What the page can ask about a position that the player has tapped in."""

import asyncio

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from kaartspel.envs.clauses import BadPosition
from kaartspel.play.analysis import asking, judging
from kaartspel.play.errors import Refused
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.reviews import Reviews
from kaartspel.play.server.api import Body, Guest, Json


class Question(Body):
    game: str
    text: str


def position_routes(lobby: Lobby, reviews: Reviews) -> APIRouter:
    router = APIRouter()

    def check(body: Question, guest: int) -> None:
        """Nobody gets help that their table would refuse. Practice has hints, so it is help too."""
        if lobby.setup.blind:
            raise Refused("ask_blind", "a blind table gives no advice", 403)
        if lobby.tables.is_playing_people(guest):
            raise Refused("ask_playing", "there is no advice during a match with other people", 403)
        if body.game not in lobby.setup.games(guest):
            raise Refused("rules", "that game is not on offer")

    @router.post("/position/hint")
    async def hint(body: Question, guest: Guest) -> Json:
        def answer() -> Json:
            game, origin = asking.asked(body.game, body.text)
            return {"hint": judging.hint(game), **origin._asdict()}

        await run_in_threadpool(check, body, guest)
        return await asyncio.wrap_future(reviews.worker.ask(guest, answer))

    @router.post("/position/play")
    def play_on(body: Question, guest: Guest) -> Json:
        check(body, guest)
        return {"id": lobby.dealer.play_on(guest, asking.for_practice(body.game, body.text))}

    @router.get("/{source}/{name}/position")
    def in_review(source: str, name: str, at: int, guest: Guest) -> Json:
        game = reviews.open(guest, source, name, None).position(at)
        return {"text": game.position(game.to_move or 0)}

    return router


def explain(request: Request, error: Exception) -> Response:
    """The page has words for what tapping can get wrong. Other messages only quote the text."""
    assert isinstance(error, BadPosition)
    told = {"rule": f"position_{error.rule}"} if error.rule else {"message": str(error)}
    return JSONResponse({"key": "position", **told}, 400)
