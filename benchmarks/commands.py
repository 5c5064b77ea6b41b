"""How long the commands keep a user waiting, in CPU seconds from their start to their end."""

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
    "a first start, to the champion's moves": "tournament {game} champion random --matches 2",
    "and on to the first advice": "advise {game} {small}",
}
FIRST_START = list(COMMANDS)[-2:]  # These share a cache of kernels that starts empty.


def position(name: str, players: int) -> str:
    game = new_game(name, 0, players=players)
    for _ in range(2 * players + 1):
        game.play(game.legal_moves()[-1 if name == "eenendertigen" else 0])
    return shlex.quote(game.position(game.to_move or 0))


def seconds(command: str, folder: str, **environment: str) -> float:
    arguments = [sys.executable, "-m", "kaartspel.cli", *shlex.split(command)]
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        arguments, cwd=folder, env=os.environ | environment, stdout=subprocess.DEVNULL, check=True
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def column(name: str, labels: list[str]) -> list[float]:
    players, short = GAMES[name]
    words = {"small": position(name, 2), "large": position(name, players)}
    with tempfile.TemporaryDirectory() as folder:
        return [
            seconds(
                COMMANDS[label].format(game=name, short=short, **words),
                folder,
                **({"NUMBA_CACHE_DIR": folder} if label in FIRST_START else {}),
            )
            for label in labels
        ]


if __name__ == "__main__":
    heading("Commands; run this twice if any but the last two rows compile")
    labels = [it for it in COMMANDS if "--warm" not in sys.argv or it not in FIRST_START]
    print("| CPU seconds | Duizenden | Eenendertigen |\n|---|---|---|")
    for label, *times in zip(labels, *(column(it, labels) for it in GAMES), strict=True):
        print("|", " | ".join([label, *(f"{it:.1f}" for it in times)]), "|")
