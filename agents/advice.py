"""Advice for people: the best few plans in a position, and whether a move was a mistake."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import filterfalse
from typing import NamedTuple

import numpy as np

from kaartspel.agents.analysis import Verdict, analyse, compare, shipped
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.search.beliefs import likely_worlds
from kaartspel.agents.search.master import Master
from kaartspel.envs.batch import Batch
from kaartspel.envs.engine.game import Game

PLANS = 3
NOTABLE = 0.005  # A move that costs less winning chance than this is no mistake, however surely.
CLOSE = 0.02  # A move is as good as the best if the whole interval of its cost lies within this.
GLANCE = 0.2  # The share of the effort that a move gets at first. Most moves need no more.
# Each look at a position has worlds of its own, so that luck in one cannot carry over to the next.
ADVICE_SEED, GLANCE_SEED, CHECK_SEED, MASTER_SEED = range(4)


class Ruling(NamedTuple):
    best: Verdict
    played: Verdict
    is_mistake: bool


def advise(game: Game, effort: float) -> list[Verdict]:
    """The best moves that start different plans. The same position always gets the same advice.

    Where there is a `master`, its move leads unless the analysis finds it clearly worse. The best
    of many noisy estimates would be a weaker choice.
    """
    plans: dict[Hashable, Verdict] = {}
    master = Master(shipped("champion", game.name), MASTER_SEED, effort)
    trusted = [master.choose(game)] if knowledge_of(game.name).search.has_long_rounds else []
    for verdict in _plainest_first(game, analyse(game, ADVICE_SEED, effort, trusted), trusted):
        plans.setdefault(_plan(game, verdict), verdict)
        if len(plans) == PLANS:
            break
    return list(plans.values())


def beliefs(game: Game, effort: float) -> Batch:
    """The weighed worlds on which the advice rests."""
    champion = shipped("champion", game.name)
    return likely_worlds(game, champion, np.random.default_rng(ADVICE_SEED), effort)


def judge(game: Game, move: str, effort: float) -> Ruling:
    """A move is a mistake if, on new worlds, the advised move beats it by a notable amount.

    The best of many noisy estimates is too high, so the worlds that pick the better move never
    measure it. A move that the advice calls as good as any is never a mistake.
    """
    verdicts = _plainest_first(game, analyse(game, GLANCE_SEED, max(GLANCE * effort, 0.01), [move]))
    played = next(it for it in verdicts if it.move == move)
    if played.cost < NOTABLE:
        return Ruling(verdicts[0], played, False)
    advice = advise(game, effort)
    for verdict in advice:
        if verdict.move == move and verdict.low <= 0:
            return Ruling(advice[0], verdict, False)
    verdicts = compare(game, move, advice[0].line, CHECK_SEED, effort, NOTABLE)
    played = next(it for it in verdicts if it.move == move)
    return Ruling(verdicts[0], played, played.low >= NOTABLE)


def _plainest_first(
    game: Game, verdicts: list[Verdict], trusted: Sequence[str] = ()
) -> list[Verdict]:
    """Of moves that cannot be told apart, a sure win leads, then the higher hand, then points."""
    worth_after = knowledge_of(game.name).search.worth_after

    def is_trusted(it: Verdict) -> bool:  # The analysis knows exactly what ending the round gives.
        return it.move in trusted and it.facts["ends_round"] < 1

    def is_tied(it: Verdict) -> bool:
        is_close = it.facts["ends_round"] == 1 or max(it.high, -it.low) < CLOSE
        return it.low <= 0 and (is_trusted(it) or (is_close and it.cost < NOTABLE))

    def merit(it: Verdict) -> tuple[float, ...]:
        wins = it.chance == it.facts["ends_round"] == 1
        return wins, worth_after(game, it.move), is_trusted(it), -it.cost, it.facts["points"]

    lead, *tied = sorted(filter(is_tied, verdicts), key=merit, reverse=True)
    return [replace(lead, cost=0.0, low=0.0, high=0.0), *tied, *filterfalse(is_tied, verdicts)]


def _plan(game: Game, verdict: Verdict) -> Hashable:
    """What the mover's turn comes to once the champion has finished it, in whatever order."""
    seat, champion = game.to_move or 0, shipped("champion", game.name)
    trial = game.redeal(seat, 0)
    *_, result = [trial.play(move) for move in verdict.line]
    while not result and trial.to_move == seat:
        result = trial.play(champion.choose(trial))
    if len(trial.moves) == len(game.moves) + 1:
        return verdict.move
    return "end the round" if verdict.facts["ends_round"] == 1 else tuple(trial.hands()[seat])
