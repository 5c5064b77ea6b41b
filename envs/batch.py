"""`Batch`: many games side by side, started from seeds or from what one seat knows of a game."""

import numpy as np
from numpy.typing import ArrayLike

from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.matches import MAX_GAMES, Matches, integers
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.likelihood import log_likelihoods
from kaartspel.envs.seats.players import Player


class Batch(Matches):
    """Many matches side by side, with every seat yours to play.

    Methods take `rows`, the numbers of the games to act on, or None for all. They raise
    `KaartspelError` for arrays that do not fit. The properties are live views: copy what you keep.

    Args:
        game: The game's name.
        seeds: One for each match, and at most a million. Match `i` has the deals of `new_game(game,
            seeds[i])`.
        threads: How many share the work of a large batch. The results are the same.
        **settings: The game's settings.
    """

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
        """Make *worlds*: games that one seat cannot tell from the real one, later deals included.

        Args:
            game: The real game.
            seat: The seat whose knowledge the worlds keep.
            n: How many worlds.
            seed: Decides the hidden cards.
            agent: If given, the batch's `weights` say how likely this agent was to make the others'
                moves of this round in each world.
            slips: The share of its moves that `agent` is supposed to make at random.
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

    def _rows(self, rows: ArrayLike | None, distinct: bool = False) -> np.ndarray:
        if rows is None:
            return self._all
        rows = self._numbers("rows", rows, np.size(rows), len(self))
        is_unsorted = distinct and np.count_nonzero(rows[1:] <= rows[:-1])
        if is_unsorted and len(np.unique(rows)) < len(rows):
            raise KaartspelError("rows names a game twice")
        return rows

    def _numbers(self, name: str, values: ArrayLike, size: int, below: int) -> np.ndarray:
        array = integers(name, values, size)
        # A negative number is huge when unsigned. `argmax` is used because `max` is slow to start.
        if size and not 0 <= array.item(array.view(np.uint64).argmax()) < below:
            raise KaartspelError(f"{name} must be from 0 to {below - 1}")
        return array
