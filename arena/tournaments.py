"""Tournaments: every group of agents plays the same deals, with the seats rotated."""

import contextlib
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from kaartspel.arena import schedule
from kaartspel.arena.blocks import Block, Played, play_block, stretches
from kaartspel.arena.entrants import Entrant, Sources, enter
from kaartspel.arena.executors import Workers, open_workers
from kaartspel.arena.results import Results, Tally
from kaartspel.arena.signals import Interrupts
from kaartspel.common.errors import CRASHES, KaartspelError, described, validated
from kaartspel.common.outputs import RecordFile, record_file
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.seeds import checked_seed
from kaartspel.envs.spec import Settings

MAX_CELLS = 50_000_000  # Deals times agents squared: what the tally holds.
FINEST_PRECISION = 0.0005
OnProgress = Callable[[int, int], None]  # Matches played, and matches planned so far.


class Stopped(KaartspelError):
    """An agent, a worker or the disk failed. `results` has the matches that were finished."""

    results: Results


class Interrupted(KeyboardInterrupt):
    """Ctrl-C or SIGTERM. `results` has the matches that were finished."""

    results: Results


def tournament(
    game: str,
    agents: Sources,
    *,
    players: int | None = None,
    matches: int = 1000,
    seed: int | None = 0,
    rules: Mapping[str, Any] | None = None,
    precision: float | None = None,
    sample: bool = False,
    snapshots: bool = False,
    record: str | Path | None = None,
    workers: int = 1,
    cluster: str | None = None,
    on_progress: OnProgress | None = None,
) -> Results:
    """Play `matches` for each group of `agents`: names, paths or objects, or a dict of them.

    With `precision`, play on until every win rate's interval is within that much either way.
    """
    spec, seed = game_spec(game), checked_seed(seed)
    settings = validated(spec.settings, with_players(rules, players), "rule")
    if precision is not None and not FINEST_PRECISION <= precision <= 0.5:
        raise KaartspelError(f"precision is from {FINEST_PRECISION} to 0.5; 0.01 is one point")
    event = _Event(spec.name, settings, seed, enter(spec.name, agents, sample, snapshots))
    deals = event.deals_for(matches)
    with Interrupts() as interrupts, _recording(record) as file:
        try:
            with open_workers(workers, cluster) as pool:
                while deals:
                    for played in event.play(deals, pool, record=file is not None):
                        with interrupts.held():
                            event.keep(played, file)
                        if on_progress is not None:
                            on_progress(event.tally.matches, event.matches_in(deals))
                    deals = event.deals_wanted(precision)
                interrupts.hold()
        except (*CRASHES, KeyboardInterrupt) as error:  # However it stops, the results are kept.
            interrupts.hold()
            raise event.stopped_by(error) from error
        return event.results(None)


def with_players(rules: Mapping[str, Any] | None, players: int | None) -> dict[str, Any]:
    rules = dict(rules or {})
    if players is not None and rules.setdefault("players", players) != players:
        raise KaartspelError(f"players is given twice, as {players} and as {rules['players']}")
    return rules


def _recording(path: str | Path | None) -> contextlib.AbstractContextManager[RecordFile | None]:
    return contextlib.nullcontext() if path is None else record_file(path)


class _Event:
    def __init__(self, game: str, rules: Settings, seed: int, entrants: list[Entrant]) -> None:
        self.game, self.rules, self.seed, self.entrants = game, rules, seed, entrants
        self.groups = schedule.groups(len(entrants), rules.players)
        self.lineups = schedule.lineups(tuple(range(len(self.groups[0]))), rules.players)
        self.tally = Tally(len(entrants))
        self.most_deals = MAX_CELLS // len(entrants) ** 2

    def deals_for(self, matches: int) -> int:
        most = self.most_deals * self.lineups.size
        if not 1 <= matches <= most:
            raise KaartspelError(f"matches must be from 1 to {most:,} here, not {matches:,}")
        return math.ceil(matches / self.lineups.size)

    def deals_wanted(self, precision: float | None) -> int:
        """The total that should reach `precision`, or 0 if it has been reached."""
        rates = map(self.tally.win_rate, range(len(self.entrants)))
        widest = max(max(rate.high - rate.value, rate.value - rate.low) for rate in rates)
        if precision is None or widest <= precision:
            return 0
        deals = len(self.tally.wins)
        if deals == self.most_deals:
            raise KaartspelError(f"the limit of {deals:,} deals came before the precision")
        return min(math.ceil(deals * min(1.03 * (widest / precision) ** 2, 10)), self.most_deals)

    def matches_in(self, deals: int) -> int:
        return deals * self.lineups.size * len(self.groups)

    def play(self, deals: int, pool: Workers, record: bool) -> Iterator[Played]:
        blocks = self._blocks(len(self.tally.wins), deals, record)
        self.tally.grow(deals)
        return pool.map(play_block, blocks)

    def keep(self, played: Played, file: RecordFile | None) -> None:
        self.tally.add(played.group, played.first, played.totals, played.decisions)
        if file is not None:
            file.write("".join(played.lines))

    def results(self, stopped: str | None) -> Results:
        rules = self.rules.model_dump()
        return self.tally.results(self.game, rules, self.seed, self.entrants, stopped)

    def stopped_by(self, error: BaseException) -> Stopped | Interrupted:
        is_explained = isinstance(error, KaartspelError | OSError)
        cause = str(error) if is_explained else described(error)
        stop = Stopped(cause) if isinstance(error, CRASHES) else Interrupted("interrupted")
        stop.results = self.results(str(stop))
        return stop

    def _blocks(self, start: int, stop: int, record: bool) -> Iterator[Block]:
        for first, deals in stretches(start, stop, self.lineups.size):
            for group in self.groups:
                entrants = [self.entrants[index] for index in group]
                table = group, entrants, self.lineups
                yield Block(self.game, self.rules, self.seed, *table, first, deals, record)
