"""Measuring a reply to an agent within a budget of time. A reply is an agent made to beat it."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple, cast

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena.blocks import MATCHES_A_BLOCK, Block, Played, play_block
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.executors import HERE, Workers, open_workers
from kaartspel.arena.intervals import Estimate, ratio, share
from kaartspel.arena.lookahead import Lookahead
from kaartspel.arena.matches import OutOfTime
from kaartspel.envs.seats.players import has_own_choose
from kaartspel.envs.spec import Settings

GRACE_SECONDS = 10  # How long after their time the deals that have begun may go on.
OnProgress = Callable[[float, int], None]  # The share that is done, and the matches played.


class Reply(NamedTuple):
    """What a reply won."""

    win_rate: Estimate
    margin: Estimate  #: In points or lives a round.
    matches: int


def measure(
    reply: Entrant,
    rival: Entrant,
    rules: Settings,
    seed: int,
    matches: int,
    seconds: float = math.inf,
    on_progress: OnProgress = lambda done, matches: None,
    pool: Workers = HERE,
    largest_block: int = MATCHES_A_BLOCK,
    play: Callable[[Block], Played] = play_block,
) -> Reply | None:
    """Play `reply` against `rival` in all other seats, until `matches` or `seconds` run out.

    The reply takes each seat of a deal in turn. Gives None if no deal was finished in time.
    """
    deals, start = math.ceil(matches / rules.players), time.time()
    table = (0, 1), [reply, rival], np.minimum(np.arange(rules.players), 1)[None]
    deadline = start + seconds + GRACE_SECONDS
    blocks = (
        Block(rival.agent.game, rules, seed, *table, first, size, deadline=deadline)
        for first, size in _stretches(deals, max(largest_block // rules.players, 1), seconds)
    )
    by_deal: list[np.ndarray] = []
    with contextlib.suppress(OutOfTime):
        for block in pool.map(play, blocks):
            by_deal.extend(np.array(block.totals)[:, :, 0].T)
            done = max(len(by_deal) / deals, (time.time() - start) / seconds)
            on_progress(min(done, 1), len(by_deal) * rules.players)
            if done >= 1:
                break
    if not by_deal:
        return None
    wins, stakes, margins, rounds = np.array(by_deal).T
    return Reply(share(wins, stakes), ratio(margins, rounds), int(stakes.sum()))


def look_ahead(
    rival: Entrant,
    rules: Settings,
    seed: int,
    matches: int,
    seconds: float = math.inf,
    workers: int = 1,
    on_progress: OnProgress = lambda done, matches: None,
) -> Reply | None:
    """`measure` the reply that searches, `Lookahead`. It is slow, so each deal is a block.

    Where it can weigh every hand against the rival itself, its margin is the sum of its advantages.
    """
    game = rival.agent.game
    is_exact = knowledge_of(game).search.is_exhaustive and not has_own_choose(rival.agent.load(0))
    play = _summing_advantages if is_exact and rules.players == 2 else play_block
    searcher = PortableAgent.pack(Lookahead(rival.agent), game)
    reply = Entrant("the lookahead", searcher)
    with open_workers(workers, games=[game]) as pool:
        return measure(reply, rival, rules, seed, matches, seconds, on_progress, pool, 1, play)


def _summing_advantages(block: Block) -> Played:
    """Play one deal, and give the `Lookahead` what it gained in place of its margin."""
    searcher = cast(Lookahead, block.entrants[0].agent.source)
    searcher.gained = 0.0
    played = play_block(block)
    played.totals.margins[0, 0] = searcher.gained
    return played


def _stretches(deals: int, most: int, seconds: float) -> Iterator[tuple[int, int]]:
    """The first deal and the size of each block. If time is limited, they start small."""
    first = 0
    while first < deals:
        size = min(most, deals - first, first // 2 + 1 if seconds < math.inf else most)
        yield first, size
        first += size
