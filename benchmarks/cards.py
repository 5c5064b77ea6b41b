"""The configs that learn from the cards alone, against `expert`, which they never meet in training.

Give a number of minutes, of seeds and of threads to use in place of five, three and two.
"""

import sys
import tempfile

from common import heading
from kaartspel.arena import tournament
from kaartspel.train import train

MATCHES = {"eenendertigen": 30_000, "duizenden": 4000}


def main(minutes: int = 5, seeds: int = 3, threads: int = 2) -> None:
    heading("learning from the cards")
    for game, matches in MATCHES.items():
        for seed in range(seeds):
            with tempfile.TemporaryDirectory() as folder:
                budget = {"minutes": minutes, "threads": threads}
                run = train(f"{game}-cards", folder, seed=seed, overrides=budget)
                agents = [run.folder, "expert"]
                it = tournament(game, agents, matches=matches, seed=2027 + seed).agents[0]
            rate = f"{it.win_rate:.1%} ({it.low:.1%} to {it.high:.1%})"
            print(f"{game}, seed {seed}: {run.steps:,} steps, wins {rate}", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
