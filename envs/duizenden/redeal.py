"""Shuffling the Duizenden cards that one seat has not seen."""

from collections.abc import Sequence

import numpy as np

from kaartspel.envs.bits import lowest
from kaartspel.envs.duizenden.actions import DRAW
from kaartspel.envs.duizenden.legality import next_action
from kaartspel.envs.duizenden.rules import holds_last_pair
from kaartspel.envs.duizenden.state import CARDS, MOST_CARDS, RANK
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seeds import SEEDS, mix, shuffle

_DECK = -1
# A hidden card's place: who has it, after which reshuffle it was dealt, and if it was just drawn.
_HOLDER, _ORIGIN, _JUST_DRAWN, _CARD = range(4)


def redeal(
    states: np.ndarray, seat: int, generator: np.random.Generator, moves: Sequence[str]
) -> np.ndarray:
    _redeal(states, seat, int(generator.integers(SEEDS)))
    return states


@entry
def _redeal(states: np.ndarray, seat: int, seed: int) -> None:
    """Shuffle until the result agrees with what has happened; the true deal always does."""
    s = states[0]
    places = np.zeros((MOST_CARDS, 4), np.int64)
    places = places[: _find_hidden(s, seat, places)]
    cards = np.zeros(MOST_CARDS, np.int8)
    attempt = 0
    while True:
        for origin in range(s.reshuffled + 1):
            attempt += 1
            _shuffle_origin(places, origin, mix(seed, attempt), cards)
        _put_back(s, seat, places)
        if _is_possible(s):
            return


@kernel
def _find_hidden(s: Struct, observer: int, places: np.ndarray) -> int:
    found = 0
    for seat in range(s.players):
        first = found
        for card in range(CARDS if seat != observer else 0):
            for copy in range(s.hand[seat, card] - s.known[seat, card]):
                places[found, _HOLDER], places[found, _CARD] = seat, card
                places[found, _ORIGIN] = (s.origins[seat, card] >> (4 * copy)) & 15
                places[found, _JUST_DRAWN] = seat == s.to_move and card == s.drawn and copy == 0
                found += 1
        _forget_order(places[first:found])
    for i in range(s.deck_top, s.deck_end):
        places[found, _HOLDER], places[found, _CARD] = _DECK, s.deck[i]
        places[found, _ORIGIN] = s.reshuffled
        found += 1
    return found


@kernel
def _forget_order(places: np.ndarray) -> None:
    """Put the drawn card's place first, so that the result does not hint at which card it was."""
    for i in range(len(places)):
        if places[i, _JUST_DRAWN]:
            for column in range(4):
                places[0, column], places[i, column] = places[i, column], places[0, column]


@kernel
def _shuffle_origin(places: np.ndarray, origin: int, seed: int, cards: np.ndarray) -> None:
    """Everyone saw which cards a reshuffle put in the deck, so those mix only with each other."""
    size = 0
    for card in range(CARDS):  # Sorted first, so that the true order leaves no trace.
        for i in range(len(places)):
            if places[i, _ORIGIN] == origin and places[i, _CARD] == card:
                cards[size] = card
                size += 1
    shuffle(cards, size, seed)
    for i in range(len(places)):
        if places[i, _ORIGIN] == origin:
            size -= 1
            places[i, _CARD] = cards[size]


@kernel
def _put_back(s: Struct, observer: int, places: np.ndarray) -> None:
    for seat in range(s.players):
        if seat != observer:
            s.holds[seat] = 0
            for card in range(CARDS):
                s.hand[seat, card], s.origins[seat, card] = s.known[seat, card], 0
                s.holds[seat] |= (1 << card) * (s.known[seat, card] > 0)
    depth = s.deck_top
    for i in range(len(places) - 1, -1, -1):
        seat, card = places[i, _HOLDER], places[i, _CARD]
        if seat == _DECK:
            s.deck[depth] = card
            depth += 1
            continue
        s.hand[seat, card] += 1
        s.holds[seat] |= 1 << card
        s.origins[seat, card] = s.origins[seat, card] * 16 + places[i, _ORIGIN]
        if places[i, _JUST_DRAWN]:
            s.drawn = card


@kernel
def _is_possible(s: Struct) -> bool:
    """The round goes on, so nobody has or had a last pair, and the mover can move."""
    for seat in range(s.players):
        if holds_last_pair(s, seat):
            return False
        hidden = 0
        for card in range(CARDS):
            hidden |= (1 << card) * (s.hand[seat, card] > s.known[seat, card])
        if hidden and RANK[lowest(hidden)] == s.unpaired[seat]:
            return False
    return next_action(s, as_int(DRAW)) != NO_ACTION
