"""How long advice takes, and how often a review wrongly calls the champion's move a mistake.

`analysis.py [GAME ...]` judges one move of the champion in each of 300 matches, as a review does.
A move that is called a mistake is played out again against the better move, on new worlds and with
ten times the effort. The call was wrong unless the move then clearly costs enough to be a mistake.
"""

import sys
import time

import numpy as np

from common import heading
from kaartspel.agents import load_agent
from kaartspel.agents.advice import NOTABLE, advise, judge
from kaartspel.agents.analysis import compare
from kaartspel.envs import Game, new_game

FIRST_SEED, POSITIONS, TIMED = 20270101, 300, 8
TABLES = {"duizenden": (2, 2, 4, 6), "eenendertigen": (2, 2, 4, 8)}
EFFORT = 1.0


def position(name: str, number: int) -> tuple[Game, str]:
    """A choice somewhere in a match of champions, and the move that was made."""
    game = new_game(name, FIRST_SEED + number, players=TABLES[name][number % 4])
    champion, choices = load_agent("champion", name), []
    while not game.is_over:
        move = champion.choose(game)
        if game.action_mask().sum() > 1:
            choices.append((game.copy(), move))
        game.play(move)
    return choices[np.random.default_rng(number).integers(len(choices))]


def time_advice(name: str) -> None:
    advise(position(name, 0)[0], 0.01)
    seconds = []
    for number in range(TIMED):
        game, start = position(name, number)[0], time.process_time()
        advise(game, EFFORT)
        seconds.append(time.process_time() - start)
    print(f"Advice takes {np.median(seconds):.2f} s, at most {max(seconds):.2f} s.", flush=True)


def check_mistakes(name: str) -> None:
    seconds, called, wrongly = 0.0, 0, 0
    for number in range(POSITIONS):
        (game, move), start = position(name, number), time.process_time()
        best, played, is_mistake = judge(game, move, EFFORT)
        seconds += time.process_time() - start
        if is_mistake:
            verdicts = compare(game, move, best.line, FIRST_SEED, 10 * EFFORT)
            again = next(it for it in verdicts if it.move == move)
            called, wrongly = called + 1, wrongly + (again.low <= 0 or again.cost < NOTABLE)
            costs = f"{played.cost:.1%}, and then {again.cost:.1%} (from {again.low:.1%})"
            print(f"  position {number}: {move} costs {costs}", flush=True)
    print(f"Judging a move takes {seconds / POSITIONS:.2f} s on average.")
    print(f"Of {POSITIONS} moves, {called} are called a mistake, and {wrongly} wrongly.")


if __name__ == "__main__":
    for game_name in sys.argv[1:] or TABLES:
        heading(game_name)
        time_advice(game_name)
        check_mistakes(game_name)
