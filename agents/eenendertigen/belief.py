"""Likely hands for an Eenendertigen opponent, from the cards they took, gave and left."""

import numpy as np

from kaartspel.agents.eenendertigen.hands import Trio, best_with, worth
from kaartspel.envs.bits import count, has, lowest
from kaartspel.envs.eenendertigen.state import CARDS, LAST_LAP, THIRTY_ONE
from kaartspel.envs.jit import Struct, inlined, kernel
from kaartspel.envs.seeds import mix
from kaartspel.envs.vectors import read_set

GUESSES = 32  # Hands kept for each opponent, all equally likely.
CANDIDATES = 330  # Enough for every pair of unseen cards.
_BLIND_CANDIDATES = 160
# How likely a move is, by the half points that it fell short of the best one in sight.
_LIKELIHOOD = 0.03 + 0.97 * np.exp(-np.arange(65) / 3)
# How likely a first pass is, by the half points in hand.
_PASSES = 0.01 + 1 / (1 + np.exp((44 - np.arange(65)) / 4))

SCRATCH = np.dtype(
    [
        ("unseen", np.int64, (CARDS,)),
        ("candidates", np.int64, (CANDIDATES, 3)),
        ("running", np.float64, (CANDIDATES,)),
        ("guesses", np.int64, (GUESSES, 3)),
    ]
)


@kernel
def unseen_cards(o: Struct) -> int:
    seen = read_set(o.hand) | read_set(o.pot) | read_set(o.aside)
    for seat in range(1, o.players):
        seen |= read_set(o.known[seat])
    return (1 << CARDS) - 1 & ~seen


@kernel
def next_seat(o: Struct) -> int:
    """The first seat to the observer's left that is still in."""
    seat = 1
    while o.lives[seat] == 0:
        seat += 1
    return seat


@kernel
def guessed(guesses: np.ndarray, i: int) -> Trio:
    return guesses[i, 0], guesses[i, 1], guesses[i, 2]


@kernel
def is_done(o: Struct, seat: int) -> bool:
    """Whether `seat` has had its last turn of the round."""
    return o.phase == LAST_LAP and seat >= o.passer


@kernel
def guess(o: Struct, seat: int, unseen: int, w: Struct) -> None:
    """Fill `w.guesses` for `seat`. The same observation always gives the same guesses."""
    size = list_candidates(read_set(o.known[seat]), unseen, seat, w)
    left = read_set(o.passed_on[seat]) & read_set(o.pot)
    total = 0.0
    for i in range(size):
        hand = w.candidates[i, 0], w.candidates[i, 1], w.candidates[i, 2]
        total += likelihood(o, seat, hand, left)
        w.running[i] = total
    keep_guesses(w, size)


@kernel
def keep_guesses(w: Struct, size: int) -> None:
    """Pick the guesses at even steps along `w.running`, the candidates' cumulative weight."""
    i, total = 0, w.running[size - 1]
    for slot in range(GUESSES):
        while i < size - 1 and w.running[i] < (slot + 0.5) / GUESSES * total:
            i += 1
        for card in range(3):
            w.guesses[slot, card] = w.candidates[i, card]


@kernel
def list_candidates(known: int, unseen: int, seat: int, w: Struct) -> int:
    """List every hand with the `known` cards, or a sample if none is known, and give how many."""
    cards, rest = count(unseen), unseen
    for i in range(cards):
        w.unseen[i], rest = lowest(rest), rest & (rest - 1)
    hidden, size = 3 - count(known), 0
    first, others = lowest(known | 1 << CARDS), known & (known - 1)
    second, third = lowest(others | 1 << CARDS), lowest(others & (others - 1) | 1 << CARDS)
    if hidden == 0:
        return _add(w, size, (first, second, third))
    if hidden == 3:
        for i in range(_BLIND_CANDIDATES):
            size = _add(w, size, _three_of(w.unseen, cards, mix(unseen + (seat << CARDS), i)))
        return size
    for i in range(cards):
        if hidden == 1:
            size = _add(w, size, (first, second, w.unseen[i]))
        for j in range(i if hidden == 2 else 0):
            size = _add(w, size, (first, w.unseen[j], w.unseen[i]))
    return size


@kernel
def _add(w: Struct, size: int, hand: Trio) -> int:
    w.candidates[size, 0], w.candidates[size, 1], w.candidates[size, 2] = hand
    return size + 1


@inlined
def _three_of(cards: np.ndarray, size: int, noise: int) -> Trio:
    """Three different ones of the first `size` cards, each picked by 16 bits of `noise`."""
    a = (noise & 0xFFFF) * size >> 16
    b = (noise >> 16 & 0xFFFF) * (size - 1) >> 16
    c = (noise >> 32 & 0xFFFF) * (size - 2) >> 16
    b += b >= a
    c += c >= min(a, b)
    c += c >= max(a, b)
    return cards[a], cards[b], cards[c]


@inlined
def likelihood(o: Struct, seat: int, hand: Trio, left: int) -> float:
    """How well `hand` explains the last move of `seat`, which left the cards `left` in the pot."""
    value = worth(hand)
    if not left and seat != o.passer:
        return 1.0
    if value >= THIRTY_ONE and (o.phase != LAST_LAP or seat <= o.passer):
        return 1e-9  # They would have called verbied.
    given, taken = o.last_swaps[seat, 0] - 1, o.last_swaps[seat, 1] - 1
    a, b, c = hand
    before = (
        (given if a == taken else a),
        (given if b == taken else b),
        (given if c == taken else c),
    )
    if seat == o.passer:
        swapped = _LIKELIHOOD[max(best_with(before, taken) - value, 0)] if taken >= 0 else 1.0
        return _PASSES[value] * swapped * _LIKELIHOOD[best_of(hand, left, value) - value]
    best = best_with(before, taken) if taken >= 0 and has(_as_set(hand), taken) else value
    best = best_of(before, left & ~_as_set(before), max(best, worth(before)))
    return _LIKELIHOOD[max(best - value, 0)]


@kernel
def _as_set(hand: Trio) -> int:
    return 1 << hand[0] | 1 << hand[1] | 1 << hand[2]


@inlined
def best_of(hand: Trio, cards: int, best: int) -> int:
    """The most that taking one of `cards` can make of `hand`, or `best` if that is more."""
    while cards:
        best = max(best, best_with(hand, lowest(cards)))
        cards &= cards - 1
    return best
