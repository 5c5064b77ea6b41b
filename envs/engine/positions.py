"""Positions: all that one seat knows, as a line of text, and matches that start there."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from kaartspel.common.errors import KaartspelError, validated
from kaartspel.envs.clauses import BadPosition, Clauses, PositionForm, clause_text, setting_text
from kaartspel.envs.engine import single, worlds
from kaartspel.envs.jit import Struct
from kaartspel.envs.spec import GameSpec, Settings

TRIES = 1, 200, 20_000  # How many deals of the unknown cards are tried, until one fits.


class Origin(NamedTuple):
    """The position that a match started from."""

    text: str  #: With nothing left out. The same seed gives the same match again.
    seat: int  #: Whose position it is.
    assumed: tuple[str, ...]  #: The clauses that were filled in.


def written(spec: GameSpec, s: Struct, settings: Settings, seat: int) -> str:
    form, usual = _form_of(spec), type(settings).model_fields
    if s["is_over"]:
        raise KaartspelError("a match that is over has no position")
    clauses = [clause_text(it) for it in form.write(s, seat)]
    shared = ("seat", seat, 0), ("turn", s["to_move"], seat), ("round", s["round"], 1)
    clauses += [f"{key} {value}" for key, value, implied in shared if value != implied]
    clauses += [setting_text(key, it) for key, it in settings if it != usual[key].default]
    return "; ".join(clauses)


def read(
    spec: GameSpec, text: str, seed: int, rules: Mapping[str, Any]
) -> tuple[np.ndarray, Settings, Origin]:
    """The state, as an array of one, that has this position and unknown cards by `seed`."""
    form, clauses = _form_of(spec), Clauses(spec, text, rules, seed)
    states = single.started(spec, clauses.settings, 0)
    form.read(clauses, states)
    clauses.check_all_read()
    states["rounds_played"] = states["round"] - 1
    settings, seat = validated(spec.settings, clauses.rules), clauses.seat
    form.deal(spec, states, seat)  # Any hands will do, as a start for shuffling.
    assert spec.shuffle_hidden
    for count in TRIES:
        shape = count, states["reshuffled"].item() + 1, *spec.state["deck"].shape
        spec.shuffle_hidden(states, seat, seed, decks := np.zeros(shape, np.int8))
        deals, fits = worlds.set_up(spec, states, seat, decks, np.full(count, seed))
        if fits.any():
            states = deals.take([fits.argmax()])
            whole = written(spec, states[0], settings, seat)
            return states, settings, Origin(whole, seat, tuple(clauses.assumed))
    raise BadPosition(f"this position cannot come about: {form.impossible}", spec.family[-1])


def _form_of(spec: GameSpec) -> PositionForm:
    if spec.positions is None:
        raise KaartspelError(f"{spec.name} has no way to write positions")
    return spec.positions
