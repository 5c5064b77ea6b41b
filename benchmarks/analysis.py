"""How long `analyse` takes, and whether ten times the worlds bear out its verdicts."""

import sys
import time

import numpy as np

from common import heading
from kaartspel.agents import analyse, load_agent
from kaartspel.envs import Game, new_game

FIRST_SEED, POSITIONS = 20270101, 8
TABLES = {"duizenden": (2, 2, 4, 6), "eenendertigen": (2, 2, 4, 8)}


def position(name: str, number: int) -> Game:
    """One with a choice, somewhere in a match of `expert`s."""
    game = new_game(name, FIRST_SEED + number, players=TABLES[name][number % 4])
    agent, seen = load_agent("expert", name), []
    while not game.is_over:
        seen += [game.copy()] * (len(game.legal_moves()) > 2)
        game.play(agent.choose(game))
    return seen[np.random.default_rng(number).integers(len(seen))]


def main() -> None:
    for name in sys.argv[1:] or TABLES:
        heading(name)
        analyse(position(name, 0), effort=0.01)
        seconds, called, worse, clearly = [], 0, 0, 0
        for number in range(POSITIONS):
            game, start = position(name, number), time.process_time()
            doubted = [it.move for it in analyse(game, seed=0) if it.low > 0]
            seconds.append(time.process_time() - start)
            again = [it for it in analyse(game, seed=1, effort=10) if it.move in doubted]
            called, worse = called + len(doubted), worse + sum(it.cost > 0 for it in again)
            clearly += sum(it.low > 0 for it in again)
        print(f"A position takes {np.median(seconds):.2f} s, at most {max(seconds):.2f} s.")
        print(
            f"Of {called} moves called clearly worse, {worse} are worse again, {clearly} clearly."
        )


if __name__ == "__main__":
    main()
