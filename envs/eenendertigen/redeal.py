"""Shuffling the Eenendertigen cards that one seat has not seen."""

import numpy as np

from kaartspel.envs.bits import count, has, lowest
from kaartspel.envs.eenendertigen.observation import sees_hand
from kaartspel.envs.eenendertigen.state import BLIND, CARDS, FIRST_SWAP, HALVES, THIRTY_ONE, as_set
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seeds import below, mix, shuffle

_TRIPLES = np.argwhere(HALVES >= THIRTY_ONE)
# The hands of 31 or 32, each as a set of cards.
CALLING_HANDS = (1 << _TRIPLES[(np.diff(_TRIPLES) > 0).all(axis=1)]).sum(axis=1)


@entry
def shuffle_hidden(trail: np.ndarray, seat: int, seed: int, decks: np.ndarray) -> None:
    """Fill `decks` with shuffles in which each card that `seat` saw stays in its own three."""
    seen, s = _seen(trail, seat), trail[len(trail) - 1]
    hidden = np.empty(CARDS, np.int8)
    # Few shuffles would give a 31 to a player who has called one, so their cards are picked first.
    held = as_set(s.hand[s.passer]) if s.has_called else 0
    calls = CALLING_HANDS[(CALLING_HANDS & seen == held & seen) & s.has_called] & ~seen
    for world in range(len(decks)):
        size, deck = 0, decks[world, 0]
        call = calls[below(len(calls), mix(seed, world), as_int(0))] if len(calls) else 0
        for card in range(CARDS):
            hidden[size] = card
            size += not has(seen | call, card)
        shuffle(hidden, size, mix(seed, world))
        for first in range(0, s.deck_top, 3):
            dealt = as_set(s.deck[first : first + 3])
            three = dealt & seen | (call if dealt & held & ~seen else 0)
            while count(three) < 3:
                size -= 1
                three |= 1 << hidden[size]
            for place in range(first, first + 3):  # Sorted, so that equal hands look the same.
                deck[place], three = lowest(three), three & (three - 1)
        for place in range(size):
            deck[s.deck_top + place] = hidden[place]


@kernel
def _seen(trail: np.ndarray, seat: int) -> int:
    """The set of cards that `seat` has seen in `trail`, the round's states so far."""
    cards = 0
    for other in range(trail[0].players):  # In a round that starts from a position.
        cards |= as_int(trail[0].known[other])
    for move in range(len(trail)):
        s = trail[move]
        cards |= as_set(s.hand[seat]) if sees_hand(s, seat) else 0
        cards |= as_set(s.pot) | as_int(s.aside) if s.phase != BLIND else 0
    return cards


@kernel
def same_move(s: Struct, action: int, world: Struct) -> int:
    """The action that makes the same move in `world`, where a card may have another slot."""
    if action < FIRST_SWAP:
        return action
    mine, theirs = divmod(action - FIRST_SWAP, 3)
    for slot in range(3):
        if world.hand[s.to_move, slot] == s.hand[s.to_move, mine]:
            return FIRST_SWAP + 3 * slot + theirs
    return NO_ACTION
