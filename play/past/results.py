"""How each agent has done against people."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.cluster.hierarchy import DisjointSet

from kaartspel.arena.intervals import LEVEL, Estimate
from kaartspel.arena.reports import rules_text
from kaartspel.envs import KaartspelError
from kaartspel.play.players.opponents import reported_name
from kaartspel.play.storage.saved import Saved
from kaartspel.play.storage.store import Store


class Conditions(NamedTuple):
    game: str
    house_rules: str  # Those that are not the default.
    players: int
    agent: str
    blind: bool


@dataclass(frozen=True)
class Result:
    conditions: Conditions
    win_rate: Estimate | None  # For a seat, so par is one in `players`. None without a match.
    matches: int
    people: int
    unfinished: int


def against_people(store: Store) -> list[Saved]:
    """The matches with an agent in them that replay, oldest first. The store notes the others."""
    found = []
    for saved in store.matches():
        try:
            saved.record.replay()
        except KaartspelError as error:
            store.condemn(saved.id, error)
            continue
        if saved.agents and not saved.is_waiting:
            found.append(saved)
    return sorted(found, key=lambda saved: (saved.started, saved.id))


def results(matches: Sequence[Saved]) -> list[Result]:
    grouped = defaultdict(list)
    for saved in matches:
        for agent in set(map(reported_name, saved.agents.values())):
            grouped[_conditions(saved, agent)].append(saved)
    return [_result(conditions, group) for conditions, group in sorted(grouped.items())]


def _conditions(saved: Saved, agent: str) -> Conditions:
    players, rules = len(saved.record.agents), saved.house_rules
    return Conditions(saved.record.game, rules_text(rules), players, agent, saved.blind)


def _result(conditions: Conditions, matches: list[Saved]) -> Result:
    """Every person weighs the same, however many matches they played.

    People who shared a table won and lost together, so their circle is one unit of the interval.
    """
    scores, circles, decided = defaultdict(list), DisjointSet(), 0
    for saved in matches:
        if (score := _score(saved, conditions.agent)) is not None:
            decided += 1
            for guest in saved.guests:
                scores[guest].append(score)
                circles.add(guest)
                circles.merge(guest, saved.guests[0])
    rates = [[fmean(scores[guest]) for guest in circle] for circle in circles.subsets()]
    win_rate = _mean_over_people(rates) if rates else None
    return Result(conditions, win_rate, decided, len(scores), len(matches) - decided)


def _mean_over_people(circles: Sequence[Sequence[float]]) -> Estimate:
    """The mean of all rates, with an exact binomial interval for an effective number of trials.

    That number grows as the circles agree more, and shrinks as one of them outweighs the others.
    An imagined circle that always wins and one that always loses keep a few from seeming sure.
    """
    means, sizes = np.array([(fmean(it), len(it)) for it in circles]).T
    rate, padded = float(np.average(means, weights=sizes)), np.append(means, [0, 1])
    units = sizes.sum() ** 2 / (sizes**2).sum()
    trials = units * padded.mean() * (1 - padded.mean()) / padded.var()
    wins, losses, tail = rate * trials, (1 - rate) * trials, (1 - LEVEL) / 2
    low = special.betaincinv(wins, losses + 1, tail) if wins else 0
    high = special.betaincinv(wins + 1, losses, 1 - tail) if losses else 1
    return Estimate(rate, float(low), float(high))


def _score(saved: Saved, agent: str) -> float | None:
    """The agent's share of the win, for one of its seats. None if the match is undecided."""
    seats = [seat for seat, name in saved.agents.items() if reported_name(name) == agent]
    if saved.record.winners:
        return fmean(saved.payoff(seat) for seat in seats)
    if not all(it.is_out for it in saved.people.values()):
        return None
    # People who drop out rarely watch the rest, and leaving those losses out would flatter them.
    still_in = saved.agents.keys() - set(saved.record.replay().out)
    return fmean(seat in still_in for seat in seats) / len(still_in)
