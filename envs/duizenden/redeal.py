"""Shuffling the Duizenden cards that one seat has not seen.

Everyone saw which cards went into each deck of the round, and who drew from which place in it. A
card that someone played unannounced must come from one of their places; the rest fall at random.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.duizenden.state import CARDS, HAND, MOST_CARDS
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.seeds import below, mix, shuffle

_SEAT, _CARD, _DECK, _DEPTH = range(4)  # Of a play: `_DEPTH` cards had been drawn from `_DECK`.
_FREE = -1
_STEPS_A_PLAY = 3
_OUSTING = np.array([1.0, 1e-7, 1e-9])  # By how many plays have to make way.


class Clues(NamedTuple):
    """All that the seat knows, and nothing else. The first three are by deck."""

    seen: np.ndarray  # The card in each place, if the seat saw it there.
    unseen: np.ndarray  # The copies of each card in the other places.
    drawers: np.ndarray  # Who got the card in each place.
    plays: np.ndarray


class Origins(NamedTuple):
    """Where the played cards came from."""

    users: np.ndarray  # By deck, card and copy: the play that it was used for.
    occupants: np.ndarray  # By deck and place: the play whose card lay there.
    spots: np.ndarray  # By play: its deck, copy and place.
    waiting: np.ndarray  # The plays that have no place yet.


@entry
def shuffle_hidden(trail: np.ndarray, seat: int, seed: int, decks: np.ndarray) -> None:
    count, most = decks.shape[1], 3 * len(trail)
    seen, drawers = np.empty((count, MOST_CARDS), np.int8), np.empty((count, MOST_CARDS), np.int8)
    unseen, plays = np.empty((count, CARDS), np.int8), np.empty((most, 4), np.int64)
    clues = Clues(seen, unseen, drawers, plays)
    clues = Clues(seen, unseen, drawers, plays[: _study(trail, seat, clues)])
    users, occupants = (
        np.empty((count, CARDS, 4), np.int16),
        np.empty((count, MOST_CARDS), np.int16),
    )
    origins = Origins(users, occupants, np.empty((most, 3), np.int64), np.empty(most, np.int64))
    cards, steps = np.empty(MOST_CARDS, np.int8), 0
    for world in range(len(decks)):
        # Where the plays hardly fit together, worlds share a way that they do.
        if steps <= _STEPS_A_PLAY * len(clues.plays) * world:
            users[:], occupants[:] = _FREE, _FREE
            steps += _place_plays(clues, origins, mix(seed, world))
        for deck in range(count):
            _fill(clues, origins, deck, mix(mix(seed, world), -1 - deck), cards, decks[world, deck])


@kernel
def _study(trail: np.ndarray, seat: int, clues: Clues) -> int:
    """Fill `clues`, and give the number of plays."""
    plays = 0
    _note_deck(trail[0], clues)
    _note_deal(trail[0], seat, clues)
    for move in range(len(trail) - 1):
        s, then = trail[move], trail[move + 1]
        mover = s.to_move
        if then.reshuffled > s.reshuffled:
            _note_deck(then, clues)
        elif then.deck_top > s.deck_top:
            clues.drawers[s.reshuffled, s.deck_top] = mover
            if mover == seat:
                _note_seen(clues, s.reshuffled, s.deck_top, as_int(then.drawn))
        for card in range(CARDS if mover != seat else 0):
            for _ in range(_hidden(s, mover, card) - _hidden(then, mover, card)):
                play = clues.plays[plays]
                play[_SEAT], play[_CARD] = mover, card
                play[_DECK], play[_DEPTH] = s.reshuffled, s.deck_top
                plays += 1
    return plays


@kernel
def _hidden(s: Struct, seat: int, card: int) -> int:
    return s.hand[seat, card] - s.known[seat, card]


@kernel
def _note_deck(s: Struct, clues: Clues) -> None:
    for card in range(CARDS):
        clues.unseen[s.reshuffled, card] = 0
    for place in range(MOST_CARDS):
        clues.drawers[s.reshuffled, place] = NOBODY
        clues.seen[s.reshuffled, place] = NO_CARD if place < s.deck_end else 0
        if place < s.deck_end:
            clues.unseen[s.reshuffled, s.deck[place]] += 1


@kernel
def _note_deal(s: Struct, seat: int, clues: Clues) -> None:
    first = as_int(0)
    for place in range(HAND * s.players):
        clues.drawers[first, place] = (s.to_move + place // HAND) % s.players
    place = (seat - s.to_move) % s.players * HAND
    for card in range(CARDS):  # Sorted, as the seat does not know in which order they came.
        for _ in range(s.hand[seat, card]):
            _note_seen(clues, first, place, card)
            place += 1
    _note_seen(clues, first, HAND * s.players, as_int(s.pile[0]))


@kernel
def _note_seen(clues: Clues, deck: int, place: int, card: int) -> None:
    clues.seen[deck, place] = card
    clues.unseen[deck, card] -= 1


@kernel
def _place_plays(clues: Clues, origins: Origins, seed: int) -> int:
    """With twins in two decks, an earlier play may have got the copy or the place that is needed.

    It then makes way and is placed anew; starting over would take millions of tries.
    """
    step = 0
    for first in range(len(clues.plays)):
        origins.waiting[0], waiting = first, 1
        while waiting:
            step, waiting = step + 1, waiting - 1
            play = origins.waiting[waiting]
            deck, copy, place = _pick_origin(clues, origins, play, mix(seed, step))
            card = clues.plays[play, _CARD]
            waiting = _oust(clues, origins, as_int(origins.users[deck, card, copy]), waiting)
            waiting = _oust(clues, origins, as_int(origins.occupants[deck, place]), waiting)
            origins.users[deck, card, copy] = origins.occupants[deck, place] = play
            origins.spots[play, 0], origins.spots[play, 1] = deck, copy
            origins.spots[play, 2] = place
    return step


@kernel
def _pick_origin(clues: Clues, origins: Origins, play: int, seed: int) -> tuple[int, int, int]:
    """A deck, by the odds that the seat drew the card from it; and a copy and a place there."""
    card, total, picked = clues.plays[play, _CARD], 0.0, (0, 0, 0)
    for deck in range(clues.plays[play, _DECK] + 1):
        if clues.unseen[deck, card] == 0:
            continue
        luck = mix(seed, deck)
        copies, copy = _pick_copy(origins.users[deck, card, : clues.unseen[deck, card]], luck)
        share, place = _pick_place(clues, origins, clues.plays[play], deck, luck)
        if place >= 0:
            odds = max(copies, 1) * (share or 1.0) * _OUSTING[(copies == 0) + (share == 0)]
            total += odds
            if below(as_int(1 << 20), luck, as_int(2)) * total < odds * (1 << 20):
                picked = deck, copy, place
    return picked


@kernel
def _pick_copy(users: np.ndarray, seed: int) -> tuple[int, int]:
    """How many copies are free, and one of those, or else any."""
    free, picked = 0, below(len(users), seed, as_int(1))
    for copy in range(len(users)):
        if users[copy] == _FREE:
            free, picked = free + 1, copy
    return free, picked


@kernel
def _pick_place(
    clues: Clues, origins: Origins, play: np.ndarray, deck: int, seed: int
) -> tuple[float, int]:
    """The share of the free places that the seat had drawn, and one of those, or else any."""
    depth = play[_DEPTH] if deck == play[_DECK] else MOST_CARDS
    drawers, occupants = clues.drawers[deck], origins.occupants[deck]
    free = own = own_free = 0
    for place in range(MOST_CARDS):
        is_free = (occupants[place] == _FREE) & (clues.seen[deck, place] == NO_CARD)
        is_own = (drawers[place] == play[_SEAT]) & (place < depth)
        free, own, own_free = free + is_free, own + is_own, own_free + (is_own & is_free)
    skip = below(own_free or own, seed, as_int(0))
    for place in range(depth):
        skip -= (drawers[place] == play[_SEAT]) & ((occupants[place] == _FREE) | (own_free == 0))
        if skip < 0:
            return own_free / max(free, 1), place
    return 0.0, -1


@kernel
def _oust(clues: Clues, origins: Origins, play: int, waiting: int) -> int:
    if play == _FREE:
        return waiting
    deck, copy, place = origins.spots[play, 0], origins.spots[play, 1], origins.spots[play, 2]
    origins.users[deck, clues.plays[play, _CARD], copy] = origins.occupants[deck, place] = _FREE
    origins.waiting[waiting] = play
    return waiting + 1


@kernel
def _fill(
    clues: Clues, origins: Origins, deck: int, seed: int, cards: np.ndarray, out: np.ndarray
) -> None:
    size = 0
    for card in range(CARDS):
        for copy in range(clues.unseen[deck, card]):
            cards[size] = card
            size += origins.users[deck, card, copy] == _FREE
    shuffle(cards, size, seed)
    for place in range(MOST_CARDS):
        out[place], play = clues.seen[deck, place], origins.occupants[deck, place]
        if play != _FREE:
            out[place] = clues.plays[play, _CARD]
        elif out[place] == NO_CARD:
            size -= 1
            out[place] = cards[size]
