"""The player's past: their matches, and their record against each agent."""

from collections import defaultdict
from typing import Any

import numpy as np

from kaartspel.arena.intervals import share
from kaartspel.play.store import Saved, Store

LISTED = 50


def history(store: Store) -> dict[str, Any]:
    files = list(store.all())
    matches = [saved for saved in files if isinstance(saved, Saved)]
    finished = [saved for saved in matches if saved.record.winners]
    return {
        "unfinished": [_listing(saved) for saved in matches if not saved.record.winners][:LISTED],
        "finished": [_listing(saved) for saved in finished[:LISTED]],
        "standings": _standings([saved for saved in matches if saved.is_decided]),
        "problems": [str(error) for error in files if not isinstance(error, Saved)],
    }


def _payoff(saved: Saved) -> float:
    winners = saved.record.winners
    return (saved.seat in winners) / max(len(winners), 1)


def _listing(saved: Saved) -> dict[str, Any]:
    scores = saved.record.scores
    return {
        "id": saved.id,
        "started": saved.started,
        "game": saved.record.game,
        "opponents": saved.opponents,
        "scores": scores[saved.seat :] + scores[: saved.seat],
        "won": _payoff(saved) > 0,
    }


def _standings(decided: list[Saved]) -> list[dict[str, Any]]:
    """A match counts once for each different agent in it."""
    payoffs = defaultdict(list)
    for saved in decided:
        for agent in set(saved.opponents):
            table = saved.record.game, agent, len(saved.record.agents)
            payoffs[saved.hinted or saved.replayed, *table].append(_payoff(saved))
    keys = "assisted", "game", "agent", "players"
    return [
        dict(zip(keys, key, strict=True))
        | {"matches": len(wins), "wins": sum(wins), **share(np.array(wins))._asdict()}
        for key, wins in sorted(payoffs.items())
    ]
