"""How each agent has done against people."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from kaartspel.arena.intervals import Estimate, share
from kaartspel.arena.records import Record
from kaartspel.arena.reports import rules_text
from kaartspel.envs import KaartspelError, game_spec
from kaartspel.play.opponents import short_name
from kaartspel.play.saved import FORGOTTEN, HOST, Saved
from kaartspel.play.store import Store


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
        for agent in set(map(short_name, saved.agents.values())):
            grouped[_conditions(saved, agent)].append(saved)
    return [_result(conditions, group) for conditions, group in sorted(grouped.items())]


def records(matches: Sequence[Saved]) -> Iterator[Record]:
    """With guests by number."""
    for saved in matches:
        names = [short_name(name) for name in saved.record.agents]
        for seat, person in saved.people.items():
            names[seat] = {HOST: "host", FORGOTTEN: "guest"}.get(
                person.guest or HOST, f"guest {person.guest}"
            )
        yield saved.record.model_copy(update={"agents": names})


def _conditions(saved: Saved, agent: str) -> Conditions:
    defaults = game_spec(saved.record.game).settings.model_fields
    rules = {
        key: value
        for key, value in saved.record.rules.items()
        if key != "players" and value != defaults[key].default
    }
    players = len(saved.record.agents)
    return Conditions(saved.record.game, rules_text(rules), players, agent, saved.blind)


def _result(conditions: Conditions, matches: list[Saved]) -> Result:
    """One person's matches are not independent, nor are those of people who shared a table.

    So each such circle of people is one unit of the interval, as a deal is in a tournament.
    """
    scored = [(it, score) for it in matches if (score := _score(it, conditions.agent))]
    circles = DisjointSet(person.guest for it, _ in scored for person in it.people.values())
    for saved, _ in scored:
        for person in saved.people.values():
            circles.merge(_someone(saved), person.guest)
    totals: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))
    for saved, score in scored:
        totals[circles[_someone(saved)]] += score
    win_rate = share(*np.array([*totals.values()]).T) if scored else None
    return Result(conditions, win_rate, len(scored), len(circles), len(matches) - len(scored))


def _someone(saved: Saved) -> int | None:
    return next(iter(saved.people.values())).guest


def _score(saved: Saved, agent: str) -> tuple[float, int] | None:
    """What the agent's seats won, and how many it had. None if that is not settled."""
    seats = [seat for seat, name in saved.agents.items() if short_name(name) == agent]
    if saved.record.winners:
        return sum(map(saved.payoff, seats)), len(seats)
    # People who drop out rarely watch the rest, and leaving those losses out would flatter them.
    is_alone = len(seats) == len(saved.agents) and all(it.is_out for it in saved.people.values())
    return (1, len(seats)) if is_alone else None
