"""Tournaments: every group of agents plays the same deals, with the seats rotated."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from kaartspel.arena import schedule
from kaartspel.arena.blocks import Block, Played, play_block, stretches
from kaartspel.arena.entrants import Applicant, Entrant, Sources, applicants_of, enter
from kaartspel.arena.executors import Workers, open_workers
from kaartspel.arena.results import Results, Tally
from kaartspel.arena.time_limits import AgentFailure
from kaartspel.common.errors import CRASHES, BrokenGame, KaartspelError, described, validated
from kaartspel.common.outputs import RecordFile, given_path, record_file
from kaartspel.common.signals import Interrupts
from kaartspel.envs.checking import check_briefly
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.seeds import checked_seed
from kaartspel.envs.spec import Settings

MAX_CELLS = 50_000_000  # The most numbers in the tally, which has deals times agents squared.
FINEST_PRECISION = 0.0005
SHORTEST_LIMIT, LONGEST_LIMIT = 0.01, 86_400  # In seconds, for one call of an agent.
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
    sample: bool | None = None,
    snapshots: bool = False,
    record: str | Path | None = None,
    workers: int = 1,
    cluster: str | None = None,
    keep_going: bool = False,
    time_limit: float | None = None,
    on_progress: OnProgress | None = None,
) -> Results:
    """Play agents against each other, on the same deals and in every seat.

    Args:
        game: The game's name.
        agents: Names, paths or objects, or a dict that gives them names.
        players: The size of the table; 2 by default.
        matches: How many each group of agents plays.
        seed: Decides the deals and the agents' random moves.
        rules: The game's settings.
        precision: Play on until every win rate is known to within this much either way.
        sample: Whether trained agents draw their moves. By default each checkpoint says.
        snapshots: A run is replaced by the agents that it saved along the way.
        record: A file to write every match to.
        workers: How many local processes play.
        cluster: The address of a Dask scheduler to play on.
        keep_going: Withdraw an agent that fails, and give the results of a tournament that it never
            entered.
        time_limit: The most seconds for one call of an agent.
        on_progress: Is called with the matches played, and those planned so far.

    Raises:
        KaartspelError: For a bad request, before play begins.
        Stopped: If an agent, a worker or the disk fails. It has the results so far.
        Interrupted: On Ctrl-C or SIGTERM. It has the results so far.
    """
    spec, seed = game_spec(game), checked_seed(seed)
    settings = validated(spec.settings, with_players(rules, players), "rule")
    if precision is not None and not FINEST_PRECISION <= precision <= 0.5:
        raise KaartspelError(f"precision is from {FINEST_PRECISION} to 0.5; 0.01 is one point")
    if time_limit is not None and not SHORTEST_LIMIT <= time_limit <= LONGEST_LIMIT:
        raise KaartspelError(
            f"the time limit is from {SHORTEST_LIMIT} to {LONGEST_LIMIT:,} seconds"
        )
    record = None if record is None else given_path(record)
    check_briefly(spec, settings)
    event = _Event(spec.name, settings, seed, keep_going)
    with contextlib.ExitStack() as stack:
        # Under a time limit, an agent's code runs only in a child process. Loading does too.
        here = stack.enter_context(open_workers(1, None, [spec.name], time_limit))
        is_here = workers == 1 and cluster is None
        event.admit(applicants_of(agents, snapshots), sample, here)
        event.deals_for(matches)  # Refuses a bad number before a file is touched.
        interrupts = stack.enter_context(Interrupts())
        event.file = None if record is None else stack.enter_context(record_file(record))
        while True:
            try:
                elsewhere = open_workers(workers, cluster, [spec.name], time_limit)
                with contextlib.nullcontext(here) if is_here else elsewhere as pool:
                    event.play(matches, precision, pool, interrupts, on_progress)
                    interrupts.hold()
            except (*CRASHES, KeyboardInterrupt) as error:  # However it stops, results are kept.
                if event.goes_on_after(error):
                    continue
                interrupts.hold()
                raise event.stopped_by(error) from error
            return event.results(None)


def with_players(rules: Mapping[str, Any] | None, players: int | None) -> dict[str, Any]:
    """`rules` with the number of players among them, which may be given in either place."""
    rules = dict(rules or {})
    if players is not None and rules.setdefault("players", players) != players:
        raise KaartspelError(f"players is given twice, as {players} and as {rules['players']}")
    return rules


class _Event:
    """A tournament while it is played."""

    def __init__(self, game: str, rules: Settings, seed: int, keep_going: bool) -> None:
        self.game, self.rules, self.seed, self.keep_going = game, rules, seed, keep_going
        self.withdrawn: dict[str, str] = {}
        self.file: RecordFile | None = None

    def admit(self, applicants: list[Applicant], sample: bool | None, pool: Workers) -> None:
        """Load the agents. With `keep_going`, those that cannot be loaded are withdrawn."""
        entrants: list[Entrant] = []
        load = functools.partial(enter, self.game, sample)
        for applicant in applicants:
            try:
                entrants += pool.map(load, [applicant])
            except KaartspelError as error:
                if not self.keep_going or isinstance(error, BrokenGame):
                    raise
                cause = getattr(error, "cause", f"could not be loaded: {error}")
                self.withdrawn[applicant.name] = cause
        if self.withdrawn and len(entrants) < 2:
            raise KaartspelError(self._too_few())
        self._start(entrants)

    def goes_on_after(self, error: BaseException) -> bool:
        """Withdraw the agent that `error` blames and start again without it, if that can be done.

        Its matches cannot just be left out, because the tables and the seats depend on the field.
        """
        if not (self.keep_going and isinstance(error, AgentFailure)):
            return False
        self.withdrawn[error.agent] = error.cause
        others = [it for it in self.entrants if it.name != error.agent]
        if len(others) < 2:
            return False
        if self.file is not None:
            self.file.start_over()
        self._start(others)
        return True

    def play(
        self,
        matches: int,
        precision: float | None,
        pool: Workers,
        interrupts: Interrupts,
        on_progress: OnProgress | None,
    ) -> None:
        """Play `matches` for each group, and then more deals as long as `precision` asks for it."""
        deals = self.deals_for(matches)
        while deals:
            blocks = self._blocks(len(self.tally.wins), deals)
            self.tally.grow(deals)
            for played in pool.map(play_block, blocks):
                with interrupts.held():
                    self._keep(played)
                if on_progress is not None:
                    on_progress(self.tally.matches, deals * self.lineups.size * len(self.groups))
            deals = self._deals_wanted(precision)

    def deals_for(self, matches: int) -> int:
        """The deals that give each group at least so many matches."""
        most = self.most_deals * self.lineups.size
        if not 1 <= matches <= most:
            raise KaartspelError(f"matches must be from 1 to {most:,} here, not {matches:,}")
        return math.ceil(matches / self.lineups.size)

    def results(self, stopped: str | None) -> Results:
        rules = self.rules.model_dump()
        results = self.tally.results(self.game, rules, self.seed, self.entrants, stopped)
        return dataclasses.replace(results, withdrawn=self.withdrawn)

    def stopped_by(self, error: BaseException) -> Stopped | Interrupted:
        """The error to raise for `error`, with the results so far."""
        cause = str(error) if isinstance(error, KaartspelError | OSError) else described(error)
        if self.keep_going and isinstance(error, AgentFailure):
            cause = self._too_few()
        stop = Stopped(cause) if isinstance(error, CRASHES) else Interrupted("interrupted")
        stop.results = self.results(str(stop))
        return stop

    def _start(self, entrants: list[Entrant]) -> None:
        for_points = game_spec(self.game).played_for == "points"
        self.entrants, self.tally = entrants, Tally(len(entrants), for_points)
        self.groups = schedule.groups(len(entrants), self.rules.players)
        self.lineups = schedule.lineups(tuple(range(len(self.groups[0]))), self.rules.players)
        self.most_deals = MAX_CELLS // len(entrants) ** 2

    def _too_few(self) -> str:
        causes = (f"{name} {cause}" for name, cause in self.withdrawn.items())
        return "\n".join(["fewer than two agents are left", *causes])

    def _deals_wanted(self, precision: float | None) -> int:
        """The number of deals in all that should reach `precision`, or 0 if it is reached."""
        rates = map(self.tally.win_rate, range(len(self.entrants)))
        widest = max(max(rate.high - rate.value, rate.value - rate.low) for rate in rates)
        if precision is None or widest <= precision:
            return 0
        deals = len(self.tally.wins)
        if deals == self.most_deals:
            raise KaartspelError(f"the limit of {deals:,} deals came before the precision")
        return min(math.ceil(deals * min(1.03 * (widest / precision) ** 2, 10)), self.most_deals)

    def _keep(self, played: Played) -> None:
        self.tally.add(played.group, played.first, played.totals, played.decisions)
        if self.file is not None:
            self.file.write("".join(played.lines))

    def _blocks(self, start: int, stop: int) -> Iterator[Block]:
        record = self.file is not None
        for first, deals in stretches(start, stop, self.lineups.size):
            for group in self.groups:
                entrants = [self.entrants[index] for index in group]
                table = group, entrants, self.lineups
                yield Block(self.game, self.rules, self.seed, *table, first, deals, record)
