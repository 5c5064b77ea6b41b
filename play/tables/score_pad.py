"""The scores after each round, and each player's place."""

from typing import Any

from kaartspel.envs import Game
from kaartspel.envs.views import RoundResult


class ScorePad:
    """It follows one game from its start, and is told of each move's result."""

    def __init__(self, game: Game) -> None:
        self._first, self._scores = game.round, [game.scores]
        self._out_in = dict.fromkeys(game.out, 0)  # The round in which a seat dropped out.

    def note(self, game: Game, result: RoundResult | None) -> None:
        if result:
            self._scores.append(result["scores"])
            self._out_in = dict.fromkeys(game.out, result["round"]) | self._out_in

    def places(self, game: Game) -> list[int | None]:
        """Who stays in longer comes higher, and equals share a place. None while it is open."""
        seats, winners, scores = range(game.players), game.winners, game.scores
        ranks = [(it in winners, self._out_in.get(it, game.round + 1), scores[it]) for it in seats]
        places = [1 + sum(other > rank for other in ranks) for rank in ranks]
        return [places[it] if winners or it in self._out_in else None for it in seats]

    def written(self, game: Game) -> dict[str, Any]:
        """`scores` has those at the start, and then a row for each round from `first`."""
        out_in = [self._out_in.get(seat) for seat in range(game.players)]
        rounds = {"first": self._first, "scores": self._scores.copy()}
        return rounds | {"out_in": out_in, "places": self.places(game)}
