"""How often a Duizenden agent declines a way to end the round that is worth much more.

`ways_out.py [AGENT ...]` plays heads-up rounds against itself. Each turn's best way out is set
beside the agent's own play, on 200 worlds. One that loses the match counts too, and is told apart.
"""

import sys
from collections import Counter

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.agents.duizenden.search import lines
from kaartspel.agents.search.rollouts import RestOfRound
from kaartspel.envs import Batch, Game, new_game
from kaartspel.envs.seats.players import Player

FIRST_SEED, ROUNDS, WORLDS, WORTH = 20270101, 4000, 200, 50
SMALL = "at most eight cards and one joker"


def margins(game: Game, player: Player, line: list[int]) -> float:
    worlds = Batch.from_game(game, game.to_move, WORLDS, len(game.moves))
    rollout = RestOfRound(worlds, game.to_move, game.round - 1)
    if line:
        rollout.follow([line], np.zeros(WORLDS, int))
    rollout.play([player], 0)
    return rollout.results(None).margin.mean()


def ways_out(game: Game) -> list[list[int]]:
    actions = np.flatnonzero(game.action_mask()).tolist()
    longer = lines(Batch.from_game(game, game.to_move, 1, 0), actions)
    is_near = len(game.view(game.to_move)["hand"]) <= 5
    return longer + [[it] for it in actions if is_near and game.copy().play(game.move(it))]


def ended(game: Game, line: list[int]) -> Game:
    trial = game.copy()
    for action in line:
        trial.play(trial.move(action))
    return trial


def own_turn(game: Game, player: Player) -> Game:
    trial = game.copy()
    while trial.to_move == game.to_move and not trial.play(player.choose(trial)):
        pass
    return trial


def declined(game: Game, player: Player) -> list[str]:
    """The kinds of costly declining that this turn is."""
    seat, ways = game.to_move, ways_out(game)
    if not ways:
        return []
    best = max(ways, key=lambda it: ended(game, it).view(seat)["last_round"]["points"][seat])
    out, hand = ended(game, best), game.view(seat)["hand"]
    if out.view(seat)["scores"] == own_turn(game, player).view(seat)["scores"]:
        return []
    if margins(game, player, best) - margins(game, player, []) <= WORTH:
        return []
    sizes = ["any hand"] + [SMALL] * (len(hand) <= 8 and hand.count("*") <= 1)
    is_lost = out.is_over and seat not in out.winners
    return sizes + [f"{it}, where going out loses the match" for it in sizes if is_lost]


def main(*names: str) -> None:
    for name in names or ["champion"]:
        player, counts = Player(load_agent(name, "duizenden")), Counter({"any hand": 0, SMALL: 0})
        game, rounds = new_game("duizenden", FIRST_SEED), 0
        while rounds < ROUNDS:
            game = new_game("duizenden", FIRST_SEED + rounds) if game.is_over else game
            if game.moves_in_round and game.moves[-1] in ("draw", "take"):
                counts.update(declined(game, player))
            rounds += game.play(player.choose(game)) is not None
        print(f"{name}: ways out worth over {WORTH} points more declined in {ROUNDS:,} rounds")
        for label, count in sorted(counts.items()):
            print(f"  {label:76}{count:4}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
