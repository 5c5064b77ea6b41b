"""What every request passes first: is it from our own page, who sends it, and is it too much?"""

import time
from collections.abc import Hashable

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kaartspel.play import limits
from kaartspel.play.errors import Refused
from kaartspel.play.guests import Guests
from kaartspel.play.saved import HOST
from kaartspel.play.server.address import Site
from kaartspel.play.words import words

SECRET, INVITATION = "kaartspel", "kaartspel-invitation"  # Cookies.
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_FOR_NEWCOMERS = ("/api/session", "/api/join")
_HEAVY = ("/positions", "/history", "/finished", "/unfinished", "/rematch")  # These count for five.


def cookie(name: str, value: str, site: Site) -> str:
    """For as long as browsers keep one. Lax, because an invitation is opened from another app."""
    secure = "; Secure" * site.origins[0].startswith("https:")
    age = 400 * 86400 if value else 0
    return f"{name}={value}; Max-Age={age}; Path=/; HttpOnly; SameSite=Lax{secure}"


class Guard:
    """Leaves the guest's number in `state.guest`; None for someone who has only been invited."""

    def __init__(self, app: ASGIApp, site: Site, guests: Guests) -> None:
        self._app, self._site, self._guests = app, site, guests
        self._busy_until: dict[Hashable, float] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, cookies = HTTPConnection(scope), list[str]()

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                for text in cookies:
                    headers.append("Set-Cookie", text)
            await send(message)

        try:
            self._check_origin(request)
            request.state.guest = self._identify(request, cookies)
            self._check_rate(request)
            _check_body(request)
        except Refused as error:
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close"})
            return await _refusal(request, error)(scope, receive, send_with_headers)
        await self._app(scope, receive, send_with_headers)

    def _check_origin(self, request: HTTPConnection) -> None:
        host, origin = request.headers.get("host"), request.headers.get("origin")
        own = [it for it in self._site.origins if it.partition("://")[2] == host]
        if not own or origin not in (None, *own):
            raise Refused("other_site", status=403)

    def _identify(self, request: HTTPConnection, cookies: list[str]) -> int | None:
        if not self._site.is_shared:
            return HOST
        path = request.scope["path"]
        link = request.query_params if path == "/" else dict[str, str]()
        if self._guests.identify(link.get("host", "")) == HOST:
            cookies.append(cookie(SECRET, self._guests.list.host_secret, self._site))
            return HOST
        if (guest := self._guests.identify(request.cookies.get(SECRET, ""))) is not None:
            return guest
        if self._guests.is_invitation(link.get("invitation", "")):
            cookies.append(cookie(INVITATION, self._guests.list.invitation, self._site))
            return None
        is_open = path in _FOR_NEWCOMERS or not path.startswith("/api/")
        if is_open and self._guests.is_invitation(request.cookies.get(INVITATION, "")):
            return None
        raise Refused("not_invited", status=403)

    def _check_rate(self, request: HTTPConnection) -> None:
        """Each request books a slice of its sender's time, who may run five seconds ahead."""
        guest, path, now = request.state.guest, request.scope["path"], time.monotonic()
        if guest == HOST or not path.startswith("/api/"):
            return
        sender = guest or (request.client and request.client.host)
        if len(self._busy_until) > 2 * limits.GUESTS:
            self._busy_until = {key: it for key, it in self._busy_until.items() if it > now}
        busy_until = max(self._busy_until.get(sender, now), now)
        if busy_until > now + 5:
            raise Refused("too_fast", status=429)
        slices = 5 if path.endswith(_HEAVY) else 1
        self._busy_until[sender] = busy_until + slices / limits.REQUESTS_A_SECOND


def _check_body(request: HTTPConnection) -> None:
    if request.scope.get("method", "GET") in ("GET", "HEAD"):
        return
    length = request.headers.get("content-length", "")
    if not length.isdecimal() or "transfer-encoding" in request.headers:
        raise Refused("malformed", status=411)
    if len(length) > 9 or int(length) > limits.MESSAGE:
        raise Refused("malformed", status=413)
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise Refused("malformed", status=415)


def _refusal(request: HTTPConnection, error: Refused) -> Response:
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"key": error.key}, error.status)
    texts = (words(language)[f"error_{error.key}"] for language in ("nl", "en"))
    return PlainTextResponse("\n\n".join(texts), error.status)
