"""The melds on the table: laying, extending and swapping. Hands are not touched here.

A meld is a line of *slots*: the 14 ranks of a suit from ace to ace, or the 4 suits of a rank.
"""

from kaartspel.envs.bits import count, has, lowest
from kaartspel.envs.duizenden.actions import (
    CARD,
    END,
    FIRST_MELD,
    HIGH,
    JOKERS,
    LOW,
    RUNS,
    SET,
    TRIOS,
)
from kaartspel.envs.duizenden.state import JOKER, POINTS, RANKS
from kaartspel.envs.jit import Struct, as_int, kernel


@kernel
def lay(s: Struct, action: int) -> None:
    trio, pattern = divmod(action - FIRST_MELD, 8)
    meld, first, is_set = s.melds, TRIOS[trio, 0], trio >= RUNS
    s.melds += 1
    s.meld_owner[meld], s.meld_is_set[meld] = s.to_move, is_set
    s.meld_line[meld] = first % RANKS if is_set else first // RANKS
    s.meld_slots[meld] = s.meld_jokers[meld] = 0
    for i in range(3):
        _fill(s, meld, TRIOS[trio, i] // RANKS if is_set else first % RANKS + i, has(pattern, i))
    _survey(s, s.to_move)


@kernel
def put(s: Struct, owner: int, is_set: int, line: int, slots: int, jokers: int) -> None:
    """Put a whole meld on the table, for a position that is set up."""
    meld = s.melds
    s.melds += 1
    s.meld_owner[meld], s.meld_is_set[meld], s.meld_line[meld] = owner, is_set, line
    s.meld_slots[meld] = s.meld_jokers[meld] = 0
    while slots:
        _fill(s, meld, lowest(slots), has(jokers, lowest(slots)))
        slots &= slots - 1
    _survey(s, owner)


@kernel
def extend(s: Struct, action: int) -> None:
    """Add to the mover's oldest meld that fits."""
    for meld in range(s.melds):
        slot = _slot_of(s, meld, _open_slots(s, meld, END[action]), CARD[action])
        if s.meld_owner[meld] == s.to_move and slot >= 0:
            _fill(s, meld, slot, JOKERS[action] > 0)
            _survey(s, s.to_move)
            return


@kernel
def free_joker(s: Struct, card: int) -> None:
    """Replace the joker of the first player clockwise, in their oldest meld."""
    owner = (s.to_move + 1) % s.players
    while not has(s.stand_ins[owner], card):
        owner = (owner + 1) % s.players
    for meld in range(s.melds):
        slot = _slot_of(s, meld, as_int(s.meld_jokers[meld]), card)
        if s.meld_owner[meld] == owner and slot >= 0:
            s.meld_jokers[meld] &= ~(1 << slot)
            s.melded[JOKER] -= 1
            s.melded[card] += 1
            s.table_points[owner] += POINTS[card] - POINTS[JOKER]
            _survey(s, owner)
            return


@kernel
def _card_in(s: Struct, meld: int, slot: int) -> int:
    line = s.meld_line[meld]
    return slot * RANKS + line if s.meld_is_set[meld] else line * RANKS + slot % RANKS


@kernel
def _cards_in(s: Struct, meld: int, slots: int) -> int:
    cards = 0
    while slots:
        cards |= 1 << _card_in(s, meld, lowest(slots))
        slots &= slots - 1
    return cards


@kernel
def _slot_of(s: Struct, meld: int, slots: int, card: int) -> int:
    """Which of `slots` is the place of `card`, or -1."""
    while slots:
        if _card_in(s, meld, lowest(slots)) == card:
            return lowest(slots)
        slots &= slots - 1
    return -1


@kernel
def _open_slots(s: Struct, meld: int, end: int) -> int:
    """The set of slots that an add at `end` could fill."""
    slots = as_int(s.meld_slots[meld])
    if s.meld_is_set[meld]:
        return ~slots & 0b1111 if end == SET else 0
    if end == LOW:
        return (1 << lowest(slots)) >> 1
    beyond = lowest(slots) + count(slots)
    return 1 << beyond if end == HIGH and beyond <= RANKS else 0


@kernel
def _fill(s: Struct, meld: int, slot: int, is_joker: bool) -> None:
    card = JOKER if is_joker else _card_in(s, meld, slot)
    s.meld_slots[meld] |= 1 << slot
    s.meld_jokers[meld] |= (1 << slot) * is_joker
    s.melded[card] += 1
    s.table_points[s.meld_owner[meld]] += POINTS[card]


@kernel
def _survey(s: Struct, seat: int) -> None:
    """Work out what fits the melds of `seat`, and what their jokers stand for."""
    s.stand_ins[seat] = s.ends[seat, LOW] = s.ends[seat, HIGH] = s.ends[seat, SET] = 0
    for meld in range(s.melds):
        if s.meld_owner[meld] == seat:
            s.stand_ins[seat] |= _cards_in(s, meld, as_int(s.meld_jokers[meld]))
            for end in range(3):
                s.ends[seat, end] |= _cards_in(s, meld, _open_slots(s, meld, end))
