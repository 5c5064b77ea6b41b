"""What looking ahead gains: `master.py [GAME [PLAYERS [ROUNDS [hints]]]]`.

`master`, or with `hints` the table's best advice, plays first rounds against the champion of 0.1.0.
Each move that differs from the champion's is played out beside that one, on the true hands and many
orders of the deck. These advantages add up to what it gains in a round, with far less luck than the
round's result has.
"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from operator import attrgetter

import numpy as np

from common import first_champion, heading, true_world
from kaartspel.agents import load_agent
from kaartspel.agents.search.advice import advise
from kaartspel.agents.search.master import Master
from kaartspel.agents.search.race import Race
from kaartspel.envs import Game, new_game
from kaartspel.envs.seats.players import Player

FIRST_SEED, ORDERS = 20270101, 256
TABLES = [("duizenden", 2, 240), ("duizenden", 4, 200), ("eenendertigen", 2, 1000)]


def advantage(game: Game, move: str, habit: str, champion: Player, rival: Player) -> float:
    """The points or lives that `move` gains over `habit`, if the champion plays on for its seat."""
    worlds, generator = true_world(game, ORDERS), np.random.default_rng(game.seed)
    undrawn = worlds.states["deck"][:, worlds.states["deck_top"][0] : worlds.states["deck_end"][0]]
    generator.permuted(undrawn, axis=1, out=undrawn)
    lines = [[game.action(habit)], [game.action(move)]]
    race = Race(worlds, lines, champion, [rival], generator, attrgetter("margin"))
    race.run(ORDERS)
    return race.gain(1, 0)[0]


def first_round(game: Game, choose: Callable[[Game], str], *players: Player) -> Counter[str]:
    (champion, rival), seat, tally = players, game.seed % game.players, Counter[str]()
    while True:
        move = habit = (champion if game.to_move == seat else rival).choose(game)
        if game.to_move == seat and game.action_mask().sum() > 1:
            start, move = time.process_time(), choose(game)
            tally.update(seconds=time.process_time() - start, choices=1, changes=move != habit)
        if move != habit:
            gain = advantage(game, move, habit, champion, rival)
            tally.update({"gain": gain, f"{move.split()[0]} for {habit.split()[0]}": gain})
        if game.play(move):
            return tally


def measure(name: str, players: int, rounds: int, hints: bool = False) -> None:
    heading(f"{'hints' if hints else 'master'} at {name} for {players}")
    agent = load_agent("champion-2", name)
    champion, rival, master = Player(agent), Player(first_champion(name)), Player(Master(agent), 0)
    choose = (lambda game: advise(game, 1.0)[0].move) if hints else master.choose
    choose(new_game(name, 0))  # So that compiling does not count.
    gains, total = [], Counter[str]()
    for number in range(1, rounds + 1):
        game = new_game(name, FIRST_SEED + number, players=players)
        total.update(tally := first_round(game, choose, champion, rival))
        gains.append(tally["gain"])
        if number % 20 == 0 or number == rounds:
            print(
                f"{number} rounds: {np.mean(gains):.3f} ± {1.96 * np.std(gains) / number**0.5:.3f} "
                f"a round; {total['changes']} changes in {total['choices']} choices, which take "
                f"{total['seconds'] / total['choices']:.2f} s each",
                flush=True,
            )
            print({key: round(it / number, 2) for key, it in total.items() if " for " in key})


if __name__ == "__main__":
    if given := sys.argv[1:]:
        name, players, rounds = [*given, *["2", "300"][len(given) - 1 :]][:3]
        measure(name, int(players), int(rounds), "hints" in given)
    else:
        for table in TABLES:
            measure(*table)
