"""How often a Duizenden agent declines a way to end the round that is worth much more.

`ways_out.py [AGENT ...]` plays heads-up rounds against itself. Each turn's best way out is set
beside the agent's own play, on 200 worlds.
"""

import sys

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.agents.duizenden.search import lines
from kaartspel.agents.rollouts import Rollout
from kaartspel.envs import Batch, Game, new_game
from kaartspel.envs.players import Player

FIRST_SEED, ROUNDS, WORLDS, WORTH = 20270101, 1000, 200, 50


def margins(game: Game, player: Player, line: list[int]) -> float:
    worlds = Batch.from_game(game, game.to_move, WORLDS, len(game.moves))
    rollout = Rollout(worlds, game.to_move, game.round - 1)
    if line:
        rollout.follow([line], np.zeros(WORLDS, int))
    rollout.play([player], 0)
    return rollout.results(None).margin.mean()


def ways_out(game: Game) -> list[list[int]]:
    actions = np.flatnonzero(game.action_mask()).tolist()
    longer = lines(Batch.from_game(game, game.to_move, 1, 0), actions)
    is_near = len(game.view(game.to_move)["hand"]) <= 5
    return longer + [[it] for it in actions if is_near and game.copy().play(game.move(it))]


def points(game: Game, line: list[int]) -> int:
    trial = game.copy()
    return [trial.play(trial.move(action)) for action in line][-1]["points"][game.to_move]


def main(*names: str) -> None:
    for name in names or ["champion"]:
        player, small, every = Player(load_agent(name, "duizenden")), 0, 0
        game, rounds = new_game("duizenden", FIRST_SEED), 0
        while rounds < ROUNDS:
            game = new_game("duizenden", FIRST_SEED + rounds) if game.is_over else game
            has_drawn = game.moves_in_round and game.moves[-1] in ("draw", "take")
            if has_drawn and (ways := ways_out(game)):
                best, hand = (
                    max(ways, key=lambda it: points(game, it)),
                    game.view(game.to_move)["hand"],
                )
                is_costly = margins(game, player, best) - margins(game, player, []) > WORTH
                every += is_costly
                small += is_costly and len(hand) <= 8 and hand.count("*") <= 1
            rounds += game.play(player.choose(game)) is not None
        print(
            f"{name}: {every} ways out worth over {WORTH} points more declined in {ROUNDS:,} "
            f"rounds; {small} with at most eight cards and one joker",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
