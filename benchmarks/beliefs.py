"""Fits the weights by which a search guesses a Duizenden hand, and tests those that are in use.

In each position a formula has to pick the true hands from among 200 random worlds. Its score is
the log of how much likelier than chance it finds them.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from common import first_champion, heading, true_world
from kaartspel.agents import Agent, load_agent
from kaartspel.agents.duizenden.belief import WEIGHTS, clues
from kaartspel.envs import Batch, new_game

WORLDS, SHRINKING = 200, 1e-3


def lineups(player: Agent, seeds: range) -> np.ndarray:
    """By position of a first round, the clues of each world less those of the true one."""
    found = []
    for seed in seeds:
        game = new_game("duizenden", seed, players=2 if seed % 5 else 4)
        generator = np.random.default_rng(seed)
        while not game.play(player.choose(game)):
            if generator.random() < 0.12:
                worlds = Batch.from_game(game, game.to_move, WORLDS, seed)
                truth = clues(true_world(game).states)
                found.append(np.concatenate([truth, clues(worlds.states)]) - truth)
    return np.reshape(found, (len(found), WORLDS + 1, -1))


def score(weights: np.ndarray, positions: np.ndarray) -> float:
    return np.log(WORLDS + 1) - logsumexp(positions @ weights, axis=1).mean()


def fitted(positions: np.ndarray) -> np.ndarray:
    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        slope = np.einsum("pw,pwk->k", softmax(positions @ weights, axis=1), positions)
        penalty = SHRINKING * weights @ weights
        return penalty - score(weights, positions), slope / len(positions) + 2 * SHRINKING * weights

    return minimize(loss, np.zeros(positions.shape[2]), jac=True, method="L-BFGS-B").x


if __name__ == "__main__":
    heading("a new fit")
    champion, expert = (load_agent(it, "duizenden") for it in ("champion-2", "expert"))
    both = np.concatenate([lineups(champion, range(700)), lineups(expert, range(700, 950))])
    for kind, (early, late) in zip(WEIGHTS, fitted(both).reshape(-1, 2), strict=True):
        print(f'    "{kind}": ({early:.2f}, {late:.2f}),')
    in_use = np.ravel([*WEIGHTS.values()])
    unseen = lineups(first_champion("duizenden"), range(1000, 1200))
    print(f"Against the first champion, the weights in use score {score(in_use, unseen):.2f}.")
