"""A mix of rules: a list of values for each setting, from which every match draws its own."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.spec import Settings

Picks = tuple[int, ...]  # For each setting, a place in its list.


class RuleMix:
    """Combinations that cannot be played are left out, but each listed value must be in one."""

    def __init__(self, game: str, rules: Mapping[str, Any]) -> None:
        self._kind = game_spec(game).settings
        self._lists = {
            key: list(it) if isinstance(it, list | tuple) else [it] for key, it in rules.items()
        }
        self._sizes = [len(values) for values in self._lists.values()]
        if not all(self._sizes):
            raise KaartspelError("rules: an empty list leaves no combinations")
        self._settings = functools.lru_cache(4096)(self._validated)
        first = self._playable_near((0,) * len(self._sizes))
        each = [self._playable_near(picks, kept) for kept, picks in self._neighbours(first)]
        self.first = self._settings(first)
        self.largest = max(map(self._settings, [first, *each]), key=lambda it: it.players)
        self.is_mixed = bool(each)

    def draw(self, count: int, generator: np.random.Generator) -> list[Settings] | None:
        """For `Batch.reset`, of a batch that was made with the `largest` settings."""
        drawn: list[Settings] = []
        while self.is_mixed and len(drawn) < count:
            tries = generator.integers(self._sizes, size=(count - len(drawn), len(self._sizes)))
            drawn += map(self._settings, filter(self._is_playable, map(tuple, tries.tolist())))
        return drawn or None

    def _validated(self, picks: Picks) -> Settings:
        pairs = zip(self._lists.items(), picks, strict=True)
        return validated(self._kind, {key: values[i] for (key, values), i in pairs}, "rule")

    def _neighbours(self, picks: Picks) -> Iterator[tuple[int, Picks]]:
        """What differs from `picks` in one setting, and in which; the last setting first."""
        for setting in reversed(range(len(picks))):
            for i in range(self._sizes[setting]):
                if i != picks[setting]:
                    yield setting, (*picks[:setting], i, *picks[setting + 1 :])

    def _playable_near(self, picks: Picks, kept: int | None = None) -> Picks:
        """`picks`, if need be with one setting changed that is not `kept`."""
        try:
            self._settings(picks)
        except KaartspelError:
            for setting, other in self._neighbours(picks):
                if setting != kept and self._is_playable(other):
                    return other
            raise
        return picks

    def _is_playable(self, picks: Picks) -> bool:
        try:
            self._settings(picks)
        except KaartspelError:
            return False
        return True
