"""What a search that plays like the champion believes: the likely worlds, and who will win."""

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seeds import SEEDS

WEIGHING = 0.25  # The share of the work that goes into weighing the worlds.
FEWEST_WORLDS, MOST_WORLDS = 200, 200_000
EFFECTIVE_WORLDS = 600  # At effort 1, weights are evened out until they count for this many.
SLIPS = 0.15  # The share of people's moves that the champion does not explain.


def budget(game: Game, effort: float) -> float:
    """The decisions that may be played out."""
    return effort * knowledge_of(game.name).search.speed(game.players - len(game.out))


def likely_worlds(
    game: Game, champion: TrainedAgent, generator: np.random.Generator, effort: float
) -> Batch:
    """The mover's worlds, weighed by how well they fit what the others have done."""
    search, seat = knowledge_of(game.name).search, game.to_move or 0
    # Until all the others have moved, a position tells more about them than its moves do.
    is_new = game.is_set_up and game.moves_in_round < game.players - len(game.out) - 1
    formula = search.plausibility if is_new or search.has_long_rounds else None
    # Without a formula the champion replays the round, of which half of the moves are the others'.
    price = 2 + game.moves_in_round / (10 if formula else 2)
    count = min(max(round(WEIGHING * budget(game, effort) / price), FEWEST_WORLDS), MOST_WORLDS)
    model = None if formula else TrainedAgent(champion.network, 0, sample=True)
    worlds = Batch.from_game(game, seat, count, int(generator.integers(SEEDS)), model, SLIPS)
    if formula:
        worlds.weights = formula(
            game.spec.layout.named(game.observation(seat)[None]), worlds.states
        )
    worlds.weights = _evened(worlds.weights, min(EFFECTIVE_WORLDS * max(effort, 0.1), count / 2))
    return worlds


def estimates(champion: TrainedAgent, batch: Batch, rows: np.ndarray) -> np.ndarray:
    """The champion's estimate of each mover's chance of winning, or NaN without a choice."""
    (forced, *choices), network = batch.choices(rows), champion.network
    chances = np.full(len(rows), np.nan)
    if (is_free := forced == NO_ACTION).any():
        chances[is_free] = network.win_chances(network.inputs.of(*choices).positions)
    return chances


def _evened(weights: np.ndarray, effective: float) -> np.ndarray:
    """Flattened until they count for `effective` worlds: a few would be taken for the truth."""
    for _ in range(30):
        if weights.sum() ** 2 < effective * (weights**2).sum():
            weights = weights**0.85
    return weights / weights.sum()
