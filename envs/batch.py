"""`Batch`: many games side by side, started from seeds or from what one seat knows of a game."""

import numpy as np

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.matches import MAX_GAMES, Matches
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.likelihood import log_likelihoods
from kaartspel.envs.seats.players import Player


class Batch(Matches):
    """One game for each seed; game `i` equals `new_game(game, seed=seeds[i], **settings)`."""

    @classmethod
    def from_game(
        cls,
        game: Game,
        seat: int,
        n: int,
        seed: int | None = None,
        agent: Agent | None = None,
        slips: float = 0.01,
    ) -> "Batch":
        """`n` worlds: games that `seat` cannot tell from `game`, later deals included.

        With `agent`, their `weights` say how likely it was to make the others' moves in this round,
        if it makes a share `slips` of its moves at random. Raises `KaartspelError` for bad input.
        """
        if not isinstance(n, int | np.integer) or not 1 <= n <= MAX_GAMES:
            raise KaartspelError(f"a batch holds 1 to {MAX_GAMES:,} games, not {quoted(n)}")
        if not 0 < slips <= 1:
            raise KaartspelError(f"slips is a share above 0 and up to 1, not {quoted(slips)}")
        worlds = game._worlds(seat, n, seed)
        batch = cls(game.name, [0], **game.settings.model_dump()).holding(worlds.states)
        batch._moves_so_far = game._public_moves()
        if agent is not None:
            player, scratch = Player(agent, seed), batch.holding(worlds.states)
            batch.keep_history(player.history)
            logs = log_likelihoods(scratch, game._past, worlds, seat, player, slips)
            batch.weights = np.exp(logs - np.logaddexp.reduce(logs))
        return batch
