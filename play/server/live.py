"""The live connection: a WebSocket on which the server only speaks, and the page only listens."""

import asyncio
import collections
import contextlib
import json

import anyio
from fastapi import APIRouter, WebSocket, WebSocketDisconnect
from fastapi.concurrency import run_in_threadpool

from kaartspel.play import limits
from kaartspel.play.errors import NoSeat, Refused
from kaartspel.play.lobby import Lobby
from kaartspel.play.tables.live import LiveTable, Screen
from kaartspel.play.tables.state import Update, problem

HEARTBEAT = 2  # Seconds. A page that misses a few knows that its connection is dead.
BACKLOG = 200  # Updates. A page that is further behind is dropped, and connects anew.


def live_routes(lobby: Lobby) -> APIRouter:
    router, screens = APIRouter(), collections.Counter[int]()

    @router.websocket("/matches/{match_id}/live")
    async def live(socket: WebSocket, match_id: str) -> None:
        guest = socket.state.guest
        screens[guest] += 1
        try:
            with contextlib.suppress(WebSocketDisconnect):
                await socket.accept()
                try:
                    if screens[guest] > limits.SCREENS_EACH:
                        raise Refused("too_many_screens")
                    table = await run_in_threadpool(lobby.tables.of, match_id, guest)
                    await _Connection(socket, lobby, guest).serve(table)
                except Refused as error:
                    await socket.send_json({"refused": problem(error, guest)})
                    await socket.close()
        finally:
            screens[guest] -= 1

    return router


class _Connection:
    def __init__(self, socket: WebSocket, lobby: Lobby, guest: int) -> None:
        self._socket, self._lobby, self._guest = socket, lobby, guest
        self._updates: asyncio.Queue[Update | None] = asyncio.Queue()
        self._loop = asyncio.get_running_loop()

    async def serve(self, table: LiveTable) -> None:
        screen = Screen(self._guest, self._post)
        await run_in_threadpool(table.watch, screen)
        # Agents may be due: at the deal, or where the server stopped in the middle of their turns.
        self._loop.run_in_executor(None, table.let_agents_play)
        tasks = [asyncio.create_task(it) for it in (self._socket.receive(), self._speak(table))]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for task in tasks:
                task.cancel()
            with anyio.CancelScope(shield=True):
                await run_in_threadpool(table.unwatch, screen)

    def _post(self, update: Update | None) -> None:
        self._loop.call_soon_threadsafe(self._updates.put_nowait, update)

    async def _speak(self, table: LiveTable) -> None:
        while self._updates.qsize() < BACKLOG:
            if table.has_news:
                await run_in_threadpool(table.announce)
            if (saved := self._lobby.store.last_seen(table.id)) and saved.is_waiting:
                await run_in_threadpool(self._lobby.seating.tidy, table.id)
            update: object = {}
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(HEARTBEAT):
                    update = await self._updates.get()
            if not self._lobby.guests.is_welcome(self._guest):
                raise Refused("removed")
            if update is None:
                raise NoSeat
            self._lobby.visits.note(self._guest)
            await self._socket.send_text(json.dumps(update, separators=(",", ":")))
