"""Hints and judgements of moves: the analysis's numbers, with reasons that rest on them."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from kaartspel.agents import Verdict, analyse
from kaartspel.agents.loading import shipped_agents
from kaartspel.envs import Game
from kaartspel.play.games import table_game
from kaartspel.play.words import Note, Step

HINTED_MOVES = 3
HINT_EFFORT = 1.0
# A review takes a quick look at every move, and a long one on new worlds at those that seem costly.
# So a move that was merely unlucky in the first is not called a mistake.
QUICK_LOOK, LONG_LOOK = 0.2, 1.0
WORTH_A_LOOK = 0.005  # In winning chance. A move that costs less is no mistake either.


class Option(TypedDict):
    line: list[Step]
    cost: float
    low: float
    high: float
    reasons: list[Note]  # Against it, if it is clearly worse than the best.


class Hint(TypedDict):
    chance: float | None  # None if there is no choice.
    options: list[Option]


class Judgement(TypedDict):
    at: int
    round: int
    chance: float  # With the best move.
    played: Option
    best: list[Step]
    is_mistake: bool


def can_judge(game: str) -> bool:
    return "champion" in shipped_agents(game)


def hint(game: Game) -> Hint:
    if len(moves := game.legal_moves()) == 1:
        only = Option(line=_steps(game, moves), cost=0, low=0, high=0, reasons=[])
        return {"chance": None, "options": [only]}
    verdicts = analyse(game, effort=HINT_EFFORT)
    options = [_option(game, it, verdicts[0], it.line) for it in verdicts[:HINTED_MOVES]]
    return {"chance": verdicts[0].chance, "options": options}


def judge(game: Game, move: str) -> Judgement:
    for seed, effort in enumerate((QUICK_LOOK, LONG_LOOK)):
        verdicts = analyse(game, seed=seed, effort=effort, include=[move])
        best, played = verdicts[0], next(it for it in verdicts if it.move == move)
        if played.cost < WORTH_A_LOOK:
            break
    return {
        "at": len(game.moves),
        "round": game.round,
        "chance": best.chance,
        "played": _option(game, played, best, [move]),
        "best": _steps(game, best.line),
        "is_mistake": played.low > 0 and played.cost >= WORTH_A_LOOK,
    }


def _option(game: Game, verdict: Verdict, best: Verdict, line: Sequence[str]) -> Option:
    reasons = table_game(game.name).reasons(game, verdict, best) if verdict.low > 0 else []
    numbers = {"cost": verdict.cost, "low": verdict.low, "high": verdict.high}
    return {"line": _steps(game, line), "reasons": reasons, **numbers}  # type: ignore[typeddict-item]


def _steps(game: Game, moves: Sequence[str]) -> list[Step]:
    """Without their notes, which would tell what a move turns up before it is made."""
    trial, steps = game.copy(), []
    for move in moves:
        entry, _ = table_game(game.name).play(trial, move)
        steps.append(Step(move=move, onto=entry["onto"]) if "onto" in entry else Step(move=move))
    return steps
