"""A person's past: their matches, their record against each agent, and what their moves cost."""

import functools
import json
from collections import defaultdict
from typing import Any

import numpy as np

from kaartspel.arena.intervals import share
from kaartspel.arena.records import Record
from kaartspel.envs import KaartspelError
from kaartspel.play.lobby import Lobby
from kaartspel.play.storage.saved import HOST, Saved, Stage
from kaartspel.play.tables.score_pad import ScorePad

PAGE = 20
Json = dict[str, Any]


class History:
    def __init__(self, lobby: Lobby, guest: int) -> None:
        self._lobby, self._guest = lobby, guest
        self._matches: dict[Stage | None, list[tuple[Saved, int]]] = defaultdict(list)
        for saved in lobby.store.matches():
            if (seat := saved.seat_of(guest)) is not None:
                self._matches[saved.stage(guest)].append((saved, seat))
        # A review changes a match's file, so the order of the files is not that of play.
        self._decided = self._matches["finished"]
        self._decided.sort(key=lambda it: it[0].started, reverse=True)

    def page(self, stage: Stage, start: int) -> Json:
        matches = self._matches[stage]
        listed = [self._listing(*it) for it in matches[start : start + PAGE]]
        return {"matches": listed, "total": len(matches)}

    def summary(self) -> Json:
        costs = [
            {"id": saved.id, "game": saved.record.game, "started": saved.started, "cost": cost}
            for saved, seat in reversed(self._decided)
            if (cost := saved.people[seat].cost) is not None and not saved.counts_apart
        ]
        store, guests = self._lobby.store, self._lobby.guests
        problems = [*store.problems(), *guests.problems()] if self._guest == HOST else []
        problems = [it.encode(errors="replace").decode() for it in problems]
        return {"standings": self._standings(), "costs": costs, "problems": problems}

    def _listing(self, saved: Saved, seat: int) -> Json:
        scores, names = saved.record.scores, self._lobby.names.of(saved, self._guest)
        has_place = len(scores) > 2 and saved.is_decided(seat)
        return {
            "id": saved.id,
            "started": saved.started,
            "game": saved.record.game,
            "others": [names[other] for other in saved.others(seat)],
            "scores": scores[seat:] + scores[:seat],
            "place": _places(saved.record.line())[seat] if has_place else None,
            "house_rules": saved.house_rules,
            "payoff": saved.payoff(seat) if saved.is_decided(seat) else None,
            "is_over": bool(saved.record.winners),
            "why_apart": saved.why_apart,
        }

    def _standings(self) -> list[Json]:
        """A match counts once for each different opponent in it."""
        payoffs = defaultdict(list)
        for saved, seat in self._decided:
            names = self._lobby.names.of(saved, self._guest)
            for kind, name in {(names[it]["kind"], names[it]["name"]) for it in saved.others(seat)}:
                rules = json.dumps(saved.house_rules, sort_keys=True)
                key = saved.counts_apart, saved.record.game, len(names), rules, kind, name
                payoffs[key].append(saved.payoff(seat))
        return [
            {"apart": apart, "game": game, "against": {"kind": kind, "name": name}, "players": size}
            | {"house_rules": json.loads(rules)}
            | {"matches": len(wins), "wins": sum(wins), **share(np.array(wins))._asdict()}
            for (apart, game, size, rules, kind, name), wins in sorted(payoffs.items())
        ]


@functools.lru_cache(maxsize=10 * PAGE)
def _places(line: str) -> list[int | None]:
    """A record does not say who dropped out when, so it is replayed."""
    record = Record.parse(line)
    try:
        pad = ScorePad(game := record.start())
        for move in record.moves:
            pad.note(game, game.play(move))
    except KaartspelError:  # Opening the match says what is wrong with it.
        return [None] * len(record.agents)
    return pad.places(game)
