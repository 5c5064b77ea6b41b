"""The compiled loops over a batch of states, made once for each game's kernels."""

from collections.abc import Callable
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from kaartspel.envs.engine.vectors import clear, copy_plane
from kaartspel.envs.jit import Struct, entry, kernel

NOBODY = -1  # `to_move` while hands are shown, and once the game is over.
NO_ACTION = -1
ALLOWED = 0
NO_SUCH_ACTION = -1  # The refusal of a number outside the action space.
GAME_OVER = -2

# How far `step` goes after a move.
STOP_AT_SHOW, DEAL_ON, SKIP_FORCED = range(3)


def shared_fields(seats: int, cards: int) -> list[tuple[Any, ...]]:
    """The fields that every game's state has."""
    return [
        ("seed", np.int64),
        ("players", np.int64),
        ("to_move", np.int64),
        ("round", np.int64),
        ("rounds_played", np.int64),
        ("reshuffled", np.int64),  # In this round.
        ("deck_top", np.int64),  # The cards still to be dealt are `deck[deck_top:deck_end]`.
        ("deck_end", np.int64),
        ("deck", np.int8, (cards,)),
        ("is_over", np.bool_),
        ("is_out", np.int8, (seats,)),  # numba has no arrays of bool inside records.
        ("round_points", np.float32, (seats,)),  # What the last finished round gave each seat.
        ("payoffs", np.float32, (seats,)),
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
    if reshuffled < s.reshuffled < len(decks):
        copy_plane(s.deck, decks[s.reshuffled])


class Loops(NamedTuple):
    start: Callable[..., None]
    deal: Callable[..., None]
    step: Callable[..., None]
    observe: Callable[..., None]
    choices: Callable[..., tuple[int, int]]
    pick: Callable[..., None]
    trace: Callable[..., None]
    replay: Callable[..., int]


def compile_loops(game: ModuleType) -> Loops:
    """Loop the kernels of `game`. numba caches a closure over a module, not over functions."""

    def start(states: np.ndarray, rows: np.ndarray, seeds: np.ndarray) -> None:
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
        states: np.ndarray, rows: np.ndarray, actions: np.ndarray, refusals: np.ndarray, reach: int
    ) -> None:
        legal = np.empty(game.ACTIONS, np.int64)
        for i in range(len(rows)):
            s, action = states[rows[i]], actions[i]
            if s.is_over:
                refusals[i] = GAME_OVER
            elif not 0 <= action < game.ACTIONS:
                refusals[i] = NO_SUCH_ACTION
            else:
                refusals[i] = game.refusal(s, action)
            while refusals[i] == ALLOWED:
                game.play(s, action)
                if s.to_move == NOBODY and not s.is_over and reach != STOP_AT_SHOW:
                    game.next_round(s)
                if reach != SKIP_FORCED or s.is_over or game.list_actions(s, legal) > 1:
                    break
                action = legal[0]

    def observe(
        states: np.ndarray, rows: np.ndarray, seats: np.ndarray, flat: np.ndarray, masks: np.ndarray
    ) -> None:
        observations = flat.reshape(-1).view(game.OBSERVATION)
        legal = np.empty(game.ACTIONS, np.int64)
        for i in range(len(rows)):
            s = states[rows[i]]
            seat = max(s.to_move, 0) if seats[i] == NOBODY else seats[i]
            clear(flat[i])
            clear(masks[i])
            game.observe(s, seat, observations[i])
            for move in range(game.list_actions(s, legal) if seat == s.to_move else 0):
                masks[i, np.uint64(legal[move])] = True

    def choices(
        states: np.ndarray,
        rows: np.ndarray,
        flat: np.ndarray,
        actions: np.ndarray,
        starts: np.ndarray,
        forced: np.ndarray,
    ) -> tuple[int, int]:
        """Fill `forced` with each row's only move; for the rows with more, observe and list them.

        Stops when `actions` may be too short, and gives the rows done and the choices among them.
        """
        observations, found = flat.reshape(-1).view(game.OBSERVATION), 0
        for i in range(len(rows)):
            s, end = states[rows[i]], starts[found]
            if end + game.ACTIONS > len(actions):
                return i, found
            end += game.list_actions(s, actions[end:])
            forced[i] = actions[end - 1] if end == starts[found] + 1 else NO_ACTION
            if forced[i] == NO_ACTION:
                clear(flat[found])
                game.observe(s, s.to_move, observations[found])
                found += 1
                starts[found] = end
        return len(rows), found

    def pick(
        states: np.ndarray, rows: np.ndarray, uniforms: np.ndarray, actions: np.ndarray
    ) -> None:
        legal = np.empty(game.ACTIONS, np.int64)
        for i in range(len(rows)):
            actions[i] = NO_ACTION
            if not states[rows[i]].is_over:
                size = game.list_actions(states[rows[i]], legal)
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
        states: np.ndarray,
        own_actions: np.ndarray,
        own_decks: np.ndarray,
    ) -> int:
        """Keep those of `decks` on which the moves go as in `trail`, and give how many."""
        found = 0
        for i in range(len(decks)):
            states[found] = trail[0]
            s, done = states[found], 0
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
                copy_plane(own_decks[found], decks[i])
                found += 1
                if found == len(states):
                    break
        return found

    loops: tuple[Any, ...] = start, deal, step, observe, choices, pick, trace, replay
    return Loops(*(entry(loop, uses=game.__name__) for loop in loops))
