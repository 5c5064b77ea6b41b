"""A tournament's running tally by deal, and the results that follow from it."""

import dataclasses
import itertools
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from kaartspel.arena.entrants import Entrant
from kaartspel.arena.intervals import Estimate, ratio, share
from kaartspel.arena.ratings import ratings
from kaartspel.envs.engine.registry import game_spec

FORMAT = 1


class DealTotals(NamedTuple):
    """What a group's agents got from some deals, each by deal and agent."""

    wins: np.ndarray
    matches: np.ndarray
    margins: np.ndarray
    rounds: np.ndarray  # Counted for each seat that the agent had.


@dataclass(frozen=True)
class Standing:
    """How one agent did. `low` and `high` are the 95% interval of its win rate."""

    name: str
    win_rate: float
    low: float
    high: float
    matches: int
    margin: Estimate  #: Points or lives a round, less the others' average.
    rating: Estimate  #: On the Elo scale.
    sampled: bool  #: Whether it drew its moves.


@dataclass(frozen=True)
class Results:
    """A tournament's conditions and results. `agents` are in the order in which they entered."""

    game: str
    rules: dict[str, Any]
    seed: int
    deals: int
    matches: int
    decisions: int
    par: float  #: The win rate that equal agents would have.
    anchor: str | None  #: The agent whose rating is 0, or None if the mean is.
    agents: list[Standing]  #: How each one did.
    head_to_head: list[list[Estimate | None]]  #: The row's share of what the two won together.
    #: For a game that is played for points, and so is ranked by margin: how many points a round
    #: the row was ahead of the column. Otherwise None.
    leads: list[list[Estimate | None]] | None = None
    stopped: str | None = None  #: Why the tournament is incomplete, if it is.
    withdrawn: dict[str, str] = field(default_factory=dict)  #: Agents that failed, with the cause.

    @property
    def ranked_by(self) -> str:
        """What the game pays, and so which figure of a `Standing` counts."""
        return "win_rate" if self.leads is None else "margin"

    @property
    def ranking(self) -> list[int]:
        """The indexes of the agents, best first."""
        paid = [it.win_rate if self.leads is None else it.margin.value for it in self.agents]
        return sorted(range(len(paid)), key=lambda i: -paid[i])

    @property
    def duels(self) -> tuple[list[list[Estimate | None]], float]:
        """Each pair's result in what the game pays, and the result that equals would have."""
        return (self.head_to_head, 0.5) if self.leads is None else (self.leads, 0)

    @property
    def inseparable(self) -> list[tuple[str, str]]:
        """The pairs whose interval against each other includes an even result."""
        duels, even = self.duels
        return [
            (self.agents[i].name, self.agents[j].name)
            for i, j in itertools.combinations(range(len(self.agents)), 2)
            if (result := duels[i][j]) and result.low <= even <= result.high
        ]

    def as_dict(self) -> dict[str, Any]:
        """What `tournament --json` writes."""
        header = {"format": FORMAT, "environment": game_spec(self.game).version}
        return header | plain(self) | {"ranked_by": self.ranked_by, "inseparable": self.inseparable}


def plain(value: Any) -> Any:
    """`value` as dicts, lists and numbers for JSON. That has no infinity, which becomes None."""
    if dataclasses.is_dataclass(value) or isinstance(value, Estimate):
        value = value._asdict() if isinstance(value, Estimate) else vars(value)
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value


class Tally:
    """What each agent has won so far, kept by deal because that is the unit of the intervals."""

    def __init__(self, agents: int, keeps_leads: bool = False) -> None:
        # `wins[deal, i, j]` is what agent `i` won at tables with agent `j`.
        self.wins = np.zeros((0, agents, agents), np.float32)
        self.counts = np.zeros((0, agents, 3), np.float32)  # Matches, margins and rounds.
        # The margins and the rounds of `i` at tables with `j`. Only a game for points needs them.
        self.points = np.zeros((0, agents, agents, 2), np.float32) if keeps_leads else None
        self.matches = self.decisions = 0

    def grow(self, deals: int) -> None:
        more = ((0, deals - len(self.wins)), (0, 0), (0, 0))
        self.wins, self.counts = np.pad(self.wins, more), np.pad(self.counts, more)
        if self.points is not None:
            self.points = np.pad(self.points, (*more, (0, 0)))

    def add(self, group: tuple[int, ...], first: int, totals: DealTotals, decisions: int) -> None:
        deals, agents = np.arange(first, first + len(totals.wins)), np.array(group)
        self.wins[np.ix_(deals, agents, agents)] += totals.wins[:, :, None]
        self.counts[np.ix_(deals, agents)] += np.stack(totals[1:], axis=2)
        if self.points is not None:
            self.points[np.ix_(deals, agents, agents)] += np.stack(totals[2:], axis=2)[:, :, None]
        self.matches += int(totals.matches[:, 0].sum())
        self.decisions += decisions

    def win_rate(self, agent: int) -> Estimate:
        return share(self.wins[:, agent, agent], self.counts[:, agent, 0])

    def results(
        self,
        game: str,
        rules: dict[str, Any],
        seed: int,
        entrants: list[Entrant],
        stopped: str | None,
    ) -> Results:
        """The results so far, without the agents that have not finished a match."""
        played = self.counts[:, :, 0] > 0
        present, deals = np.flatnonzero(played.any(axis=0)).tolist(), played.any(axis=1)
        is_greedy = [entrants[i].agent.source == "greedy" for i in present]
        anchor = is_greedy.index(True) if any(is_greedy) else None
        rated = (
            ratings(self.wins[deals][:, present][:, :, present], anchor, seed) if present else []
        )
        return Results(
            game=game,
            rules=rules,
            seed=seed,
            deals=int(deals.sum()),
            matches=self.matches,
            decisions=self.decisions,
            par=1 / min(len(entrants), rules["players"]),
            anchor=None if anchor is None else entrants[present[anchor]].name,
            agents=[self._standing(i, entrants[i], r) for i, r in zip(present, rated, strict=True)],
            head_to_head=[[self._versus(i, j) for j in present] for i in present],
            leads=None if self.points is None else _leads(self.points, present),
            stopped=stopped,
        )

    def _standing(self, agent: int, entrant: Entrant, rating: Estimate) -> Standing:
        matches, margins, rounds = self.counts[:, agent].T
        played, margin = int(matches.sum(dtype=np.float64)), ratio(margins, rounds)
        return Standing(
            entrant.name, *self.win_rate(agent), played, margin, rating, entrant.agent.sample
        )

    def _versus(self, i: int, j: int) -> Estimate | None:
        stakes = self.wins[:, i, j] + self.wins[:, j, i]
        return share(self.wins[:, i, j], stakes) if i != j and stakes.any() else None


def _leads(points: np.ndarray, agents: list[int]) -> list[list[Estimate | None]]:
    """Half of the difference between two agents' margins. Heads-up, that is the row's margin."""

    def lead(i: int, j: int) -> Estimate | None:
        (own, own_rounds), (other, other_rounds) = points[:, i, j].T, points[:, j, i].T
        return (
            ratio(own - other, own_rounds + other_rounds) if i != j and own_rounds.any() else None
        )

    return [[lead(i, j) for j in agents] for i in agents]
