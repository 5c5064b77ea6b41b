"""Eenendertigen moves as text. A swap's number depends on where its cards lie."""

from typing import Any

import numpy as np

from kaartspel.common.errors import IllegalMove, quoted, unknown
from kaartspel.envs.cards import move_words
from kaartspel.envs.eenendertigen.legality import CHOOSE_FIRST, REFUSALS
from kaartspel.envs.eenendertigen.state import BLIND, FIRST_SWAP, PACK, SHOWN

CALLS = ["keep", "switch", "pass", "verbied", "swap all"]
_SWAPS = [[f"swap {given} {taken}" for taken in PACK.names] for given in PACK.names]
_SWAPPED = {text: (i, j) for i, row in enumerate(_SWAPS) for j, text in enumerate(row)}


def move(s: Any, action: int) -> str:
    if action < FIRST_SWAP:
        return CALLS[action]
    (hand, pot), (mine, theirs) = _cards(s), divmod(action - FIRST_SWAP, 3)
    return _SWAPS[hand[mine]][pot[theirs]]


def moves(s: Any, actions: list[int]) -> list[str]:
    if not actions or max(actions) < FIRST_SWAP:
        return [CALLS[it] for it in actions]
    hand, pot = _cards(s)
    texts = CALLS + [_SWAPS[given][taken] for given in hand for taken in pot]
    return [texts[it] for it in actions]


def action(s: Any, move: str) -> int:
    if not isinstance(move, str) or (move not in _SWAPPED and move not in CALLS):
        move = _tidied(move)
    if move not in _SWAPPED:
        return CALLS.index(move)
    (hand, pot), (given, taken) = _cards(s), _SWAPPED[move]
    if given not in hand:
        card = PACK.names[given]
        raise IllegalMove(f"you give a card from your hand, and {card} is not in it", "not_held")
    if taken not in pot:
        card = PACK.names[taken]
        raise IllegalMove(f"you take a card from the pot, and {card} is not in it", "not_in_pot")
    return FIRST_SWAP + 3 * hand.index(given) + pot.index(taken)


def _tidied(move: str) -> str:
    """A typed move as we write it."""
    verb, rest = move_words(move)
    call = " ".join([verb, *rest]).lower()
    if call in CALLS:
        return call
    if verb != "swap":
        raise IllegalMove(unknown("move", call, [*CALLS, "swap"]))
    if len(rest) != 2:
        raise IllegalMove(
            f"{quoted(move)}: name the card you give and the one you take: swap 7C AH"
        )
    return _SWAPS[PACK.card(rest[0])][PACK.card(rest[1])]


def _cards(s: Any) -> tuple[list[int], list[int]]:
    """The mover's hand and the pot. Even an error must not tell of cards that lie face down."""
    s = np.asarray(s)  # An array's fields are quicker to read than a row's.
    if (phase := s["phase"].item()) == BLIND:
        rule, reason = REFUSALS[CHOOSE_FIRST]
        raise IllegalMove(reason, rule)
    if phase == SHOWN:
        raise IllegalMove("the game is over", "game_over")
    return s["hand"][s["to_move"].item()].tolist(), s["pot"].tolist()
