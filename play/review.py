"""A finished match with the hands open, and what the champion makes of each move."""

from typing import Any

from kaartspel.agents.trained import TrainedAgent
from kaartspel.arena.records import Record
from kaartspel.envs import Game, KaartspelError

MAX_MOVES = 20_000
# The champion disagrees when it gives the move less than this share of its favourite's probability.
# A plain "not its favourite" would mostly flag the order in which melds are laid.
DISAGREEMENT = 0.2


def review(record: Record, champion: TrainedAgent, seat: int = 0) -> dict[str, Any]:
    """A step for the position before each move, and one for the end."""
    if len(record.moves) > MAX_MOVES:
        raise KaartspelError(f"a review takes at most {MAX_MOVES:,} moves; use kaartspel replay")
    game, steps = record.start(), []
    for move in record.moves:
        step, before = _position(game, seat), game.last_round
        move = game.move(game.action(move))
        step |= {"seat": game.to_move, "move": move, **_opinion(game, move, champion)}
        game.play(move)
        steps.append(step | {"result": None if game.last_round is before else game.last_round})
    return {"agents": record.agents, "seat": seat, "steps": [*steps, _position(game, seat)]}


def _position(game: Game, seat: int) -> dict[str, Any]:
    return {"view": game.view(seat) | {"last_round": None, "hands": game.hands()}}


def _opinion(game: Game, move: str, champion: TrainedAgent) -> dict[str, Any]:
    preferences = champion.preferences(game)
    if len(preferences) == 1:
        return {}
    best = next(iter(preferences))
    is_blind = not game.view(game.to_move or 0).get("hand")
    disagrees = preferences[move] < DISAGREEMENT * preferences[best] and not is_blind
    return {"chance": champion.win_chance(game), "instead": best if disagrees else None}
