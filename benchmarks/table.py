"""How soon the web table answers a move, the champions' replies included, with 20 tables open."""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from typing import Any

import numpy as np
from common import heading

TABLES = [("duizenden", 2 + i % 5) for i in range(10)] + [
    ("eenendertigen", 2 + i % 7) for i in range(10)
]


def post(url: str, **body: Any) -> Any:
    request = urllib.request.Request(
        url, json.dumps(body).encode(), {"Content-Type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
        return json.load(response)


def new_table(url: str, game: str, players: int) -> dict[str, Any]:
    setup = {"game": game, "rules": {"players": players}, "opponents": ["champion"] * (players - 1)}
    return post(f"{url}/{post(url, **setup)['id']}/open")["state"]


def measure(url: str) -> list[float]:
    """The tables take turns, as people would; each makes 100 random moves."""
    states, times = [new_table(url, *table) for table in TABLES], []
    for turn in range(100 * len(TABLES)):
        i = turn % len(TABLES)
        state = states[i] = (
            new_table(url, *TABLES[i]) if states[i]["view"]["is_over"] else states[i]
        )
        move = {"moves": [random.choice(state["legal"])]} if state["legal"] else {}
        address, start = (
            f"{url}/{state['id']}/{'moves' if move else 'continue'}",
            time.perf_counter(),
        )
        states[i] = post(address, version=state["version"], **move)["state"]
        times.append(1000 * (time.perf_counter() - start))
    return times


def main() -> None:
    heading("the web table")
    command = [sys.executable, "-m", "kaartspel.cli", "play", "--no-browser", "--port", "0"]
    with tempfile.TemporaryDirectory() as data:
        environment = os.environ | {"KAARTSPEL_DATA": data}
        with subprocess.Popen(
            command, env=environment, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                times = measure(
                    re.findall(r"http://\S+", server.stdout.readline())[0] + "api/matches"
                )
            finally:
                server.terminate()
    figures = np.percentile(times, [50, 99, 100])
    print(
        f"{len(times):,} moves: median %.0f ms, 99th percentile %.0f ms, slowest %.0f ms."
        % (*figures,)
    )


if __name__ == "__main__":
    main()
