"""The lives a round that a searcher takes off an Eenendertigen agent whose policy it knows.

`readability.py ROUNDS [AGENT ...]`. The searcher lists all hands of its opponent, keeps those with
which the agent would have made the moves seen, and plays its own moves out on them, with the agent
making both seats' later moves. Its gain is the sum, over a round, of its moves' advantages over the
agent's own. That needs far fewer rounds than counting results does.
"""

import itertools
import sys
from operator import attrgetter

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.agents.search.race import Race
from kaartspel.arena.intervals import ratio
from kaartspel.envs import Batch
from kaartspel.envs.eenendertigen.state import CARDS, KEEP, SWAPPING
from kaartspel.envs.seats.players import Player

GAME, FIRST_SEED, ONLY = "eenendertigen", 20270101, np.array([0])
STAGES = (40, 3), (160, 0)  # All moves are played on 40 hands, and the best three on 160 more.
FRESH = 120  # The hands on which the pick is measured.


def every_hand(game: Batch, seat: int) -> Batch:
    s = game.states[0]
    seen = {*s["hand"][seat], *s["pot"]} | {it for it in range(CARDS) if s["aside"] >> it & 1}
    hands = list(itertools.combinations(sorted({*range(CARDS)} - seen), 3))
    worlds = game.take(np.zeros(len(hands), int))
    worlds.states["hand"][:, 1 - seat] = hands
    return worlds


def search(
    worlds: Batch, habit: int, player: Player, generator: np.random.Generator
) -> tuple[int, float]:
    """A move, and its advantage over `habit` on hands that were drawn anew."""

    def race(actions: list[int]) -> Race:
        lines = [[it] for it in actions]
        return Race(worlds, lines, player, [player], generator, attrgetter("margin"))

    actions = [habit, *(it for it in np.flatnonzero(worlds.observe(ONLY)[1][0]) if it != habit)]
    pick = actions[race(actions).challenge(STAGES)]
    if pick == habit:
        return habit, 0.0
    (duel := race([habit, pick])).run(FRESH)
    return pick, duel.gain(1, 0)[0]


def gain_in_round(seed: int, player: Player) -> float:
    game, seat, generator = Batch(GAME, np.array([seed])), seed % 2, np.random.default_rng(seed)
    game.step(np.array([KEEP]))
    worlds, total = every_hand(game, seat), 0.0
    while game.rounds_played[0] == 0 and game.states["phase"][0] == SWAPPING:
        action, rows = player.act(game, ONLY)[0], np.arange(len(worlds))
        if game.to_move[0] == seat:
            action, gain = search(worlds, action, player, generator)
            total += gain
            worlds.step(np.full(len(rows), action))
        else:
            worlds.step(player.act(worlds, rows))
        game.step(np.array([action]))
        fits = (
            worlds.states[["phase", "to_move", "pot"]] == game.states[["phase", "to_move", "pot"]]
        )
        if game.rounds_played[0] == 0:
            worlds = worlds.take(np.flatnonzero(fits))
    return total


def main(rounds: str = "1000", *names: str) -> None:
    for name in names or ["champion"]:
        player = Player(load_agent(name, GAME))
        gains = np.array([gain_in_round(FIRST_SEED + it, player) for it in range(int(rounds))])
        value, low, high = ratio(gains, np.ones(len(gains)))
        print(f"{name}: {value:.3f} lives a round ({low:.3f} to {high:.3f})", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
