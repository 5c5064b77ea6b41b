"""The features that weigh each move against likely hands for the opponents."""

import numpy as np

from kaartspel.agents.eenendertigen import belief
from kaartspel.agents.eenendertigen.belief import GUESSES
from kaartspel.agents.eenendertigen.hands import (
    Trio,
    after,
    best_from,
    best_with,
    read_slots,
    replaced,
    scaled,
    shape,
    worth,
)
from kaartspel.envs.eenendertigen.state import FIRST_SWAP, LAST_LAP, THIRTY_ONE
from kaartspel.envs.jit import Struct, kernel

REPLIES = GUESSES, 7  # The shape of the scratch, in int64.


@kernel
def begin(p: Struct, moves: np.ndarray) -> None:
    p.others_lowest, p.others_highest = 9, -9
    for m in moves:
        m.safe_reply = m.safe_now = m.best_reply = 1


@kernel
def face(
    o: Struct,
    seat: int,
    guesses: np.ndarray,
    actions: np.ndarray,
    p: Struct,
    moves: np.ndarray,
    replies: np.ndarray,
) -> None:
    """Take one more opponent into account."""
    hand, pot, is_next = (
        read_slots(o.hand_slots),
        read_slots(o.pot_slots),
        seat == belief.next_seat(o),
    )
    _weigh(hand, pot, belief.is_done(o, seat), guesses, replies)
    _guessed_worth(replies, is_next, guesses, p)
    for move in range(len(actions)):
        _compare(hand, pot, actions[move], replies, is_next, moves[move])
    if is_next and o.phase != LAST_LAP:
        _look_ahead(hand, pot, actions, guesses, replies, moves)


@kernel
def finish(moves: np.ndarray) -> None:
    for m in moves:  # So far these were the chances of beating nobody.
        m.safe_reply, m.safe_now = 1 - m.safe_reply, 1 - m.safe_now


@kernel
def _weigh(hand: Trio, pot: Trio, is_done: bool, guesses: np.ndarray, replies: np.ndarray) -> None:
    """For each guess: its worth with each card of the pot, with each of our hand, and as it is."""
    for i in range(GUESSES):
        theirs = belief.guessed(guesses, i)
        value = replies[i, 6] = worth(theirs)
        for slot in range(3):
            replies[i, slot] = value if is_done else best_with(theirs, pot[slot])
            replies[i, 3 + slot] = value if is_done else best_with(theirs, hand[slot])


@kernel
def _guessed_worth(replies: np.ndarray, is_next: bool, guesses: np.ndarray, p: Struct) -> None:
    total = squares = suited = pairs = 0
    for i in range(GUESSES):
        total, squares = total + replies[i, 6], squares + replies[i, 6] ** 2
        in_suit, in_rank = shape(belief.guessed(guesses, i))
        suited, pairs = suited + (in_suit == 3), pairs + (in_rank > 0)
    mean = total / GUESSES
    p.others_lowest = min(p.others_lowest, scaled(mean))
    p.others_highest = max(p.others_highest, scaled(mean))
    if is_next:
        p.next_worth, p.next_spread = (
            scaled(mean),
            np.sqrt(max(squares / GUESSES - mean**2, 0)) / 8,
        )
        p.next_suited, p.next_pair = suited / GUESSES, pairs / GUESSES


@kernel
def _compare(
    hand: Trio, pot: Trio, action: int, replies: np.ndarray, is_next: bool, m: Struct
) -> None:
    value = worth(after(hand, pot, action)[0])
    _, (a, b, c) = after((3, 4, 5), (0, 1, 2), action)  # The columns of the cards left in the pot.
    now = ahead = tied = calls = gain = 0
    for i in range(GUESSES):
        reply = max(replies[i, 6], replies[i, a], replies[i, b], replies[i, c])
        now += (value > replies[i, 6]) + (value >= replies[i, 6])
        ahead, tied = ahead + (value > reply), tied + (value == reply)
        calls, gain = calls + (reply >= THIRTY_ONE), gain + reply - replies[i, 6]
    m.safe_now *= 1 - now / 2 / GUESSES
    m.safe_reply *= 1 - ahead / GUESSES
    m.best_reply *= (ahead + tied / 2) / GUESSES
    if is_next:
        m.ahead_now, m.ahead_reply = now / GUESSES - 1, (2 * ahead + tied) / GUESSES - 1
        m.tied_reply, m.next_makes_31 = 2 * tied / GUESSES, 2 * calls / GUESSES
        m.next_gain = gain / GUESSES / 8
    else:
        m.others_make_31 += calls / GUESSES


@kernel
def _look_ahead(
    hand: Trio,
    pot: Trio,
    actions: np.ndarray,
    guesses: np.ndarray,
    replies: np.ndarray,
    moves: np.ndarray,
) -> None:
    """Let the next player make their best swap, and see what the pot then offers us."""
    for move in range(len(actions)):
        if actions[move] < FIRST_SWAP:
            continue
        mine, left = after(hand, pot, actions[move])
        _, columns = after((3, 4, 5), (0, 1, 2), actions[move])
        value, offered = worth(mine), best_from(mine, left)
        ahead = gain = calls = blocks = 0
        for i in range(0, GUESSES, 2):
            slot = 0
            for other in (1, 2):
                slot = other if replies[i, columns[other]] > replies[i, columns[slot]] else slot
            reply, best = max(replies[i, columns[slot]], replies[i, 6]), offered
            if reply >= THIRTY_ONE:
                best = value
            elif reply > replies[i, 6]:
                dropped = _dropped(belief.guessed(guesses, i), left[slot], reply)
                best = best_from(mine, replaced(left, slot, dropped))
            ahead += (best > reply) + (best >= reply)
            gain, calls = gain + best - value, calls + (best >= THIRTY_ONE)
            blocks += best < offered
        m, tried = moves[move], GUESSES // 2
        m.ahead_later, m.next_drop_gain = ahead / tried - 1, gain / tried / 10
        m.next_drop_31, m.next_blocks = calls / tried, blocks / tried


@kernel
def _dropped(hand: Trio, taken: int, value: int) -> int:
    """The card that goes when `taken` brings `hand` to `value`."""
    a, b, c = hand
    return a if worth((b, c, taken)) == value else b if worth((a, c, taken)) == value else c
