"""The unit of a tournament's work: one group of agents on a stretch of deals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kaartspel.arena import records, schedule
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.matches import Outcomes, SeatedMatches
from kaartspel.arena.results import DealTotals
from kaartspel.envs import new_game
from kaartspel.envs.seats.players import Player
from kaartspel.envs.spec import Settings
from kaartspel.envs.views import listed

MATCHES_A_BLOCK = 1024  # Fixed, so that results never depend on the number of workers.


@dataclass(frozen=True)
class Block:
    """The work of one group on `deals` deals, starting at deal number `first`."""

    game: str
    rules: Settings
    seed: int
    group: tuple[int, ...]
    entrants: list[Entrant]  # The agents that `group` has the numbers of.
    lineups: np.ndarray  # The ways to fill the table, as indexes into `entrants`.
    first: int
    deals: int
    record: bool = False
    deadline: float = math.inf  # When to give up, by `time.time()`.


class Played(NamedTuple):
    """What came of a block. `lines` has its records, if those were asked for."""

    group: tuple[int, ...]
    first: int
    totals: DealTotals
    decisions: int
    lines: list[str]


def stretches(first: int, last: int, matches_a_deal: int) -> list[tuple[int, int]]:
    """The first deal and the number of deals of each block."""
    size = max(MATCHES_A_BLOCK // matches_a_deal, 1)
    return [(start, min(size, last - start)) for start in range(first, last, size)]


def play_block(block: Block) -> Played:
    """Play each deal in every rotation of each lineup. Raises what `SeatedMatches.play` does."""
    generator = np.random.default_rng([block.seed, block.first, *block.group])
    seating = schedule.seating(block.lineups, block.deals, generator)
    seeds = np.repeat(schedule.deal_seeds(block.seed, block.first, block.deals), block.lineups.size)
    rules, players = block.rules.model_dump(), _players(block, seating)
    matches = SeatedMatches(block.game, rules, seeds, seating, block.entrants, *players)
    scores = matches.play(block.record, block.deadline)
    lines = _lines(block, seeds, seating, scores) if block.record else []
    return Played(
        block.group, block.first, _deal_totals(block, seating, scores), scores.decisions, lines
    )


def _players(block: Block, seating: np.ndarray) -> tuple[list[Player], np.ndarray]:
    """The players, and for each match and seat the index of the one who plays it."""
    by_deal = seating.reshape(block.deals, -1)
    players: list[Player] = []
    controllers = np.empty_like(by_deal)
    for index, entrant in enumerate(block.entrants):
        sits = by_deal == index
        own = entrant.players(sits[0].sum(), block.seed, block.first, *block.group, index)
        controllers[sits] = len(players) + (sits.cumsum(axis=1)[sits] - 1) % len(own)
        players += own
    return players, controllers.reshape(seating.shape)


def _deal_totals(block: Block, seating: np.ndarray, scores: Outcomes) -> DealTotals:
    has_seat = seating[:, :, None] == np.arange(len(block.entrants))

    def by_deal(by_seat: np.ndarray) -> np.ndarray:
        shares = by_seat[:, :, None] * has_seat
        return shares.reshape(block.deals, -1, len(block.entrants)).sum(axis=1)

    wins = by_deal(scores.payoffs)
    matches = np.full(wins.shape, block.lineups.size)
    return DealTotals(wins, matches, by_deal(scores.margins), by_deal(scores.rounds))


def _lines(block: Block, seeds: np.ndarray, seating: np.ndarray, played: Outcomes) -> list[str]:
    names = [entrant.recorded_as or entrant.name for entrant in block.entrants]
    blank = records.Record.of(new_game(block.game, 0, **block.rules.model_dump()), [])
    columns: dict[str, Iterable[object]] = {
        "seed": seeds.tolist(),
        "agents": [[names[it] for it in seats] for seats in seating.tolist()],
        "moves": played.moves,
        "scores": map(listed, played.scores),
        "winners": [it.nonzero()[0].tolist() for it in played.payoffs],
    }
    matches = (dict(zip(columns, it, strict=True)) for it in zip(*columns.values(), strict=True))
    return [blank.model_copy(update=it).line() for it in matches]
