"""Hints and judgements of moves: the analysis's numbers, with reasons that rest on them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from typing_extensions import TypedDict

from kaartspel.agents import Verdict, advice
from kaartspel.agents.loading import shipped_agents
from kaartspel.envs import Game
from kaartspel.play.games import table_game
from kaartspel.play.games.reasons import Reasons
from kaartspel.play.words import Note, Step, note

# Hints and reviews share this, so that the better move of a review is the one that a hint names.
EFFORT = 1.0
MOST_REASONS = 2


class Option(TypedDict):
    line: list[Step]
    cost: float
    low: float
    high: float
    reasons: list[Note]  # What speaks for the best move, or against one that is clearly worse.


class Hint(TypedDict):
    chance: float | None  # None if there is no choice.
    options: list[Option]
    reading: list[Note]  # What the advice takes the others to hold.


class Judgement(TypedDict):
    at: int
    round: int
    chance: float  # Of winning the match after the best move.
    played: Option
    best: list[Step]
    is_mistake: bool


def can_judge(game: str) -> bool:
    return "champion" in shipped_agents(game)


def hint(game: Game) -> Hint:
    if len(moves := game.legal_moves()) == 1:
        only = Option(line=_steps(game, moves), cost=0, low=0, high=0, reasons=[])
        return {"chance": None, "options": [only], "reading": []}
    (best, *others), reasons = advice.advise(game, EFFORT), _reasons(game)
    others = [_costless(it) if reasons.is_toss_up else it for it in others]
    merits = _about(game, reasons.merits(best), best)
    options = [_option(game, best, best.line, merits)]
    for other in others:
        faults = _faults(reasons, other, best) if other.low > 0 else []
        options.append(_option(game, other, other.line, faults))
    if not merits:  # Then what sets it apart from another move has to do.
        contrasts = (_about(game, reasons.against(it, best), it, best) for it in others)
        options[0]["reasons"] = next(filter(None, contrasts), [])[:1]
    return {"chance": best.chance, "options": options, "reading": reasons.reading()}


def judge(game: Game, move: str, earlier: Sequence[Game] = ()) -> Judgement:
    """`earlier` has the positions of this turn from which a hint could have led to `move`."""
    (best, played, is_mistake), reasons = advice.judge(game, move, EFFORT), _reasons(game)
    if reasons.is_toss_up:
        best, played, is_mistake = played, _costless(played), False
    if is_mistake and played.facts["ends_round"] == 1:
        is_mistake = not any(_is_hinted(it, [*game.moves[len(it.moves) :], move]) for it in earlier)
    faults = _faults(reasons, played, best) if is_mistake else []
    return {
        "at": len(game.moves),
        "round": game.round,
        "chance": best.chance,
        "played": _option(game, played, [move], faults),
        "best": _steps(game, best.line),
        "is_mistake": is_mistake,
    }


def _is_hinted(game: Game, moves: Sequence[str]) -> bool:
    """Whether all of `moves` are steps of one way out that a hint gives as good."""
    lines = (it.line for it in advice.advise(game, EFFORT) if it.low <= 0)
    return any(Counter(moves) <= Counter(line) for line in lines)


def _costless(verdict: Verdict) -> Verdict:
    return replace(verdict, cost=0.0, low=0.0, high=0.0)


def _reasons(game: Game) -> Reasons:
    return table_game(game.name).reasons(game, EFFORT)


def _faults(reasons: Reasons, worse: Verdict, best: Verdict) -> list[Note]:
    found = reasons.against(worse, best) or [note("reason_played_out")]
    return _about(reasons.game, found, worse, best)


def _about(game: Game, notes: list[Note], *verdicts: Verdict) -> list[Note]:
    """The first `notes`, with the moves of `verdicts` as first values for their texts to name."""
    moves = [_steps(game, [it.move])[0] for it in verdicts]
    return [note(it["key"], *moves, *it["values"]) for it in notes[:MOST_REASONS]]


def _option(game: Game, verdict: Verdict, line: Sequence[str], reasons: list[Note]) -> Option:
    steps = _steps(game, line)
    return Option(
        line=steps, cost=verdict.cost, low=verdict.low, high=verdict.high, reasons=reasons
    )


def _steps(game: Game, moves: Sequence[str]) -> list[Step]:
    """`moves` without their notes, which would tell what a move turns up before it is made."""
    trial, steps = game.copy(), []
    for move in moves:
        entry, _ = table_game(game.name).play(trial, move)
        steps.append(Step(move=move, onto=entry["onto"]) if "onto" in entry else Step(move=move))
    return steps
