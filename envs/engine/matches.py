"""Many games of one kind, stepped in place by the compiled kernels."""

import copy
import functools
import itertools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs import loops
from kaartspel.envs.engine.game import Game
from kaartspel.envs.engine.history import NOT_KEPT, checked_length, padded, seen_by
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.engine.worlds import copied
from kaartspel.envs.jit import Struct, entry, kernel
from kaartspel.envs.seeds import SEEDS
from kaartspel.envs.spec import GameSpec, Settings

MAX_GAMES = 1_000_000
MAX_THREADS = 256
MIN_ROWS_PER_THREAD = 256  # Below this, waking a thread costs more than it saves.
_NOBODY = np.array([loops.NOBODY])


class LegalActions(NamedTuple):
    """Observations with their legal actions, which all lie in one array."""

    observations: np.ndarray  #: A row of int8 for each game.
    actions: np.ndarray  #: The legal actions of all games, lowest first for each.
    starts: np.ndarray  #: The actions of row `i` are `actions[starts[i] : starts[i + 1]]`.


class OpenDecisions(NamedTuple):
    """Each game's only move or else -1, and then the `LegalActions` of those with a choice."""

    forced: np.ndarray
    observations: np.ndarray
    actions: np.ndarray
    starts: np.ndarray


class Matches:
    """The engine of a `Batch`. It knows nothing of agents.

    It checks actions, as those come from outside. It trusts rows and seats, which `Batch` checks.
    """

    def __init__(self, game: str, seeds: ArrayLike, threads: int = 1, **settings: Any) -> None:
        self._game = game_spec(game).name
        self.settings = validated(self.spec.settings, settings)
        size = np.asarray(seeds).size
        if not 1 <= size <= MAX_GAMES:
            raise KaartspelError(f"a batch holds 1 to {MAX_GAMES:,} games, not {size:,}")
        if not 1 <= threads <= MAX_THREADS:
            raise KaartspelError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")
        self.threads = threads
        self._games: dict[int, Game] | None = None
        # What `keep_history` keeps: a history by game, in which seats have their own numbers.
        self.kept_moves: np.ndarray | None = None
        # In worlds that have not been played on yet, the moves of the round that they share.
        self._moves_so_far: np.ndarray | None = None
        self._all, self._blank = np.arange(size), self.spec.blank(self.settings)
        self.states = np.zeros(size, self.spec.state)
        self.weights = np.full(size, 1 / size)
        self.reset(integers("seeds", seeds, size))

    def take(self, rows: ArrayLike) -> Self:
        """A new batch with a copy of the game in each of `rows`, which may repeat."""
        rows = self._rows(rows)
        twin = self.holding(copied(self.states, rows))
        twin.kept_moves = None if self.kept_moves is None else self.kept_moves[rows]
        twin._moves_so_far = self._moves_so_far
        return twin

    def holding(self, states: np.ndarray) -> Self:
        """A batch with these settings that holds `states`. Nothing checks that they are sound."""
        twin = copy.copy(self)
        twin.states, twin._all, twin._games = states, np.arange(len(states)), None
        twin.kept_moves = twin._moves_so_far = None
        twin.weights = np.full(len(states), 1 / max(len(states), 1))
        return twin

    def __len__(self) -> int:
        return len(self.states)

    @property
    def spec(self) -> GameSpec:
        """The game. It is looked up each time, so that a pickle holds no compiled code."""
        return GAMES[self._game]

    @property
    def raw(self) -> np.ndarray:
        """The states as rows of bytes, which numpy copies many times faster than records."""
        return np.ndarray((len(self.states), self.states.itemsize), np.uint8, self.states)

    @property
    def keeps_nothing(self) -> bool:
        """Whether the states are all there is to update, with no history or `Game` beside them."""
        return self.kept_moves is None and self._games is None

    @property
    def to_move(self) -> np.ndarray:
        """The seat to move in each game, or -1 where it is over."""
        return self.states["to_move"]

    @property
    def is_over(self) -> np.ndarray:
        """By game: whether the match has ended."""
        return self.states["is_over"]

    @property
    def rounds_played(self) -> np.ndarray:
        """By game: how many rounds have ended."""
        return self.states["rounds_played"]

    @property
    def is_out(self) -> np.ndarray:
        """By game and seat: whether the player has dropped out."""
        return self.states["is_out"][:, : self.settings.players].view(np.bool_)

    @property
    def payoffs(self) -> np.ndarray:
        """By game and seat: the share of the win, zero until the game is over."""
        return self.states["payoffs"][:, : self.settings.players]

    @property
    def scores(self) -> np.ndarray:
        """By game and seat: `Game.scores`, in a new array."""
        return self.spec.scores(self.states)[:, : self.settings.players].astype(np.float32)

    @property
    def round_points(self) -> np.ndarray:
        """By game and seat: what the last finished round gave, in points or lives."""
        return self.states["round_points"][:, : self.settings.players]

    def round_margins(self, rows: np.ndarray) -> np.ndarray:
        """By game in `rows` and by seat: the last round's points less the others' average.

        The unit is the game's `round_scale`: 200 points, or one life.
        """
        margins = np.zeros((len(rows), self.settings.players))
        _write_margins(self.states, self._rows(rows), float(self.spec.round_scale), margins)
        return margins

    def reset(
        self,
        seeds: ArrayLike,
        rows: ArrayLike | None = None,
        rules: Sequence[Settings] | None = None,
    ) -> None:
        """Start new matches.

        Args:
            seeds: One for each game that starts.
            rows: The games to start anew.
            rules: Settings for each of them, in place of the batch's. None may seat more players.
        """
        rows = self._rows(rows, distinct=True)
        seeds = self._numbers("seeds", seeds, len(rows), SEEDS)
        if not len(rows):
            return
        self.raw[rows] = self._blank if rules is None else self._blanks(rules, len(rows))
        self._run(self.spec.loops.start, (rows, seeds))
        self._moves_so_far = None
        if self.kept_moves is not None:
            self.kept_moves[rows] = loops.NO_MOVE
        if self._games is not None:
            self._start_games(rows, rules)

    def keep_games(self, rows: ArrayLike | None = None) -> None:
        """Also play each match that starts from now on as a `Game`, which is slow.

        The same goes for the matches in `rows`, which must have had no move yet.
        """
        self._games = self._games or {}
        self._start_games(self._rows(rows), None)

    def follow(self, row: int, game: Game) -> None:
        """Put `game`, which has had no move, in `row`. It is played along, with its own decks."""
        self._games = self._games or {}
        self._games[row], self.states[row] = game, game._state

    def game(self, row: int) -> Game:
        """The match in `row` with its moves, hidden cards and all. Do not play on it."""
        if self._games is None or row not in self._games:
            raise KaartspelError("call keep_games() before the matches start")
        return self._games[row]

    def keep_history(self, length: int) -> None:
        """From now on keep at least the last `length` moves of each round, for `history`.

        Call it before the moves are made, or on worlds before they are played on.
        """
        old, width = self.kept_moves, loops.FIRST_CARD + self.spec.loops.slots
        if checked_length(length) <= (0 if old is None else old.shape[1]):
            return
        self.kept_moves = kept = np.full((len(self), length, width), NOT_KEPT, np.int16)
        if self._moves_so_far is not None:
            kept[:] = padded(self._moves_so_far, length)
        elif old is None:
            kept[self._is_just_dealt()] = loops.NO_MOVE
        else:
            kept[old[:, -1, loops.KIND] == loops.NO_MOVE] = loops.NO_MOVE
            kept[:, : old.shape[1]] = old

    def history(
        self,
        rows: ArrayLike | None = None,
        seats: ArrayLike | None = None,
        length: int | None = None,
    ) -> np.ndarray:
        """The round's last moves in `rows`, as `seats` see them; by default the players to move.

        Returns:
            An int16 array by row and move, newest first, with `length` moves or all that are kept.
            A move is its seat counted from the observer, its kind among `spec.loops.kinds`, and its
            cards, with -1 for none.

        Raises:
            KaartspelError: If `keep_history` did not keep them.
        """
        kept, rows = self.kept_moves, self._rows(rows)
        if kept is None or (length is not None and checked_length(length) > kept.shape[1]):
            raise KaartspelError(f"call keep_history({length or 'length'}) before the moves")
        if seats is None:
            seats = np.maximum(self.to_move[rows], 0)
        else:
            seats = self._numbers("seats", seats, len(rows), self.settings.players)
        return seen_by(kept[rows, :length], seats, self.states["players"][rows])

    def step(
        self, actions: ArrayLike, rows: ArrayLike | None = None, skip_forced: bool = False
    ) -> np.ndarray:
        """Play one move in each game. When a round ends, the next one is dealt at once.

        Args:
            actions: An action number for each game.
            rows: The games to play in.
            skip_forced: Each game then plays on for as long as there is only one legal move.

        Returns:
            Whether each action was legal. One that was not changes nothing.
        """
        return np.logical_not(self.play(actions, rows, skip_forced))

    def play(
        self, actions: ArrayLike, rows: ArrayLike | None = None, skip_forced: bool = False
    ) -> np.ndarray:
        """As `step`, but it gives each action's refusal, which is 0 for a legal one."""
        rows = self._rows(rows, distinct=True)
        actions, refusals = integers("actions", actions, len(rows)), np.empty(len(rows), np.int64)
        reach = loops.SKIP_FORCED if skip_forced else loops.DEAL_ON
        kept = () if self.kept_moves is None else (self.kept_moves,)
        self._run(self.spec.loops.step, (rows, actions, refusals), (reach, *kept))
        self._moves_so_far = None
        if self._games is not None:
            self._play_games(rows, actions, refusals, skip_forced)
        return refusals

    def observe(
        self,
        rows: ArrayLike | None = None,
        seats: ArrayLike | None = None,
        out: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> tuple[np.ndarray, np.ndarray]:
        """What the players know, and what they may do.

        Args:
            rows: The games to look at.
            seats: A seat for each game; by default the one to move. Any other has an empty mask.
            out: The result of an earlier call, to be written over.

        Returns:
            The observations as int8 and the masks as bool, each with a row for every game.
        """
        rows, spec = self._rows(rows), self.spec
        if seats is None:
            seats = _NOBODY.repeat(len(rows))
        else:
            seats = self._numbers("seats", seats, len(rows), self.settings.players)
        wide, long = (len(rows), spec.layout.size), (len(rows), spec.actions)
        if out is None:
            out = np.empty(wide, np.int8), np.empty(long, np.bool_)
        elif [(a.shape, a.dtype) for a in out if a.flags.c_contiguous] != [
            (wide, "i1"),
            (long, "?"),
        ]:
            raise KaartspelError("out must be the result of an earlier call for as many games")
        self._run(spec.loops.observe, (rows, seats, *out))
        return out

    def observe_lists(self, rows: ArrayLike | None = None) -> LegalActions:
        """As `observe` for the players to move in `rows`, but with lists in place of masks.

        That is faster where few of the actions are legal. It runs on one thread, and raises
        `KaartspelError` if one of the games is over.
        """
        return LegalActions(*self.choices(rows, skip_forced=False)[1:])

    def choices(self, rows: ArrayLike | None = None, skip_forced: bool = True) -> OpenDecisions:
        """As `observe_lists`, but a game with only one legal move is left out of the lists."""
        rows, spec = self._rows(rows), self.spec
        observations = np.empty((len(rows), spec.layout.size), np.int8)
        starts, forced = np.zeros(len(rows) + 1, np.int64), np.empty(len(rows), np.int64)
        actions = np.empty(16 * len(rows) + spec.actions, np.int64)
        arrays = rows, observations, actions, starts, forced
        done, found = spec.loops.choices(self.states, *arrays, skip_forced)
        while done < len(rows):
            if self.is_over[rows[done]]:
                raise KaartspelError("a game that is over has no moves to choose from")
            actions = np.concatenate([actions, np.empty_like(actions)])
            arrays = rows[done:], observations[found:], actions, starts[found:], forced[done:]
            more = spec.loops.choices(self.states, *arrays, skip_forced)
            done, found = done + more[0], found + more[1]
        if found < len(rows):
            observations, starts = observations[:found], starts[: found + 1]
        return OpenDecisions(forced, observations, actions[: starts[found]], starts)

    def random_actions(self, rows: ArrayLike, uniforms: np.ndarray) -> np.ndarray:
        """In each game, the legal action that a number from 0 up to 1 picks; -1 if it is over."""
        rows = self._rows(rows)
        actions, uniforms = np.empty(len(rows), np.int64), np.asarray(uniforms).reshape(len(rows))
        self.spec.loops.pick(self.states, rows, uniforms, actions)
        return actions

    def _rows(self, rows: ArrayLike | None, distinct: bool = False) -> np.ndarray:
        return self._all if rows is None else np.asarray(rows)

    def _numbers(self, name: str, values: ArrayLike, size: int, below: int) -> np.ndarray:
        return np.asarray(values)

    def _is_just_dealt(self) -> np.ndarray:
        """By game: whether its round has had no move, so that dealing it again changes nothing."""
        again = self.holding(copied(self.states))
        self.spec.loops.deal(again.states, False)
        return (again.raw == self.raw).all(axis=1)

    def _blanks(self, rules: Sequence[Settings], count: int) -> np.ndarray:
        spec, most = self.spec, self.settings.players
        if len(rules) != count or any(type(it) is not spec.settings for it in rules):
            raise KaartspelError(f"rules must be {count} of {spec.settings.__name__}")
        if any(it.players > most for it in rules):
            raise KaartspelError(f"this batch's tables seat at most {most}")
        return np.stack([spec.blank(it) for it in rules])

    def _start_games(self, rows: np.ndarray, rules: Sequence[Settings] | None) -> None:
        assert self._games is not None
        for row, settings in zip(rows.tolist(), rules or [self.settings] * len(rows), strict=True):
            seed = int(self.states["seed"][row])
            self._games[row] = Game(self._game, seed, **settings.model_dump())

    def _play_games(
        self, rows: np.ndarray, actions: np.ndarray, refusals: np.ndarray, skip_forced: bool
    ) -> None:
        for row, action, refusal in zip(
            *(it.tolist() for it in (rows, actions, refusals)), strict=True
        ):
            if refusal or (game := (self._games or {}).get(row)) is None:
                continue
            game._play(action)
            while skip_forced and len(moves := game.legal_moves()) == 1:
                game.play(moves[0])
            if game.decks:  # The kernels deal by the seed alone.
                self.states[row] = game._state

    def _run(self, loop: Callable[..., None], arrays: tuple[Any, ...], rest: tuple = ()) -> None:
        """Run `loop`, giving each thread its own stretch of `arrays`."""
        if self.threads == 1 or (size := len(arrays[0])) < 2 * MIN_ROWS_PER_THREAD:
            loop(self.states, *arrays, *rest)
            return
        parts = min(self.threads, size // MIN_ROWS_PER_THREAD)
        bounds = itertools.pairwise(size * part // parts for part in range(parts + 1))
        mine, *others = ([array[low:high] for array in arrays] for low, high in bounds)
        jobs = [_pool(os.getpid()).submit(loop, self.states, *part, *rest) for part in others]
        loop(self.states, *mine, *rest)
        for job in jobs:
            job.result()


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool per process, because threads do not survive a fork."""
    return ThreadPoolExecutor(MAX_THREADS)


def integers(name: str, values: ArrayLike, size: int) -> np.ndarray:
    """`values` as `size` int64s. Raises `KaartspelError` if they are anything else."""
    array = np.asarray(values)
    if array.shape != (size,) or (size and array.dtype.kind not in "iu"):
        raise KaartspelError(
            f"{name} must be {size} whole numbers, not {array.dtype} of shape {array.shape}"
        )
    return np.ascontiguousarray(array, np.int64)


@kernel
def margin(s: Struct, seat: int) -> float:
    """What the last round gave `seat`, less the average of the others who took part in it."""
    total, rivals = np.float32(0), -1
    for other in range(s.players):
        total, rivals = total + s.round_points[other], rivals + _took_part(s, other)
    own = s.round_points[seat]
    return (own - (total - own) / rivals) * _took_part(s, seat)


@kernel
def _took_part(s: Struct, seat: int) -> bool:
    """Whoever is out lost something in their last round, and nothing in later ones."""
    return s.is_out[seat] == 0 or s.round_points[seat] != 0


@entry
def _write_margins(states: np.ndarray, rows: np.ndarray, scale: float, margins: np.ndarray) -> None:
    for i, row in enumerate(rows):
        for seat in range(states[row].players):
            margins[i, seat] = margin(states[row], seat) / scale
