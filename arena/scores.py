"""An agent's score: one fixed protocol, so that figures from different people can be compared."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kaartspel.agents.loading import as_name, game_of, lasting_name, plain_name, shipped_agents
from kaartspel.agents.portable import PortableAgent, Source
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.executors import open_workers
from kaartspel.arena.intervals import Estimate
from kaartspel.arena.replies import measure
from kaartspel.arena.results import plain
from kaartspel.common.commands import our_command
from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.engine.registry import game_spec

FORMAT = 1
# Whoever changes one of the constants below must give the protocol a new number.
PROTOCOL = 1
YARDSTICKS = ("greedy", "expert", "champion-2")
HEADS_UP, FOUR = 2, 4
# The matches against each yardstick, by table size. Other games get as many as Duizenden.
MATCHES = {
    "duizenden": {HEADS_UP: 8000, FOUR: 4000},
    "eenendertigen": {HEADS_UP: 24_000, FOUR: 16_000},
}
SEED = 2**64 + PROTOCOL  # Too large for any run or tournament to be given.


@dataclass(frozen=True)
class Mark:
    """The win rate against one yardstick, with its 95% interval from `low` to `high`."""

    value: float
    low: float
    high: float
    margin: Estimate  #: In points or lives a round.
    matches: int


@dataclass(frozen=True)
class Score:
    """An agent's marks by yardstick: `against` one, and at a table with three of that yardstick."""

    agent: str
    weights: str  #: A SHA-256 of a checkpoint's weights, or "" for any other agent.
    game: str
    sampled: bool
    fraction: float  #: The share of the protocol's matches that was played.
    against: dict[str, Mark]
    table_of_four: dict[str, Mark]

    def as_dict(self) -> dict[str, Any]:
        """What `score --json` writes."""
        version = game_spec(self.game).version
        return {"format": FORMAT, "protocol": PROTOCOL, "environment": version} | plain(self)


def score(
    agent: Source,
    game: str | None = None,
    *,
    sample: bool | None = None,
    fraction: float = 1.0,
    workers: int = 1,
    on_progress: Callable[[float], None] = lambda done: None,
) -> Score:
    """Play an agent against the frozen yardsticks, heads-up and at a table of four.

    Args:
        agent: A name, a path or an object.
        game: Needed if the agent does not say which game it plays.
        sample: Whether a trained agent draws its moves. By default its checkpoint says.
        fraction: Play only this share of the deals, for a slow agent.
        workers: How many local processes play. This changes only the time.
        on_progress: Is called with the share that is done.

    Raises:
        KaartspelError: If the agent fails, or if the game lacks a yardstick or a table size.
    """
    if not 0 < fraction <= 1:
        raise KaartspelError(f"fraction is above 0 and at most 1, not {fraction}")
    spec = game_spec(game or game_of(agent))
    if lacking := [it for it in YARDSTICKS if plain_name(it) not in shipped_agents(spec.name)]:
        who = as_name(agent) if isinstance(agent, str | Path) else "AGENT"
        raise KaartspelError(
            f"a score is measured against fixed yardsticks, and {spec.name} has no "
            f"{' or '.join(lacking)}.\nCompare agents with: "
            f"{our_command('tournament', spec.name, who, shipped_agents(spec.name)[-1])}\n"
            f"See how beatable one is with: {our_command('exploit', who, '--game', spec.name)}"
        )
    name = lasting_name(as_name(agent)) if isinstance(agent, str | Path) else type(agent).__name__
    own = Entrant(name, PortableAgent.pack(agent, spec.name, sample))
    yardsticks = [Entrant(it, PortableAgent.pack(it, spec.name)) for it in YARDSTICKS]
    sizes = MATCHES.get(spec.name, MATCHES["duizenden"])
    tables = [validated(spec.settings, {"players": it}, "rule") for it in sizes]
    parts = list(itertools.product(tables, yardsticks))
    marks: dict[tuple[int, str], Mark] = {}

    def show(done: float, matches: int) -> None:
        on_progress((len(marks) + done) / len(parts))

    with open_workers(workers, games=[spec.name]) as pool:
        for rules, yardstick in parts:
            matches = math.ceil(fraction * sizes[rules.players])
            found = measure(own, yardstick, rules, SEED, matches, on_progress=show, pool=pool)
            assert found is not None  # There was no deadline.
            marks[rules.players, yardstick.name] = Mark(
                *found.win_rate, found.margin, found.matches
            )
    heads_up, four = ({it: marks[size, it] for it in YARDSTICKS} for size in (HEADS_UP, FOUR))
    return Score(name, own.agent.fingerprint, spec.name, own.agent.sample, fraction, heads_up, four)
