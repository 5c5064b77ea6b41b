"""Eenendertigen moves as text. A swap's number depends on where its cards lie."""

from typing import Any

from kaartspel.common.errors import IllegalMove, quoted, unknown
from kaartspel.envs.cards import move_words
from kaartspel.envs.eenendertigen.legality import CHOOSE_FIRST, REFUSALS
from kaartspel.envs.eenendertigen.state import BLIND, FIRST_SWAP, PACK, SHOWN

CALLS = ["keep", "switch", "pass", "verbied", "swap all"]


def move(s: Any, action: int) -> str:
    if action < FIRST_SWAP:
        return CALLS[action]
    hand, pot = _cards(s)
    mine, theirs = divmod(action - FIRST_SWAP, 3)
    return f"swap {PACK.names[hand[mine]]} {PACK.names[pot[theirs]]}"


def action(s: Any, move: str) -> int:
    verb, rest = move_words(move)
    call = " ".join([verb, *rest]).lower()
    if call in CALLS:
        return CALLS.index(call)
    if verb != "swap":
        raise IllegalMove(unknown("move", call, [*CALLS, "swap"]))
    if len(rest) != 2:
        raise IllegalMove(
            f"{quoted(move)}: name the card you give and the one you take: swap 7C AH"
        )
    given, taken = map(PACK.card, rest)
    hand, pot = _cards(s)
    if given not in hand:
        raise IllegalMove(f"you give a card from your hand, and {rest[0]} is not in it", "not_held")
    if taken not in pot:
        raise IllegalMove(f"you take a card from the pot, and {rest[1]} is not in it", "not_in_pot")
    return FIRST_SWAP + 3 * hand.index(given) + pot.index(taken)


def _cards(s: Any) -> tuple[list[int], list[int]]:
    """The mover's hand and the pot. Even an error must not tell of cards that lie face down."""
    if s["phase"] == BLIND:
        rule, reason = REFUSALS[CHOOSE_FIRST]
        raise IllegalMove(reason, rule)
    if s["phase"] == SHOWN:
        raise IllegalMove("the game is over", "game_over")
    return s["hand"][s["to_move"]].tolist(), s["pot"].tolist()
