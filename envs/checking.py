"""Checking a game for all that our code assumes of it, by playing matches.

This module checks the kernels, on many positions at once. `seats/leaks.py` checks what seats are
told, on fewer matches.
"""

import contextlib
import math
import time
from collections.abc import Iterator
from typing import Any, get_args

import numpy as np

from kaartspel.common.errors import KaartspelError, quoted, validated
from kaartspel.envs.engine.faults import broken
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.matches import MAX_GAMES, Matches
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.loops import ALLOWED, NOBODY, STOP_AT_SHOW
from kaartspel.envs.seats.leaks import check_seats, shown_by
from kaartspel.envs.seeds import checked_seed
from kaartspel.envs.spec import GameSpec, Settings

MOST_BYTES = 4_000_000  # States are gathered up to this size, and then checked together.
MOST_TRIES = 100_000  # The most actions that `refusal` is asked about in those positions.
_PASSED: list[tuple[GameSpec, Settings]] = []  # What `check_briefly` need not check again.


def check_game(name: str, matches: int = 2000, seed: int = 0, **settings: Any) -> None:
    """Play random matches of a game, and test all that kaartspel assumes of it.

    Args:
        name: The game's name.
        matches: How many to play in all.
        seed: Decides the deals and the moves.
        **settings: The settings to check. Without any, it checks the default ones, each other
            table size, and each house rule that is a switch or a choice.

    Raises:
        KaartspelError: For the first promise that the game breaks.
    """
    if not isinstance(matches, int) or not 1 <= matches <= MAX_GAMES:
        raise KaartspelError(f"matches must be from 1 to {MAX_GAMES:,}, not {quoted(matches)}")
    spec, generator = game_spec(name), np.random.default_rng(checked_seed(seed))
    tables = [validated(spec.settings, settings), *([] if settings else _other_tables(spec))]
    for table in tables:
        _check(spec, table, math.ceil(matches / len(tables)), generator)


def check_briefly(spec: GameSpec, settings: Settings) -> None:
    """Check a user's game for about a second, unless this process has done so before."""
    if not spec.is_shipped and not any(it is spec and old == settings for it, old in _PASSED):
        _check(spec, settings, 680, np.random.default_rng(0), seconds=0.25)
        _PASSED.append((spec, settings))


def _other_tables(spec: GameSpec) -> Iterator[Settings]:
    """The settings that differ from the default ones in the table size, a switch or a choice."""
    for key, field in spec.settings.model_fields.items():
        values = (False, True) if field.annotation is bool else get_args(field.annotation)
        for value in range(1, spec.max_players + 1) if key == "players" else values:
            with contextlib.suppress(KaartspelError):
                if value != field.default:
                    yield validated(spec.settings, {key: value})


def _check(
    spec: GameSpec,
    settings: Settings,
    matches: int,
    generator: np.random.Generator,
    seconds: float = math.inf,
) -> None:
    """Blocks start small, so that an endless match is soon found. None starts after `seconds`."""
    kernels = spec.loops.kernels
    if (spec.actions, spec.layout.dtype) != (kernels.ACTIONS, kernels.OBSERVATION):
        raise broken(spec, "its spec and its kernels must have the same actions and observation")
    size, deadline = 8, math.inf
    while matches > 0 and time.thread_time() < deadline:
        seeds = generator.integers(10**6, size=min(size, matches))
        _Block(spec, settings, seeds, generator).play()
        moves = 0
        while moves < len(seeds):  # This part is slow, so it gets a move for each match above.
            moves += check_seats(spec, settings, generator)
        deadline = min(deadline, time.thread_time() + seconds)  # The first block has to compile.
        matches, size = matches - size, min(4 * size, 512)


class _Block:
    """Some matches with random moves, and the checks on their positions."""

    def __init__(
        self, spec: GameSpec, settings: Settings, seeds: np.ndarray, generator: np.random.Generator
    ) -> None:
        self.spec, self.settings, self.seeds, self.generator = spec, settings, seeds, generator
        self.log: list[np.ndarray] = []  # By step: the matches that moved, and their actions.
        # By position being checked: its match, and how many moves that match had had.
        self.matches, self.moves = np.arange(len(seeds)), np.zeros(len(seeds), np.int64)

    def play(self) -> None:
        batch, again = (Matches(self.spec.name, self.seeds, **dict(self.settings)) for _ in "12")
        self._check_same(batch, again)
        self._check_deals(batch, self.matches, rounds_before=0)
        # Random moves escape from a loop that an agent would not, so two matches in eight are
        # stubborn: one always takes the first legal move, and one the last.
        rows, kept, size = self.matches, [], 0
        lowest, highest = rows % 8 == 7, rows % 8 != 6
        while len(rows):
            uniforms = self.generator.random(len(rows)).clip(lowest[rows], highest[rows])
            actions, before = batch.random_actions(rows, uniforms), batch.states.take(rows)
            # A long match has ever fewer of its positions checked, but all that end a round.
            keeps = self.generator.random(len(rows)) * len(self.log) < 100
            keeps |= ~batch.step(actions, rows)
            keeps |= batch.rounds_played[rows] != before["rounds_played"]
            moves = np.array([rows, actions, np.full(len(rows), len(self.log))], np.int32)
            self.log.append(moves[:2])
            kept.append((before.compress(keeps).view(np.uint8), moves[:, keeps]))
            rows, size = rows[~batch.is_over[rows]], size + len(kept[-1][0]) + 1000
            if size > MOST_BYTES or not len(rows):
                states, moves = (np.concatenate(it, axis=-1) for it in zip(*kept, strict=True))
                self.matches, actions, self.moves = moves.astype(np.int64)
                self._check_positions(batch.holding(states.view(self.spec.state)), actions)
                kept, size = [], 0

    def _check_positions(self, before: Matches, actions: np.ndarray) -> None:
        """Check the positions `before`, and where `actions` lead from there."""
        self._check_lists(before, actions)
        self._check_observations(before)
        self.moves = self.moves + 1
        rows = np.arange(len(before))
        shown, after, again = (before.take(rows) for _ in range(3))
        self._refusals(shown, rows, actions)
        after.step(actions)
        again.step(actions)
        self._check_same(after, again)
        self._check_results(shown, after)
        dealt = np.flatnonzero((shown.to_move == NOBODY) & ~shown.is_over)
        self._check_deals(after, dealt, shown.states["round"][dealt])
        self._check_observations(after, np.flatnonzero(after.is_over))

    def _check_lists(self, batch: Matches, played: np.ndarray) -> None:
        _, actions, starts = batch.observe_lists()
        rows, count = np.arange(len(batch)).repeat(np.diff(starts)), self.spec.actions
        is_in_order = np.diff(rows * count + actions, prepend=-1) > 0
        rule = "list_actions must give action numbers, each once and the lowest first"
        self._require(is_in_order & (actions >= 0) & (actions < count), rule, rows, "list_actions")
        rule = "list_actions and refusal must agree, but {} an action that the other does not"
        is_allowed = batch.take(np.arange(len(batch))).step(played)
        self._require(is_allowed, rule.format("list_actions gives"), None, "list_actions")
        # A refused action changes nothing, so one copy of a position can try all of those.
        some = self.generator.permutation(len(batch))[: MOST_TRIES // count + 1]
        places, unlisted = np.divmod(np.flatnonzero(~batch.observe(some)[1]), count)
        is_refused = self._refusals(batch.take(some), places, unlisted) != ALLOWED
        self._require(is_refused, rule.format("refusal allows"), some[places], "list_actions")

    def _check_observations(self, batch: Matches, rows: np.ndarray | None = None) -> None:
        layout, rows = self.spec.layout, np.arange(len(batch)) if rows is None else rows
        seen = batch.observe(rows, self.generator.integers(self.settings.players, size=len(rows)))
        if (is_outside := (seen[0] < layout.low) | (seen[0] > layout.high)).any():
            parts = layout.parts_where(is_outside[is_outside.any(axis=1).argmax()])
            rule = f"an observation must stay within the bounds of its layout, but {parts} does not"
            self._require(~is_outside, rule, rows, "observe")

    def _check_same(self, batch: Matches, again: Matches) -> None:
        rule = "a seed and the moves must decide a match; draw with mix and shuffle from s.seed"
        self._require(batch.raw == again.raw, rule)

    def _check_deals(self, batch: Matches, rows: np.ndarray, rounds_before: Any) -> None:
        dealt, again = batch.take(rows), batch.take(rows)
        is_seated = (dealt.to_move >= 0) & (dealt.to_move < self.settings.players) & ~dealt.is_over
        self._require(is_seated, "after the deal a seat must be to move", rows, "deal")
        is_next = dealt.states["round"] == rounds_before + 1
        self._require(is_next, "next_round must add one to s.round", rows, "next_round")
        self.spec.loops.deal(again.states, False)
        rule = "deal must give the same round again from s.deck; make other changes in next_round"
        self._require(dealt.raw == again.raw, rule, rows, "deal", "next_round")

    def _check_results(self, shown: Matches, after: Matches) -> None:
        """`shown` has the finished rounds still on the table, and `after` the next ones dealt."""
        rows, payoffs = np.flatnonzero(shown.to_move == NOBODY), after.payoffs
        winners = (payoffs != 0).sum(axis=1, keepdims=True)
        is_shared = np.isclose(payoffs * winners, payoffs != 0).all(axis=1)
        rule = "payoffs must be 0 until the match is over, and then equal shares of 1 for winners"
        self._require(is_shared & (winners.any(axis=1) == after.is_over), rule, None, "play")
        is_kept = shown.round_points[rows] == after.round_points[rows]
        self._require(
            is_kept, "round_points must outlast the next deal", rows, "next_round", "deal"
        )
        worst = self.spec.worst_margin * self.settings.stakes()
        behind = -shown.round_margins(rows) * self.spec.round_scale
        rule = f"worst_margin says that no seat falls over {worst:g} behind the others in a round"
        most = f"{rule}, but one falls up to {behind.max(initial=0):g} behind"
        self._require(behind <= worst * 1.0001, most, rows, "play")

    def _refusals(self, batch: Matches, rows: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Play what is legal, without dealing on, and give each action's refusal."""
        refusals = np.empty(len(rows), np.int64)
        self.spec.loops.step(batch.states, rows, actions, refusals, STOP_AT_SHOW)
        return refusals

    def _require(
        self, holds: np.ndarray, rule: str, rows: np.ndarray | None = None, *suspects: str
    ) -> None:
        """Raise for the first position that `holds` fails in. It is of `rows`, or else of all."""
        if holds.all():
            return
        first = np.argwhere(~holds)[0, 0]
        row = first if rows is None else rows[first]
        match = self.matches[row]
        game = Game(self.spec.name, int(self.seeds[match]), **dict(self.settings))
        with contextlib.suppress(Exception):  # A broken game may not get that far.
            for matches, actions in self.log[: self.moves[row]]:
                game.play(game.move(actions[matches == match][0]))
        raise broken(self.spec, rule + shown_by(game), *suspects)
