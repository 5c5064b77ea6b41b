"""Putting the server together, and running it."""

import contextlib
import mimetypes
import socket
import sys
import threading

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from kaartspel.envs import IllegalMove, KaartspelError
from kaartspel.envs.clauses import BadPosition
from kaartspel.play import limits
from kaartspel.play.errors import Refused
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.reviews import Reviews
from kaartspel.play.server import api, people, positions
from kaartspel.play.server.address import Site
from kaartspel.play.server.guard import Guard
from kaartspel.play.server.live import live_routes
from kaartspel.play.server.warm_up import WarmUp
from kaartspel.play.tables.state import problem
from kaartspel.play.words import WEB


def make_app(lobby: Lobby, reviews: Reviews, site: Site, warm_up: WarmUp) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard, site=site, guests=lobby.guests, visits=lobby.visits)
    for kind in KaartspelError, RequestValidationError, OSError:
        app.add_exception_handler(kind, _explain)
    app.add_exception_handler(BadPosition, positions.explain)
    for routes in (
        people.session_routes(lobby, reviews, site, warm_up),
        people.link_routes(lobby.guests, site),
        people.host_routes(lobby, reviews, site),
        api.lobby_routes(lobby),
        api.seating_routes(lobby, site),
        api.table_routes(lobby, reviews),
        api.review_routes(lobby, reviews),
        positions.position_routes(lobby, reviews),
        live_routes(lobby),
    ):
        app.include_router(routes, prefix="/api")
    # Python's own list goes before Windows's registry, which may call a style sheet plain text.
    for suffix, media_type in mimetypes.MimeTypes().types_map[True].items():
        mimetypes.add_type(media_type, suffix)
    app.mount("/", StaticFiles(directory=WEB, html=True))
    return app


def make_server(app: FastAPI) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        # Windows's default loop stops listening when a phone resets a connection too early.
        loop="asyncio:SelectorEventLoop",
        log_level="warning",
        ws_max_size=limits.MESSAGE,
        ws_ping_interval=5,
        ws_ping_timeout=10,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def serve(lobby: Lobby, reviews: Reviews, site: Site, listener: socket.socket) -> None:
    """Serve until Ctrl-C. The page is there at once, while the games are still compiling."""
    warm_up = WarmUp()
    server = make_server(make_app(lobby, reviews, site, warm_up))
    # A move passes between threads many times, and each time waits this long for a busy one.
    sys.setswitchinterval(0.0005)
    threading.Thread(target=warm_up.run, args=(lobby,), daemon=True).start()
    with contextlib.suppress(KeyboardInterrupt):
        server.run([listener])


def _explain(request: Request, error: Exception) -> Response:
    """Answer with a key for the page's own text. Only the host may read the error itself."""
    if isinstance(error, IllegalMove):
        return JSONResponse({"rule": error.rule}, 400)
    if isinstance(error, OSError):
        error = Refused("cannot_save", str(error), 507)
    elif isinstance(error, RequestValidationError):
        error = Refused("malformed", "a malformed request", 422)
    elif not isinstance(error, Refused):
        error = Refused("malformed", str(error))
    return JSONResponse(problem(error, request.state.guest), error.status)
