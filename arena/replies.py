"""Measuring how often a local best response beats an agent."""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from kaartspel.agents.portable import PortableAgent
from kaartspel.agents.search.lookahead import Lookahead
from kaartspel.arena.blocks import Block, play_block
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.executors import open_workers
from kaartspel.arena.intervals import Estimate, ratio, share
from kaartspel.envs.spec import Settings


class Reply(NamedTuple):
    win_rate: Estimate
    margin: Estimate  # In points or lives a round.
    matches: int


def look_ahead(
    rival: Entrant,
    rules: Settings,
    seed: int,
    matches: int,
    seconds: float = math.inf,
    workers: int = 1,
    on_progress: Callable[[float, int], None] = lambda done, matches: None,
) -> Reply:
    """`Lookahead` takes each seat of a deal in turn, until `matches` or `seconds` run out."""
    game, lineup = rival.agent.game, np.minimum(np.arange(rules.players), 1)[None]
    entrants = [Entrant("the lookahead", PortableAgent.pack(Lookahead(rival.agent), game)), rival]
    deals = math.ceil(matches / rules.players)
    blocks = (Block(game, rules, seed, (0, 1), entrants, lineup, it, 1) for it in range(deals))
    totals, start = [], time.monotonic()
    with open_workers(workers) as pool:
        for played, block in enumerate(pool.map(play_block, blocks), 1):
            totals.append([part[0, 0] for part in block.totals])
            done = max(played / deals, (time.monotonic() - start) / seconds)
            on_progress(min(done, 1), played * rules.players)
            if done >= 1:
                break
    wins, stakes, margins, rounds = np.array(totals).T
    return Reply(share(wins, stakes), ratio(margins, rounds), int(stakes.sum()))
