"""How long the commands keep a user waiting, in CPU seconds from their start to their end."""

import math
import os
import resource
import shlex
import subprocess
import sys
import tempfile

from common import heading
from kaartspel.envs import new_game

# The largest table, and the rule that ends a match after one round.
GAMES = {"duizenden": (6, "--rule max_rounds=1"), "eenendertigen": (8, "--rule lives=1")}
COMMANDS = {
    "`--help`": "--help",
    "`tournament` of 2 matches": "tournament {game} greedy random --matches 2 {short} --record one",
    "`tournament` of 400 matches": "tournament {game} expert greedy --matches 400 --record many",
    "`replay` of the last of those": "replay many --match 400",
    "`replay --analyse` of one round": "replay one --analyse",
    "`advise`, heads-up": "advise {game} {small}",
    "`advise` at the largest table": "advise {game} {large}",
    "`imitate`, one epoch on 400 matches": "imitate many --agent expert --epochs 1",
    "`score` of the champion, a fiftieth": "score champion --game {game} --fraction 0.02",
    "`train`, 1,000 steps": "train {game} --set steps=1000 --set evaluation.final_matches=2",
}
FIRST_START = {  # Each of these has an empty cache of kernels.
    "a first start, to the champion's moves": "tournament {game} champion random --matches 2",
    "a first start, to advice": "advise {game} {small}",
}


def position(name: str, players: int) -> str:
    game = new_game(name, 0, players=players)
    for _ in range(2 * players + 1):
        game.play(game.legal_moves()[-1 if name == "eenendertigen" else 0])
    return shlex.quote(game.position(game.to_move or 0))


def seconds(command: str, folder: str, is_first: bool) -> float:
    """It gives NaN if the command had to compile, unless it `is_first`."""
    arguments = [sys.executable, "-m", "kaartspel.cli", *shlex.split(command)]
    environment = os.environ | (
        {"NUMBA_CACHE_DIR": tempfile.mkdtemp(dir=folder)} if is_first else {}
    )
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{command}: {done.stderr}")
    spent = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return spent if is_first or "compiling" not in done.stderr else math.nan


def timed(name: str, commands: dict[str, str], is_first: bool, tries: int = 1) -> list[float]:
    players, short = GAMES[name]
    words = {"short": short, "small": position(name, 2), "large": position(name, players)}
    with tempfile.TemporaryDirectory() as folder:
        times = [
            seconds(it.format(game=name, **words), folder, is_first) for it in commands.values()
        ]
    return timed(name, commands, is_first, tries - 1) if tries and math.isnan(sum(times)) else times


if __name__ == "__main__":
    heading("Commands")
    print("| CPU seconds | Duizenden | Eenendertigen |\n|---|---|---|")
    for commands in COMMANDS, FIRST_START:
        columns = [timed(it, commands, commands is FIRST_START) for it in GAMES]
        for label, *times in zip(commands, *columns, strict=True):
            print("|", " | ".join([label, *(f"{it:.1f}" for it in times)]), "|", flush=True)
