"""The web table's server: loopback only, and deaf to other sites."""

import contextlib
import mimetypes
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles

from kaartspel.envs import KaartspelError
from kaartspel.play import api
from kaartspel.play.club import Club
from kaartspel.play.match import OutOfDate
from kaartspel.play.store import NotFound

HOST = "127.0.0.1"
MAX_BODY = 8192
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def make_app(club: Club, port: int) -> FastAPI:
    app = FastAPI(openapi_url=None)
    hosts = {f"{name}:{port}".removesuffix(":80") for name in (HOST, "localhost")}

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = _refusal(request, hosts) or await answer(request)
        response.headers.update(HEADERS)
        return response

    app.add_exception_handler(KaartspelError, _explain)
    app.add_exception_handler(RequestValidationError, lambda *_: _error(422, "a malformed request"))
    app.add_exception_handler(OSError, lambda _, error: _error(507, f"cannot save: {error}"))
    for routes in api.lobby_routes, api.table_routes, api.review_routes:
        app.include_router(routes(club), prefix="/api")
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may call it plain text.
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("web"), html=True))
    return app


def _refusal(request: Request, hosts: set[str]) -> Response | None:
    host, origin = request.headers.get("host"), request.headers.get("origin")
    if host not in hosts or origin not in (None, f"http://{host}"):
        return _error(403, "this table answers only its own page")
    if request.method == "POST":
        length = request.headers.get("content-length", "")
        if not length.isdecimal() or "transfer-encoding" in request.headers:
            return _error(411, "a request must state its length")
        if len(length) > 9 or int(length) > MAX_BODY:
            return _error(413, f"a request has at most {MAX_BODY} bytes")
        if not request.headers.get("content-type", "").startswith("application/json"):
            return _error(415, "a request is JSON")
    return None


def _explain(request: Request, error: Exception) -> Response:
    status = 404 if isinstance(error, NotFound) else 409 if isinstance(error, OutOfDate) else 400
    return _error(status, str(error), getattr(error, "rule", None))


def _error(status: int, message: str, rule: str | None = None) -> Response:
    return JSONResponse(
        {"message": message.encode(errors="replace").decode(), "rule": rule}, status
    )


def listen(port: int) -> socket.socket:
    """On `port`, or on any free one if that is busy."""
    try:
        listener = socket.create_server((HOST, port))
    except OSError:
        listener = socket.create_server((HOST, 0))
    # Connections inherit this; without it, each answer waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def serve(club: Club, port: int, browser: bool, announce: Callable[[str], None]) -> None:
    with listen(port) as listener, contextlib.suppress(KeyboardInterrupt):
        port = listener.getsockname()[1]
        url = f"http://{HOST}:{port}/"
        announce(url)
        if browser:
            # In a thread, because a browser that runs in the terminal would block the server.
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        uvicorn.Server(uvicorn.Config(make_app(club, port), log_level="warning")).run([listener])
