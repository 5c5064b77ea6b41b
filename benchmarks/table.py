"""How soon a move is on every screen, with 30 guests at 20 tables and a review running.

The guests are programs on this machine, which think for half a second on average. A move's time
runs from sending it until the last person at its table has it. The agents' replies are timed too.
"""

import argparse
import asyncio
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from typing import Any

import httpx
import numpy as np
from websockets.asyncio.client import connect

from common import heading

# A game, its size and the people at it; champions have the other seats.
TABLES = [("duizenden", 2 + i % 5, 1 + i % 2) for i in range(10)] + [
    ("eenendertigen", 2 + i % 7, 1 + i % 2) for i in range(10)
]
THINKING = 0.5  # Seconds.
Json = dict[str, Any]


class Guest:
    def __init__(self, invitation: str) -> None:
        self.invitation, self.url = invitation, invitation.partition("/?")[0]
        self.client = httpx.AsyncClient(base_url=f"{self.url}/api/", trust_env=False, timeout=120)

    async def come_in(self, name: str) -> "Guest":
        await self.client.get(self.invitation)
        await self.post("join", name=name)
        return self

    async def post(self, path: str, /, **body: Any) -> Any:
        return (await self.client.post(path, json=body)).raise_for_status().json()

    async def get(self, path: str) -> Any:
        return (await self.client.get(path)).raise_for_status().json()

    async def open(self, game: str, players: int, people: int, **rules: int) -> str:
        others = [None] * (people - 1) + ["champion"] * (players - people)
        rules |= {"players": players}
        return (await self.post("matches", game=game, rules=rules, others=others))["id"]

    async def play(self, match: str, times: "Times", thinking: float) -> None:
        """Random moves until this guest's match is over."""
        address = f"{self.url.replace('http', 'ws')}/api/matches/{match}/live"
        cookie = {"Cookie": "; ".join(map("=".join, self.client.cookies.items()))}
        async with (
            connect(address, additional_headers=cookie, proxy=None) as socket,
            asyncio.TaskGroup() as tasks,
        ):
            handled = None
            async for text in socket:
                if not (state := (update := json.loads(text)).get("state")) or not state["view"]:
                    continue
                times.note(match, update)
                if state["view"]["is_over"] or state["is_out"]:
                    return
                position = state["version"], state["shows_round"]
                if (state["legal"] or state["shows_round"]) and position != handled:
                    handled = position
                    tasks.create_task(self._act(state, times, thinking))

    async def _act(self, state: Json, times: "Times", thinking: float) -> None:
        await asyncio.sleep(random.uniform(0.1, 1.9) * thinking)
        path = f"matches/{state['id']}"
        if state["shows_round"]:
            await self.post(f"{path}/continue", round=state["view"]["last_round"]["round"])
        else:
            now = times.starts[state["id"], state["version"]] = time.perf_counter()
            times.sent[state["id"]] = state["version"], state["view"]["round"], now
            move = random.choice(state["legal"])
            await self.post(f"{path}/moves", version=state["version"], moves=[move])


class Times:
    def __init__(self) -> None:
        self.starts: dict[tuple[str, int], float] = {}  # By match and version.
        self.sent: dict[str, tuple[int, int, float]] = {}  # The last one's version, round and time.
        self.moves: dict[tuple[str, int], float] = {}
        self.replies: dict[tuple[str, int], float] = {}

    def note(self, match: str, update: Json) -> None:
        """A later screen's time takes the place of an earlier one's."""
        if update["frames"] and match in self.sent:
            (version, round_, start), entry = self.sent[match], update["frames"][0]["entry"]
            mover = update["state"]["seats"][entry["seat"]]
            if mover["kind"] != "agent":
                version = update["state"]["version"] - 1
                self.moves[match, version] = time.perf_counter() - self.starts[match, version]
            elif entry["round"] == round_ and update["state"]["version"] > version:
                self.replies[match, version] = time.perf_counter() - start


async def keep_playing(guests: list[Guest], game: str, players: int, times: Times) -> None:
    while True:
        match = await guests[0].open(game, players, len(guests))
        for guest in guests[1:]:
            await guest.post(f"matches/{match}/join")
        await asyncio.gather(*(guest.play(match, times, THINKING) for guest in guests))


async def keep_reviewing(guest: Guest, match: str, judged: list[int]) -> None:
    """Seat after seat, so that the work does not run out."""
    for seat in range(6):
        while (outline := await guest.get(f"matches/{match}/review?seat={seat}"))["to_judge"]:
            judged[seat] = len(outline["judged"])
            await asyncio.sleep(0.7)
    raise RuntimeError("the review was over before the benchmark")


async def measure(invitation: str, seconds: float) -> None:
    seats = sum(people for *_, people in TABLES)
    guests = [await Guest(invitation).come_in(f"guest {it}") for it in range(seats + 1)]
    reviewer, times, judged = guests.pop(), Times(), [0] * 6
    while not (await reviewer.get("session"))["is_ready"]:
        await asyncio.sleep(0.5)
    match = await reviewer.open("duizenden", 6, 1, max_rounds=4, target=10_000)
    await reviewer.play(match, Times(), 0.03)
    tasks = [asyncio.create_task(keep_reviewing(reviewer, match, judged))]
    while not any(judged) and not tasks[0].done():  # The analysis may have to be compiled.
        await asyncio.sleep(0.5)
    for game, players, people in TABLES:
        seated = [guests.pop() for _ in range(people)]
        tasks.append(asyncio.create_task(keep_playing(seated, game, players, times)))
    failed, _ = await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_EXCEPTION)
    for task in tasks:
        task.result() if task in failed else task.cancel()
    print(f"{seats} guests at {len(TABLES)} tables; the review judged {sum(judged)} moves.")
    for label, found in ("on every screen", times.moves), ("answered by all agents", times.replies):
        figures = 1000 * np.percentile([*found.values()], [50, 99, 100])
        text = "median {:.0f} ms, 99th percentile {:.0f} ms, slowest {:.0f} ms".format(*figures)
        print(f"{len(found):,} moves {label}: {text}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    seconds = parser.parse_args().seconds
    heading("the shared table")
    command = [sys.executable, "-m", "kaartspel.cli", "play", "--no-browser", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as data,
        subprocess.Popen(
            [*command, "--share", "--host", "127.0.0.1"],
            env=os.environ | {"KAARTSPEL_DATA": data},
            stdout=subprocess.PIPE,
            encoding="utf-8",
        ) as server,
    ):
        try:
            asyncio.run(measure(re.findall(r"http://\S+", server.stdout.readline())[0], seconds))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
