"""Shuffling the Duizenden cards that one seat has not seen.

Everyone saw which cards went into each deck of the round, and who drew from which place in it. A
*play* is a card that another player laid or discarded, and was not known to hold. It must come from
a place that this player had drawn by then. The other unseen cards fall at random.

A round may also start from a position. Its first deck is then laid out like a deal: the hidden part
of each hand from the mover on, the cards that lie open, and those that are still to be drawn.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.envs.bits import lowest
from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.duizenden.state import CARDS, CLAIMING, DRAWING, MOST_CARDS, SEATS
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.seeds import below, mix, shuffle

# A play has its seat, its card, the deck then in use, and how many cards had been drawn from that.
_SEAT, _CARD, _DECK, _DEPTH = range(4)
_FREE = -1
_STEPS_A_PLAY = 3  # The most tries to place a play that we spend on average.
_MOST_STEPS = 100_000  # After this many, a variant has moved cards in a way that we cannot follow.
# An origin's odds shrink if 1 or 2 other plays must make way for it, so that is a last resort.
_OUSTING = np.array([1.0, 1e-7, 1e-9])


class Evidence(NamedTuple):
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
    seen[:], unseen[:] = 0, 0  # For the decks that came before a position.
    evidence, proven = Evidence(seen, unseen, drawers, plays), np.zeros((SEATS, CARDS), np.int8)
    evidence = Evidence(seen, unseen, drawers, plays[: _study(trail, seat, evidence, proven)])
    users, occupants = (
        np.empty((count, CARDS, 4), np.int16),
        np.empty((count, MOST_CARDS), np.int16),
    )
    origins = Origins(users, occupants, np.empty((most, 3), np.int64), np.empty(most, np.int64))
    cards, steps = np.empty(MOST_CARDS, np.int8), 0
    for world in range(len(decks)):
        # If placing the plays has taken too many tries, this world reuses the last placement.
        if steps <= _STEPS_A_PLAY * len(evidence.plays) * world:
            users[:], occupants[:] = _FREE, _FREE
            steps += _place_plays(evidence, origins, mix(seed, world))
        for deck in range(count):
            luck = mix(mix(seed, world), -1 - deck)
            size = _shuffle_rest(evidence, origins, deck, luck, cards)
            if 0 < deck == trail[0].reshuffled:
                _sink_recycled(
                    trail[0], origins.occupants[deck], evidence.seen[deck], luck, cards[:size]
                )
            _fill(evidence, origins, deck, cards[:size], decks[world, deck])


@kernel
def _study(trail: np.ndarray, seat: int, evidence: Evidence, proven: np.ndarray) -> int:
    """Fill `evidence`, and give the number of plays.

    `proven` counts by seat and card the hidden copies that are a play already, though still held.
    """
    plays = 0
    _note_deck(trail[0], evidence)
    _note_deal(trail[0], seat, evidence)
    for move in range(len(trail) - 1):
        s, then = trail[move], trail[move + 1]
        mover = s.to_move
        if then.reshuffled > s.reshuffled:
            _note_deck(then, evidence)
        elif then.deck_top > s.deck_top:
            evidence.drawers[s.reshuffled, s.deck_top] = mover
            if mover == seat:
                _note_seen(evidence, s.reshuffled, s.deck_top, as_int(then.drawn))
        cards = s.holds[mover] if mover != seat and s.phase != DRAWING else 0
        while cards:
            card, cards = lowest(cards), cards & cards - 1
            gone = max(_hidden(s, mover, card) - _hidden(then, mover, card), 0)
            held, before = max(gone, _needed_to_take(s, then, card)), proven[mover, card]
            proven[mover, card] = max(held, before) - gone
            for _ in range(held - before):
                play = evidence.plays[plays]
                play[_SEAT], play[_CARD] = mover, card
                play[_DECK], play[_DEPTH] = s.reshuffled, s.deck_top
                plays += 1
    return plays


@kernel
def _needed_to_take(s: Struct, then: Struct, card: int) -> int:
    """The hidden copies of `card` that the meld with the top card needs.

    If the pile has the card too, then that copy counts as played, and the hidden one stays.
    """
    if s.phase != CLAIMING:
        return 0
    from_hand = then.melded[card] - s.melded[card] - (s.pile[s.pile_size - 1] == card)
    return from_hand - s.known[s.to_move, card]


@kernel
def _hidden(s: Struct, seat: int, card: int) -> int:
    return s.hand[seat, card] - s.known[seat, card]


@kernel
def _note_deck(s: Struct, evidence: Evidence) -> None:
    for card in range(CARDS):
        evidence.unseen[s.reshuffled, card] = 0
    for place in range(MOST_CARDS):
        evidence.drawers[s.reshuffled, place] = NOBODY
        evidence.seen[s.reshuffled, place] = NO_CARD if place < s.deck_end else 0
        if place < s.deck_end:
            evidence.unseen[s.reshuffled, s.deck[place]] += 1


@kernel
def _note_deal(s: Struct, seat: int, evidence: Evidence) -> None:
    place = as_int(0)
    for turn in range(s.players):
        holder = (s.to_move + turn) % s.players
        for card in range(CARDS):  # Sorted, as the seat does not know in which order they came.
            for _ in range(_hidden(s, holder, card)):
                evidence.drawers[s.reshuffled, place] = holder
                if holder == seat:
                    _note_seen(evidence, s.reshuffled, place, card)
                place += 1
    for open_place in range(place, s.deck_top):
        _note_seen(evidence, s.reshuffled, open_place, as_int(s.deck[open_place]))


@kernel
def _note_seen(evidence: Evidence, deck: int, place: int, card: int) -> None:
    evidence.seen[deck, place] = card
    evidence.unseen[deck, card] -= 1


@kernel
def _place_plays(evidence: Evidence, origins: Origins, seed: int) -> int:
    """Give every play an origin, and give the number of tries that this took.

    An earlier play may have got the copy or the place that a later one needs. It then makes way and
    is placed anew, because starting over could take millions of tries.
    """
    step = 0
    for first in range(len(evidence.plays)):
        origins.waiting[0], waiting = first, 1
        while waiting and step < _MOST_STEPS:
            step, waiting = step + 1, waiting - 1
            play = origins.waiting[waiting]
            deck, copy, place = _pick_origin(evidence, origins, play, mix(seed, step))
            card = evidence.plays[play, _CARD]
            waiting = _oust(evidence, origins, as_int(origins.users[deck, card, copy]), waiting)
            waiting = _oust(evidence, origins, as_int(origins.occupants[deck, place]), waiting)
            origins.users[deck, card, copy] = origins.occupants[deck, place] = play
            origins.spots[play, 0], origins.spots[play, 1] = deck, copy
            origins.spots[play, 2] = place
    return step


@kernel
def _pick_origin(
    evidence: Evidence, origins: Origins, play: int, seed: int
) -> tuple[int, int, int]:
    """Pick a deck by the odds that the card was drawn from it, and a copy and a place there."""
    card, total, picked = evidence.plays[play, _CARD], 0.0, (0, 0, 0)
    for deck in range(evidence.plays[play, _DECK] + 1):
        if evidence.unseen[deck, card] == 0:
            continue
        luck = mix(seed, deck)
        copies, copy = _pick_copy(origins.users[deck, card, : evidence.unseen[deck, card]], luck)
        share, place = _pick_place(evidence, origins, evidence.plays[play], deck, luck)
        if place >= 0:
            odds = max(copies, 1) * (share or 1.0) * _OUSTING[(copies == 0) + (share == 0)]
            total += odds
            if below(as_int(1 << 20), luck, as_int(2)) * total < odds * (1 << 20):
                picked = deck, copy, place
    return picked


@kernel
def _pick_copy(users: np.ndarray, seed: int) -> tuple[int, int]:
    """Give the number of free copies and one of them, or any copy if none is free."""
    free, picked = 0, below(len(users), seed, as_int(1))
    for copy in range(len(users)):
        if users[copy] == _FREE:
            free, picked = free + 1, copy
    return free, picked


@kernel
def _pick_place(
    evidence: Evidence, origins: Origins, play: np.ndarray, deck: int, seed: int
) -> tuple[float, int]:
    """Give the share of the free places that the player had drawn, and one of those places.

    If none of them is free it gives a taken one, and -1 if the player drew nothing from this deck.
    """
    depth = play[_DEPTH] if deck == play[_DECK] else MOST_CARDS
    drawers, occupants = evidence.drawers[deck], origins.occupants[deck]
    free = own = own_free = 0
    for place in range(MOST_CARDS):
        is_free = (occupants[place] == _FREE) & (evidence.seen[deck, place] == NO_CARD)
        is_own = (drawers[place] == play[_SEAT]) & (place < depth)
        free, own, own_free = free + is_free, own + is_own, own_free + (is_own & is_free)
    skip = below(own_free or own, seed, as_int(0))
    for place in range(depth):
        skip -= (drawers[place] == play[_SEAT]) & ((occupants[place] == _FREE) | (own_free == 0))
        if skip < 0:
            return own_free / max(free, 1), place
    return 0.0, -1


@kernel
def _oust(evidence: Evidence, origins: Origins, play: int, waiting: int) -> int:
    """Take the origin of `play` away, and give the new number of waiting plays."""
    if play == _FREE:
        return waiting
    deck, copy, place = origins.spots[play, 0], origins.spots[play, 1], origins.spots[play, 2]
    origins.users[deck, evidence.plays[play, _CARD], copy] = origins.occupants[deck, place] = _FREE
    origins.waiting[waiting] = play
    return waiting + 1


@kernel
def _shuffle_rest(
    evidence: Evidence, origins: Origins, deck: int, seed: int, cards: np.ndarray
) -> int:
    """Shuffle a deck's cards that were neither seen nor played into `cards`, and give how many."""
    size = 0
    for card in range(CARDS):
        for copy in range(evidence.unseen[deck, card]):
            cards[size] = card
            size += origins.users[deck, card, copy] == _FREE
    shuffle(cards, size, seed)
    return size


@kernel
def _sink_recycled(
    s: Struct, occupants: np.ndarray, seen: np.ndarray, seed: int, cards: np.ndarray
) -> None:
    """In a position after a reshuffle, keep the cards that it did not recycle out of the deck."""
    room = sunk = 0
    for place in range(s.deck_top, s.deck_end):
        room += occupants[place] == _FREE and seen[place] == NO_CARD
    for i in range(len(cards)):
        card, copies = cards[i], 0
        for other in cards[:sunk]:
            copies += other == card
        if sunk < room and copies < s.recycled[card]:
            cards[i], cards[sunk], sunk = cards[sunk], card, sunk + 1
    shuffle(cards[sunk:], len(cards) - sunk, mix(seed, as_int(0)))


@kernel
def _fill(
    evidence: Evidence, origins: Origins, deck: int, cards: np.ndarray, out: np.ndarray
) -> None:
    """Write a deck into `out`: seen and played cards in place, and then `cards`, last first."""
    size = len(cards)
    for place in range(MOST_CARDS):
        out[place], play = evidence.seen[deck, place], origins.occupants[deck, place]
        if play != _FREE:
            out[place] = evidence.plays[play, _CARD]
        elif out[place] == NO_CARD:
            size -= 1
            out[place] = cards[size]
