"""How far the estimate of who wins a match lies from matches that are played out."""

from typing import Any

import numpy as np

from kaartspel.agents import load_agent
from kaartspel.agents.games import knowledge_of
from kaartspel.envs import Batch
from kaartspel.envs.seats.players import Player

FIRST_SEED = 1_000_000
# Each case has the scores by seat, the rules, and the number of matches.
LIVES = [
    *(([*lives], {}, 6000) for lives in [(1, 1), (2, 1), (3, 3), (1, 1, 1), (1, 2, 1), (1,) * 8]),
    *(([*lives], {}, 2000) for lives in [(17, 10), (20, 20), (20, 14, 17), (9, 13, 11, 17, 6)]),
    ([20, 20, 15, 12, 18, 5, 16, 10], {}, 4000),
    *(([3] * players, {"scoring": "highest"}, 6000) for players in (2, 4, 8)),
]
FEW_LIVES = [([1, 1], {}, 10_000), ([6, 4], {}, 1200), ([2, 1, 1], {}, 2000)]
HOUSE_RULES = [
    {"wrong_pass": True},
    {"after_31": "last_turn", "open_pot": True},
    {"after_31": "all_lose"},
    {"last_chance": True},
    {"wrong_pass": True, "after_31": "all_lose", "last_chance": True},
]
for _rules in HOUSE_RULES:
    _tables = (3, 3), (12, 9), (1, 2, 1), (3, 1, 2, 2), (8, 6, 7, 9, 5), (2, 3) * 4
    LIVES += [([2, 1], _rules, 40_000), *(([*lives], _rules, 4000) for lives in _tables)]
    FEW_LIVES += [([1, 1], _rules, 10_000), ([2, 1], _rules, 10_000), ([2, 1, 2], _rules, 2000)]
TOTALS = [
    ([60, -40], {"target": 100}, 2000),
    ([600, 400], {}, 1500),
    ([300, 100], {"packs": 1, "target": 700}, 1200),
    ([9400, 9100], {"target": 10_000}, 1200),
    ([2500, 2150, 2300], {"target": 3000}, 1200),
    ([5000, 4800, 4800, 4750], {"target": 10_000, "max_rounds": 3}, 1500),
    ([250, 50, 100, 0, 120, -30], {"target": 500}, 1200),
]


def error(game: str, agent: str, scores: list[int], rules: dict[str, Any], matches: int) -> float:
    """The largest difference for any seat, in percentage points, when `agent` plays all seats."""
    batch = Batch(game, FIRST_SEED + np.arange(matches), players=len(scores), **rules)
    batch.states["totals" if game == "duizenden" else "lives"][:, : len(scores)] = scores
    estimate, player = np.empty((1, len(scores))), Player(load_agent(agent, game))
    known = knowledge_of(game)
    (known.search.win_chances or known.oracle.win_chances)(batch.states, np.arange(1), estimate)
    while len(rows := np.flatnonzero(~batch.is_over)):
        batch.step(player.act(batch, rows), rows, skip_forced=True)
    return 100 * np.abs(estimate - batch.payoffs.mean(axis=0)).max()


if __name__ == "__main__":
    for game, agent, cases in [
        ("eenendertigen", "expert", LIVES),
        ("eenendertigen", "champion", FEW_LIVES),
        ("duizenden", "champion", TOTALS),
    ]:
        print(f"\n{game}, {agent} in all seats")
        for case in cases:
            print(f"  {error(game, agent, *case):4.1f} points off: {case}", flush=True)
