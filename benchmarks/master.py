"""What looking ahead gains: `master.py [GAME PLAYERS ROUNDS [hints] | matches MINUTES]`.

`master` plays first rounds against the champion of 0.1.0, or whole matches against `champion-2`.
Each move that differs from the champion's is played out beside that one, on the true hands and many
orders of the deck, with the champion of 0.1.0 as the opponent. These advantages add up to what it
gains in a round, with far less luck than the round's result has. With `hints`, the table's best
advice is scored in the same positions.
"""

import itertools
import sys
import time
from collections import Counter
from operator import attrgetter

import numpy as np

from common import first_champion, heading, true_world
from kaartspel.agents import load_agent
from kaartspel.agents.advice import advise
from kaartspel.agents.search.master import Master
from kaartspel.agents.search.race import Race
from kaartspel.envs import Game, new_game
from kaartspel.envs.seats.players import Player

FIRST_SEED, ORDERS = 20270102, 256
TABLES = [("duizenden", 2, 170), ("duizenden", 4, 110), ("eenendertigen", 2, 400)]


class Trial:
    def __init__(self, name: str, hints: bool = False) -> None:
        agent = load_agent("champion-2", name)
        self.champion, self.stranger = Player(agent), Player(first_champion(name))
        self.master, self.hints, self.rounds = Player(Master(agent), 0), hints, list[Counter[str]]()
        self.master.choose(new_game(name, 0))  # So that compiling does not count.

    def advantage(self, game: Game, move: str, habit: str) -> float:
        """The points or lives that `move` gains over `habit`, if the champion plays on."""
        if move == habit:
            return 0
        worlds, generator = true_world(game, ORDERS), np.random.default_rng(game.seed)
        top, end = (worlds.states[it][0] for it in ("deck_top", "deck_end"))
        generator.permuted(undrawn := worlds.states["deck"][:, top:end], axis=1, out=undrawn)
        lines = [[game.action(habit)], [game.action(move)]]
        race = Race(worlds, lines, self.champion, [self.stranger], generator, attrgetter("margin"))
        race.run(ORDERS)
        return race.gain(1, 0)[0]

    def play_round(self, game: Game, seat: int, rival: Player) -> None:
        self.rounds.append(tally := Counter[str]())
        while True:
            move = habit = (self.champion if game.to_move == seat else rival).choose(game)
            if game.to_move == seat and game.action_mask().sum() > 1:
                start, move = time.process_time(), self.master.choose(game)
                tally.update(seconds=time.process_time() - start, choices=1, changes=move != habit)
                tally.update(gain=(gain := self.advantage(game, move, habit)))
                if self.hints and (hint := advise(game, 1.0)[0].move) != move:
                    tally.update(hints=self.advantage(game, hint, habit) - gain)
            if game.play(move):
                return

    def report(self) -> str:
        seconds, choices, changes, gain, hints = (
            np.array([it[key] for it in self.rounds])
            for key in ("seconds", "choices", "changes", "gain", "hints")
        )
        return (
            f"{len(gain)} rounds: {interval(gain)} a round; {changes.sum()} changes in "
            f"{choices.sum()} choices of {seconds.sum() / choices.sum():.2f} s"
            + f"; hints gain {interval(hints)} more"
            * self.hints
        )


def interval(samples: np.ndarray) -> str:
    return f"{np.mean(samples):.3f} ± {1.96 * np.std(samples) / len(samples) ** 0.5:.3f}"


def first_rounds(name: str, players: int, rounds: int, hints: bool = False) -> None:
    heading(f"master at {name} for {players}")
    trial = Trial(name, hints)
    for number in range(1, rounds + 1):
        game = new_game(name, FIRST_SEED + 1000 + number, players=players)
        trial.play_round(game, number % players, trial.stranger)
        if number % 10 == 0 or number == rounds:
            print(trial.report(), flush=True)


def whole_matches(minutes: float) -> None:
    """Each deal is played from both seats."""
    heading("master against champion-2")
    trial, wins = Trial("duizenden"), []
    for seed in itertools.count(FIRST_SEED + 10_000):
        for seat in range(2):
            game = new_game("duizenden", seed)
            while not game.is_over:
                trial.play_round(game, seat, trial.champion)
            wins.append(game.payoffs[seat])
        pairs = np.reshape(wins, (-1, 2)).mean(axis=1)
        print(f"wins {interval(pairs)} of {len(wins)} matches; {trial.report()}", flush=True)
        if time.process_time() > 60 * minutes:
            return


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["matches", minutes]:
            whole_matches(float(minutes))
        case [name, players, rounds, *hints]:
            first_rounds(name, int(players), int(rounds), bool(hints))
        case _:
            for table in TABLES:
                first_rounds(*table)
            whole_matches(120)
