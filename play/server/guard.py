"""What every request passes first: is it from our own page, who sends it, and is it too much?"""

import html
import re
import time
from collections.abc import Hashable

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kaartspel.play import limits
from kaartspel.play.errors import Refused
from kaartspel.play.players.guests import Guests
from kaartspel.play.server.address import Site
from kaartspel.play.storage.saved import HOST
from kaartspel.play.tables.presence import Visits
from kaartspel.play.words import words

COOKIE = "kaartspel"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}
_FOR_NEWCOMERS = ("/api/session", "/api/join")
_HEAVY = re.compile(r"/history|/positions$|/rematch$|\.svg$")  # These requests count for five.
_NOTICE = """<!doctype html><meta name="viewport" content="width=device-width, initial-scale=1">
<title>kaartspel</title><h1>kaartspel</h1><h2 lang="nl">{}</h2><h2 lang="en">{}</h2>"""


class Guard:
    """Leaves the guest's number in `state.guest`, and their browser's secret in `state.secret`.

    The number is None for a newcomer, who has been invited and has not yet given a name.
    """

    def __init__(self, app: ASGIApp, site: Site, guests: Guests, visits: Visits) -> None:
        self._app, self._site, self._guests, self._visits = app, site, guests, visits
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
        path, secret = request.scope["path"], self._secret(request)
        guest, request.state.secret = self._guests.identify(secret), secret
        if guest is not None:
            self._visits.note(guest)
        elif self._guests.is_barred(secret):
            raise Refused("removed", status=403)
        else:
            is_open = path in _FOR_NEWCOMERS or not path.startswith("/api/")
            if not (is_open and self._guests.is_invited(secret)):
                raise Refused("not_invited", status=403)
        if path == "/":
            cookies.append(self._cookie(secret))
        return guest

    def _secret(self, request: HTTPConnection) -> str:
        """What the browser goes by: its cookie, or what the link that it opens entitles it to.

        Only the host's link makes a known browser someone else's, so a stray link costs no seat.
        A newcomer gets their secret before they give a name, so a lost answer costs none either.
        """
        guests = self._guests
        link = request.query_params if request.scope["path"] == "/" else dict[str, str]()
        # Guests who came before cookies had a tag in their name still have one without.
        cookies = (request.cookies.get(name, "") for name in (self._cookie_name, COOKIE))
        held = [it for it in cookies if re.fullmatch(r"[0-9a-f-]+", it)]
        if guests.identify(link.get("host", "")) == HOST:
            return link["host"]
        for secret in *held, link.get("guest", ""):
            if guests.identify(secret) is not None:
                return secret
        for secret in held:
            if guests.is_barred(secret) or guests.is_invited(secret):
                return secret
        return guests.newcomer_secret() if guests.is_invited(link.get("invitation", "")) else ""

    @property
    def _cookie_name(self) -> str:
        """A browser keeps one set of cookies for all ports, so each server needs its own name."""
        return f"{COOKIE}-{self._guests.tag}"

    def _cookie(self, secret: str) -> str:
        """It lasts as long as browsers allow, and is Lax because links come from other apps."""
        secure = "; Secure" * self._site.origins[0].startswith("https:")
        terms = f"Max-Age={400 * 86400}; Path=/; HttpOnly; SameSite=Lax{secure}"
        return f"{self._cookie_name}={secret}; {terms}"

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
        slices = 5 if _HEAVY.search(path) else 1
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
    texts = (html.escape(words(language)[f"error_{error.key}"]) for language in ("nl", "en"))
    return HTMLResponse(_NOTICE.format(*texts), error.status)
