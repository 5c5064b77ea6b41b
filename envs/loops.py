"""The compiled loops over a batch of states, made once for each game's kernels.

A *kernel* is a function that numba compiles. Throughout the kernels, `s` is the state of one
match, and `o` is one seat's observation.
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np

from kaartspel.common.errors import BrokenGame
from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.jit import Struct, as_int, entry, inlined, is_ours, kernel
from kaartspel.envs.layout import copy_plane
from kaartspel.envs.vectors import prefetch

NOBODY = -1  # `to_move` while hands are shown, and once the game is over.
NO_ACTION = -1
# A *refusal* says why a move is illegal. A game numbers its own from 1, and these are shared.
ALLOWED = 0
NO_SUCH_ACTION = -1  # The number is outside the action space.
GAME_OVER = -2

# How far `step` goes after a move: it leaves a finished round on the table, or deals the next one,
# or also plays on for as long as there is only one legal move.
STOP_AT_SHOW, DEAL_ON, SKIP_FORCED = range(3)

# A move in a history is a row of its seat, its kind, and from `FIRST_CARD` on its cards.
SEAT, KIND, FIRST_CARD = range(3)
NO_MOVE = -1

MOST_MOVES, MOST_ROUNDS = 10_000, 2_000  # A round or a match that is longer counts as endless.
# What the loops stop at, each with the kernel that is likely to be at fault.
NO_LEGAL_MOVE, ENDLESS_ROUND, ENDLESS_MATCH, NO_SUCH_SEAT, UNCOUNTED = range(5)
FAULTS = (
    ("refusal", "the seat to move must have a legal move, but it has none"),
    ("play", f"a round must end, but this one goes on after {MOST_MOVES:,} moves"),
    ("play", f"a match must end, but this one goes on after {MOST_ROUNDS:,} rounds"),
    ("play", "to_move must be a seat at the table, or NOBODY once the round has ended"),
    ("play", "rounds_played must go up by one when a round ends, and at no other time"),
)


class Fault(BrokenGame):
    """What a loop raises: a number among `FAULTS`, and the seed and the round of the match."""

    def __str__(self) -> str:
        fault, seed, number = self.args
        return f"{FAULTS[fault][1]} (in round {number} of the match with seed {seed})"


def shared_fields(seats: int, cards: int) -> list[tuple[Any, ...]]:
    """The fields that every game's state has."""
    return [
        ("seed", np.int64),
        ("players", np.int64),
        ("to_move", np.int64),
        ("round", np.int64),
        ("rounds_played", np.int64),
        ("reshuffled", np.int64),  # How often the deck was made anew in this round.
        ("deck_top", np.int64),  # The cards still to be dealt are `deck[deck_top:deck_end]`.
        ("deck_end", np.int64),
        ("deck", np.int8, (cards,)),
        ("is_over", np.bool_),
        ("is_out", np.int8, (seats,)),  # numba has no arrays of bool inside records.
        ("round_points", np.float32, (seats,)),  # What the last finished round gave each seat.
        ("payoffs", np.float32, (seats,)),
        ("moves_counted", np.int32),  # `step` counts a user's game's moves, to see the round end.
    ]


@kernel
def place_of(s: Struct, observer: int, seat: int) -> int:
    """`seat`, counted clockwise from `observer`."""
    if seat == NOBODY:
        return NOBODY
    return seat - observer if seat >= observer else seat - observer + s.players


@kernel
def same_action(s: Struct, action: int, world: Struct) -> int:
    """The `same_move` of a game whose actions mean the same whatever the hidden cards."""
    return action


@kernel
def _restack(s: Struct, reshuffled: int, decks: np.ndarray) -> None:
    """If a move has just made a new deck, give it the order that `decks` has for it."""
    if reshuffled < s.reshuffled < len(decks):
        copy_plane(s.deck, decks[s.reshuffled])


@kernel
def _make_room(moves: np.ndarray) -> None:
    """Move a history one place back, so that its first row is free for a new move."""
    for age in range(len(moves) - 1, -1, -1):
        for i in range(moves.shape[1]):
            moves[age, i] = moves[age - 1, i] if age else NO_MOVE


@inlined
def _fetched(states: np.ndarray, rows: np.ndarray, i: int) -> Struct:
    """The state in `rows[i]`. One that is needed a little later starts on its way from memory."""
    if states.itemsize > 1024:  # The CPU fetches small ones in time by itself.
        prefetch(states, rows[min(i + 2, len(rows) - 1)])
    return states[np.uint64(rows[i])]


# Making the error takes numba's runtime, which a `kernel` does not have.
@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=True)
def _stop(s: Struct, fault: int) -> None:
    raise Fault(fault, s.seed, s.round)


@inlined
def _at_least_one(s: Struct, legal_moves: int) -> int:
    if legal_moves < 1:
        _stop(s, as_int(NO_LEGAL_MOVE))
    return legal_moves


@kernel
def _check_move(s: Struct, rounds_before: int) -> None:
    """Stop if the move just made would make the engine spin, or read outside the state."""
    has_ended = s.to_move == NOBODY
    s.moves_counted = 0 if has_ended else s.moves_counted + 1
    if not has_ended and (s.is_over or not 0 <= s.to_move < s.players):
        _stop(s, as_int(NO_SUCH_SEAT))
    if s.rounds_played != rounds_before + has_ended:
        _stop(s, as_int(UNCOUNTED))
    if s.moves_counted >= MOST_MOVES:
        _stop(s, as_int(ENDLESS_ROUND))
    if s.rounds_played >= MOST_ROUNDS and not s.is_over:
        _stop(s, as_int(ENDLESS_MATCH))


class Loops(NamedTuple):
    """A game's kernels, looped over arrays. They trust their input; `compile_loops` has each."""

    kernels: ModuleType
    kinds: tuple[str, ...]  # The names of the kinds of moves.
    slots: int  # The most cards that one move involves.
    start: Callable[..., None]
    deal: Callable[..., None]
    step: Callable[..., None]
    observe: Callable[..., None]
    choices: Callable[..., tuple[int, int]]
    involved: Callable[..., None]
    pick: Callable[..., None]
    trace: Callable[..., None]
    replay: Callable[..., int]


def compile_loops(game: ModuleType, base: Loops | None = None) -> Loops:
    """Make the loops for the module `game`, which has the kernels of a game's rules.

    It may also say which cards an action involves. `KINDS` then names the kinds of moves, `SLOTS`
    is the most cards in a move, and the kernel `involved(o, action, cards)` gives the action's kind
    and writes its cards, from the mover's observation. It must list only cards that the move shows
    to everyone. Without these, each action is a kind of its own and involves no cards.

    A variant gives its `base`, and keeps those of its loops that use none of the changed kernels.

    It takes a module because numba can cache a closure over a module, but not over functions.
    """
    has_kinds, is_users = hasattr(game, "involved"), not is_ours(game.__name__)
    kinds = game.KINDS if has_kinds else [f"action {action}" for action in range(game.ACTIONS)]
    observation_size = game.OBSERVATION.itemsize

    def start(states: np.ndarray, rows: np.ndarray, seeds: np.ndarray) -> None:
        """Start a match in each of `rows`, whose state holds its settings and nothing else."""
        for i in range(len(rows)):
            states[rows[i]].seed = seeds[i]
            game.start(states[rows[i]])
            game.next_round(states[rows[i]])

    def deal(states: np.ndarray, advance: bool) -> None:
        """Deal the next round, or this round again from the `deck`."""
        for i in range(len(states)):
            if advance:
                game.next_round(states[i])
            else:
                game.deal(states[i])

    def step(
        states: np.ndarray,
        rows: np.ndarray,
        actions: np.ndarray,
        refusals: np.ndarray,
        reach: int,
        history: np.ndarray | None = None,
    ) -> None:
        """Play each legal action, and write why the others are not into `refusals`.

        `history` has the round's last moves by state. numba compiles this once with it and once
        without, so it costs nothing when there is none.
        """
        legal = np.empty(game.ACTIONS, np.int64)
        if history is not None:
            flat = np.empty(observation_size, np.int8)
            o = flat.view(game.OBSERVATION)[0]
        for i in range(len(rows)):
            s, action = _fetched(states, rows, i), actions[i]
            if s.is_over:
                refusals[i] = GAME_OVER
            elif not 0 <= action < game.ACTIONS:
                refusals[i] = NO_SUCH_ACTION
            else:
                refusals[i] = game.refusal(s, action)
            while refusals[i] == ALLOWED:
                if history is not None:
                    _make_room(history[rows[i]])
                    move = history[rows[i], 0]
                    move[SEAT], move[KIND] = s.to_move, action
                    if has_kinds:
                        flat[:] = 0
                        game.observe(s, s.to_move, o)
                        move[KIND] = game.involved(o, action, move[FIRST_CARD:])
                rounds_before = s.rounds_played
                game.play(s, action)
                if is_users:
                    _check_move(s, rounds_before)
                if s.to_move == NOBODY and not s.is_over and reach != STOP_AT_SHOW:
                    game.next_round(s)
                    if history is not None:
                        history[rows[i]] = NO_MOVE
                if reach != SKIP_FORCED or s.is_over:
                    break
                if _at_least_one(s, game.list_actions(s, legal)) > 1:
                    break
                action = legal[0]

    def observe(
        states: np.ndarray, rows: np.ndarray, seats: np.ndarray, flat: np.ndarray, masks: np.ndarray
    ) -> None:
        """Write what each of `seats` knows and may do. `NOBODY` stands for the seat to move."""
        observations = flat.reshape(-1).view(game.OBSERVATION)
        legal = np.empty(game.ACTIONS, np.int64)
        for i in range(len(rows)):
            s = _fetched(states, rows, i)
            seat = max(s.to_move, 0) if seats[i] == NOBODY else seats[i]
            flat[i, :] = 0
            game.observe(s, seat, observations[i])
            for action in range(game.ACTIONS):  # Knowing the length, the compiler does this faster.
                masks[i, action] = False
            if seat == s.to_move:
                for move in range(_at_least_one(s, game.list_actions(s, legal))):
                    masks[i, np.uint64(legal[move])] = True

    def choices(
        states: np.ndarray,
        rows: np.ndarray,
        flat: np.ndarray,
        actions: np.ndarray,
        starts: np.ndarray,
        forced: np.ndarray,
        skips_forced: bool,
    ) -> tuple[int, int]:
        """Write each row's observation and legal actions, and its only move into `forced`.

        With `skips_forced`, a row with one move gets no observation and no list. It stops early
        when `actions` may be too short for the next row, or at a game that is over. It gives how
        many rows it has done, and how many observations it has written.
        """
        observations, found = flat.reshape(-1).view(game.OBSERVATION), 0
        for i in range(len(rows)):
            s, end = _fetched(states, rows, i), starts[found]
            if end + game.ACTIONS > len(actions) or s.is_over:
                return i, found
            end += _at_least_one(s, game.list_actions(s, actions[end:]))
            forced[i] = actions[end - 1] if end == starts[found] + 1 else NO_ACTION
            if forced[i] == NO_ACTION or not skips_forced:
                flat[found, :] = 0
                game.observe(s, s.to_move, observations[found])
                found += 1
                starts[found] = end
        return len(rows), found

    def involved(
        flat: np.ndarray,
        actions: np.ndarray,
        starts: np.ndarray,
        kinds: np.ndarray,
        cards: np.ndarray,
    ) -> None:
        """Write the kind and the cards of each action, with -1 in the slots that it leaves empty.

        The actions of the observation `flat[i]` run from `starts[i]` to `starts[i + 1]`.
        """
        observations = flat.reshape(-1).view(game.OBSERVATION)
        cards[:] = NO_CARD
        for i in range(len(observations)):
            for move in range(starts[i], starts[i + 1]):
                if has_kinds:
                    kinds[move] = game.involved(observations[i], actions[move], cards[move])
                else:
                    kinds[move] = actions[move]

    def pick(
        states: np.ndarray, rows: np.ndarray, uniforms: np.ndarray, actions: np.ndarray
    ) -> None:
        """Write the legal action that each number from 0 up to 1 picks."""
        legal = np.empty(game.ACTIONS, np.int64)
        for i in range(len(rows)):
            s, actions[i] = states[rows[i]], NO_ACTION
            if not s.is_over:
                size = _at_least_one(s, game.list_actions(s, legal))
                actions[i] = legal[min(max(int(uniforms[i] * size), 0), size - 1)]

    def trace(trail: np.ndarray, actions: np.ndarray, decks: np.ndarray) -> None:
        """Fill `trail` with the state after each of `actions`, from the first one on."""
        for move in range(len(actions)):
            trail[move + 1] = trail[move]
            game.play(trail[move + 1], actions[move])
            _restack(trail[move + 1], trail[move].reshuffled, decks)

    def replay(
        trail: np.ndarray,
        actions: np.ndarray,
        decks: np.ndarray,
        seeds: np.ndarray,
        starts: np.ndarray,
        states: np.ndarray,
        own_actions: np.ndarray,
        own_decks: np.ndarray,
    ) -> int:
        """Play the round's moves on each of `decks`, and keep those where they go as in `trail`.

        Each round is dealt from its deck, or starts from its state in `starts` if there are any.
        The last three arguments get the states, actions and decks that are kept, until they are
        full. It gives how many it kept.
        """
        found = 0
        for i in range(len(decks)):
            states[found] = starts[i] if len(starts) else trail[0]
            s, done = states[found], 0
            if not len(starts):
                s.seed = seeds[i]
                copy_plane(s.deck, decks[i, 0])
                game.deal(s)
            while done < len(actions) and s.to_move == trail[done].to_move:
                action = game.same_move(trail[done], actions[done], s)
                if action == NO_ACTION or game.refusal(s, action) != ALLOWED:
                    break
                game.play(s, action)
                _restack(s, trail[done].reshuffled, decks[i])
                own_actions[found, done] = action
                done += 1
            if done == len(actions) and s.to_move == trail[done].to_move:
                for number in range(decks.shape[1]):
                    copy_plane(own_decks[found, number], decks[i, number])
                found += 1
                if found == len(states):
                    break
        return found

    loops: tuple[Any, ...] = start, deal, step, observe, choices, involved, pick, trace, replay
    entries = [_inherited(loop, game, base) or entry(loop, uses=game.__name__) for loop in loops]
    return Loops(game, tuple(kinds), game.SLOTS if has_kinds else 0, *entries)


def _inherited(loop: Any, game: ModuleType, base: Loops | None) -> Any:
    """The compiled `loop` of `base`, if each `game.NAME` in it is the same there. Or else None."""
    if base is None or "is_users" in loop.__code__.co_freevars:
        return None
    own, old = vars(game), vars(base.kernels)
    is_same = all(own.get(name) is old.get(name) for name in loop.__code__.co_names)
    return getattr(base, loop.__name__) if is_same else None
