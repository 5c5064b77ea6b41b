"""Worlds: whole pasts of a round that one seat cannot tell from the true one.

A game proposes other shuffles that keep what the seat saw. The rules themselves then decide, by
playing the round's moves on each: one with a 31 that was not called, say, goes another way.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.common.errors import KaartspelError
from kaartspel.envs.engine.faults import broken
from kaartspel.envs.jit import Struct
from kaartspel.envs.spec import GameSpec

MOST_PROPOSALS = 4096  # The most shuffles that are tried in one go.
MOST_TRIES = 50_000  # For each world that is found.


class Past(NamedTuple):
    """How a round came to where it stands."""

    start: np.ndarray  # An array of one state, as dealt or set up.
    actions: list[int]
    decks: np.ndarray  # By reshuffle, the deck's order where it does not follow from the seed.
    is_set_up: bool = False  # Whether the round started from a position.


class Worlds(NamedTuple):
    """Each world's present state, with the actions and the decks that led to it."""

    states: np.ndarray
    actions: np.ndarray
    decks: np.ndarray


def dealt(spec: GameSpec, states: np.ndarray) -> Past:
    """The past of a round that has just been dealt."""
    return Past(repeated(states, 1), [], np.empty((0, *spec.state["deck"].shape), np.int8))


def copied(records: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
    """Copy all states, or those in `rows`. numpy is far quicker with bytes than with records."""
    raw = np.ndarray((len(records), records.itemsize), np.uint8, records)
    return np.frombuffer(raw.copy() if rows is None else raw.take(rows, 0), records.dtype)


def repeated(state: np.ndarray, count: int) -> np.ndarray:
    """So many copies of a state, which is an array of one."""
    return np.frombuffer(bytearray(state.tobytes()) * count, state.dtype)


def retraced(spec: GameSpec, past: Past) -> tuple[np.ndarray, np.ndarray]:
    """The round's *trail*, which is its state as dealt and after each move, and its actions."""
    actions = np.array(past.actions, np.int64)
    trail = repeated(past.start, len(actions) + 1)
    spec.loops.trace(trail, actions, past.decks)
    return trail, actions


def sample_worlds(
    spec: GameSpec, past: Past, seat: int, count: int, generator: np.random.Generator
) -> Worlds:
    """Draw `count` worlds for `seat`. Raises `KaartspelError` if the game cannot redeal."""
    if spec.shuffle_hidden is None:
        raise KaartspelError(f"{spec.name} has no way to redeal the hidden cards")
    trail, actions = retraced(spec, past)
    shape = trail["reshuffled"].item(-1) + 1, *past.decks.shape[1:]
    worlds = Worlds(
        np.frombuffer(np.empty(count * spec.state.itemsize, np.uint8), spec.state),
        np.empty((count, len(actions)), np.int16),
        np.empty((count, *shape), np.int8),
    )
    found = tried = 0
    while found < count:
        size = min((count - found) * (tried + 1) // (found + 1) + 1, MOST_PROPOSALS)
        decks = np.zeros((size, *shape), np.int8)
        # These are the numbers of `generator.integers(SEEDS)`, which is slow to start.
        seeds = (generator.bit_generator.random_raw(size + 1) >> 1).view(np.int64)
        spec.shuffle_hidden(trail, seat, seeds.item(size), decks)
        room, starts = [it[found:] for it in worlds] if found else worlds, trail[:0]
        if past.is_set_up:
            starts, fits = set_up(spec, past.start, seat, decks, seeds[:size])
            starts, decks = copied(starts, np.flatnonzero(fits)), decks[fits]
        found += spec.loops.replay(trail, actions, decks, seeds, starts, *room)
        tried += size
        if tried > MOST_TRIES * (found + 1):
            raise _bad_worlds(spec, trail[-1], "the round's moves cannot be played on its decks")
    if not spec.is_shipped:
        _check_worlds(spec, trail[-1:], worlds.states, seat)
    return worlds


def _check_worlds(spec: GameSpec, truth: np.ndarray, states: np.ndarray, seat: int) -> None:
    seen = [observed(spec, it, seat) for it in (truth, states)]
    if parts := spec.layout.parts_where(seen[0] != seen[1]):
        raise _bad_worlds(spec, truth[0], f"the observation of seat {seat} changes in {parts}")


def _bad_worlds(spec: GameSpec, s: Struct, problem: str) -> KaartspelError:
    rule = (
        f"worlds must keep what a seat has seen, but {problem} (in round {s['round']} of the match "
        f"with seed {s['seed']}). Its shuffle_hidden has to fit the way that it deals and moves "
        "cards, and observe must show no hidden card"
    )
    return broken(spec, rule, "deal", "shuffle_hidden", "observe", "play")


def observed(spec: GameSpec, states: np.ndarray, seat: int) -> np.ndarray:
    """The observation of `seat` in each of `states`."""
    rows = np.arange(len(states))
    observations = np.empty((len(rows), spec.layout.size), np.int8)
    masks = np.empty((len(rows), spec.actions), np.bool_)
    spec.loops.observe(states, rows, np.full(len(rows), seat), observations, masks)
    return observations


def set_up(
    spec: GameSpec, start: np.ndarray, seat: int, decks: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The position `start` with the hidden cards of each of `decks`, and which can come about."""
    states = repeated(start, len(decks))
    states["seed"], states["deck"] = seeds, decks[:, start["reshuffled"].item()]
    return states, spec.positions.deal(spec, states, seat)


def starts_of(spec: GameSpec, past: Past, worlds: Worlds, seat: int) -> np.ndarray:
    """The state in which the round began, in each of the worlds of `seat`."""
    if past.is_set_up:
        return set_up(spec, past.start, seat, worlds.decks, worlds.states["seed"])[0]
    states = repeated(past.start, len(worlds.states))
    states["seed"], states["deck"] = worlds.states["seed"], worlds.decks[:, 0]
    spec.loops.deal(states, False)
    return states
