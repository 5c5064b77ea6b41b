"""What the page can ask about people: who the player is, and the host's list of guests."""

import io
from collections import Counter

import segno
from fastapi import APIRouter, Depends, Request, Response

from kaartspel.play import limits
from kaartspel.play.errors import NotFound, Refused
from kaartspel.play.games import own_refusals, page_of
from kaartspel.play.lobby import Lobby
from kaartspel.play.past.reviews import Reviews
from kaartspel.play.players.guests import Guests
from kaartspel.play.server.address import Site
from kaartspel.play.server.api import Body, Guest, Json, host_only, table_listing
from kaartspel.play.server.warm_up import WarmUp
from kaartspel.play.storage.saved import HOST


class GivenName(Body):
    name: str


def invitation(guests: Guests, site: Site) -> str:
    return f"{site.origins[0]}/?invitation={guests.list.invitation}"


def own_link(guests: Guests, site: Site, guest: int) -> str:
    """The link that makes a browser this person's."""
    if guest == HOST:
        return f"{site.origins[0]}/?host={guests.list.host_secret}"
    if guest not in guests.list.links:
        raise NotFound
    return f"{site.origins[0]}/?guest={guests.list.links[guest]}"


def session_routes(lobby: Lobby, reviews: Reviews, site: Site, warm_up: WarmUp) -> APIRouter:
    router = APIRouter()

    @router.get("/session")
    async def session(request: Request) -> Json:
        """A shared table's pages ask this every few seconds, so it waits for no table's lock."""
        guest, known = request.state.guest, lobby.guests.list
        is_host, under_way = guest == HOST, [] if guest is None else lobby.tables.calling(guest)
        return {
            "role": "host" if is_host else "newcomer" if guest is None else "guest",
            "number": guest,
            "name": known.names.get(guest),
            "is_shared": site.is_shared,
            "is_blind": lobby.setup.blind,
            "is_ready": warm_up.ready.is_set(),
            "compiled": warm_up.progress,
            "has_guests": is_host and (site.is_shared or known.last_number > HOST),
            "has_records": is_host and reviews.total > 0,
            "sits_down": is_host and bool(lobby.setup.game) and not site.is_shared,
            "invitation": invitation(lobby.guests, site) if is_host and site.is_shared else None,
            "under_way": [table_listing(lobby, saved, guest) for saved in under_way],
            "answer_within": limits.ANSWER,
            "variants": {
                it: {"base": page_of(it), "refusals": own_refusals(it)}
                for it in lobby.setup.games(HOST)
                if page_of(it) != it
            },
        }

    @router.post("/join")
    def join(body: GivenName, request: Request) -> None:
        """Take a name, or another one."""
        if request.state.guest is None:
            lobby.door.admit(body.name, request.state.secret)
        else:
            lobby.guests.rename(request.state.guest, body.name)

    return router


def link_routes(guests: Guests, site: Site) -> APIRouter:
    async def self_or_host(number: int, guest: Guest) -> None:
        if guest not in (number, HOST) or not site.is_shared:
            raise Refused("host_only", status=403)

    router = APIRouter(prefix="/guests/{number}", dependencies=[Depends(self_or_host)])

    @router.post("/link")
    def link(number: int) -> Json:
        guests.make_link(number)
        return {"link": own_link(guests, site, number)}

    @router.get("/link.svg")
    def link_code(number: int) -> Response:
        return _qr_code(own_link(guests, site, number))

    return router


def host_routes(lobby: Lobby, reviews: Reviews, site: Site) -> APIRouter:
    router = APIRouter(dependencies=[Depends(host_only)])

    @router.get("/guests")
    def guests() -> list[Json]:
        matches = Counter(it for saved in lobby.store.matches(rescan=False) for it in saved.guests)
        return [
            {"number": guest, "name": name, "matches": matches[guest]}
            | {"is_welcome": lobby.guests.is_welcome(guest)}
            for guest, name in lobby.guests.list.names.items()
            if guest != HOST
        ]

    @router.post("/guests/{number}/remove")
    def remove(number: int) -> None:
        lobby.door.remove(_a_guest(number))

    @router.post("/guests/{number}/forget")
    def forget(number: int) -> None:
        reviews.forget(number, lobby.door.forget(_a_guest(number)))

    @router.post("/invitation")
    def renew() -> None:
        lobby.guests.renew_invitation()

    @router.get("/invitation.svg")
    def invitation_code() -> Response:
        return _qr_code(invitation(lobby.guests, site))

    return router


def _a_guest(number: int) -> int:
    if number <= HOST:
        raise Refused("malformed")
    return number


def _qr_code(link: str) -> Response:
    picture = io.BytesIO()
    segno.make_qr(link).save(picture, "svg", scale=8, light="white")
    return Response(picture.getvalue(), media_type="image/svg+xml")
