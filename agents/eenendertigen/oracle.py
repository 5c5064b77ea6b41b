"""What only training sees of Eenendertigen: the hidden cards, and how the agent plays."""

import numpy as np

from kaartspel.agents.eenendertigen.chances import win_chances
from kaartspel.agents.eenendertigen.hands import Trio, after, best_from, worth
from kaartspel.agents.game_knowledge import Oracle
from kaartspel.agents.named_features import named_floats
from kaartspel.envs.eenendertigen.state import (
    ACTIONS,
    BLIND,
    ENDINGS,
    FIRST_SWAP,
    LAST_LAP,
    THIRTY_ONE,
)
from kaartspel.envs.jit import Struct, as_int, entry, kernel

HIDDEN = named_floats(
    {
        "next_worth": "The worth of the next player's hand.",
        "next_best": "The most that the next player can make of it with the pot as it is.",
        "next_wants_mine": "The most that they could make of it with one of your cards.",
        "next_calls": "Whether they can make 31 or 32 after your swap that gains most.",
        "next_offers": "The most that you could make of your hand with one of their cards.",
        "own_best": "The most that you can make of your hand in this turn.",
        "own_calls": "Whether that is 31 or 32.",
        "lowest": "The worth of the lowest other hand.",
        "lowest_best": "The same, once each opponent with a turn left has used this pot.",
        "highest": "The worth of the highest other hand.",
        "highest_best": "The same, once each opponent with a turn left has used this pot.",
        "lead_now": "How far `own_best` is above `lowest`.",
        "lead_best": "How far `own_best` is above `lowest_best`.",
        "lead_pass": "How far your hand as it is lies above `lowest_best`.",
        "lead_swap": "Your lead on the next player after your best swap and their reply.",
        "top_best": "How far `own_best` is above `highest_best`.",
    }
)


@entry
def reveal(states: np.ndarray, rows: np.ndarray, hidden: np.ndarray) -> None:
    hidden.view(np.float32)[:] = 0
    for i in range(len(rows)):
        if states[rows[i]].phase != BLIND:
            _reveal(states[rows[i]], hidden[i])


@kernel
def _trio(cards: np.ndarray) -> Trio:
    return as_int(cards[0]), as_int(cards[1]), as_int(cards[2])


@kernel
def _lead(halves: int) -> float:
    """Bring a lead near -1 or 1, because who is ahead matters more than by how much."""
    return halves / (abs(halves) + 1.0)


@kernel
def _reveal(s: Struct, h: Struct) -> None:
    hand, pot = _trio(s.hand[s.to_move]), _trio(s.pot)
    own, own_best = worth(hand), best_from(hand, pot)
    low = low_best = 99
    high = high_best = 0
    is_done = False
    for place in range(1, s.players):
        seat = (s.to_move + place) % s.players
        is_done = is_done or (s.phase == LAST_LAP and seat == s.passer)
        if not s.is_out[seat]:
            theirs = _trio(s.hand[seat])
            best = worth(theirs) if is_done else best_from(theirs, pot)
            if not high:
                _next_player(hand, pot, theirs, is_done, h)
            low, low_best = min(low, worth(theirs)), min(low_best, best)
            high, high_best = max(high, worth(theirs)), max(high_best, best)
    h.own_best, h.own_calls = own_best / 14 - 3, own_best >= THIRTY_ONE
    h.lowest, h.lowest_best = low / 14 - 3, low_best / 14 - 3
    h.highest, h.highest_best = high / 14 - 3, high_best / 14 - 3
    h.lead_now, h.lead_best = _lead(own_best - low), _lead(own_best - low_best)
    h.lead_pass, h.top_best = _lead(own - low_best), _lead(own_best - high_best)


@kernel
def _next_player(hand: Trio, pot: Trio, theirs: Trio, is_done: bool, h: Struct) -> None:
    h.next_worth = worth(theirs) / 14 - 3
    if is_done:
        return
    h.next_best = best_from(theirs, pot) / 14 - 3
    h.next_wants_mine = best_from(theirs, hand) / 14 - 3
    h.next_offers = best_from(hand, theirs) / 14 - 3
    greediest, reply = 0, 0
    for action in range(FIRST_SWAP, ACTIONS):
        mine, left = after(hand, pot, action)
        if worth(mine) > greediest:
            greediest, reply = worth(mine), best_from(theirs, left)
    h.lead_swap, h.next_calls = _lead(greediest - reply), reply >= THIRTY_ONE


def habits(
    positions: np.ndarray, moves: np.ndarray, rounds: np.ndarray, share: float
) -> dict[str, float]:
    before_last_lap, rounds_played = 1 - positions["last_lap"], np.float64(share * len(rounds))
    first_passes = moves["passes"] * before_last_lap
    return {
        "hand_at_first_pass": 22 + 7 * moves["worth"] @ first_passes / first_passes.sum(),
        "swaps_to_31_a_round": moves["makes_31"] @ before_last_lap / rounds_played,
        "decisions_a_round": len(moves) / rounds_played,
    }


ORACLE = Oracle(HIDDEN, reveal, win_chances, habits, ENDINGS)
