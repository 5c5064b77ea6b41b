"""The kind of each Duizenden move, and the cards that it involves."""

import numpy as np

from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.duizenden import actions
from kaartspel.envs.duizenden.actions import TAKE
from kaartspel.envs.duizenden.state import JOKER
from kaartspel.envs.jit import Struct, kernel

_WITH_JOKERS = ("", " with 1 joker", " with 2 jokers", " with 3 jokers")
KINDS = (
    "draw",
    "take",
    *(meld + jokers for meld in ("run", "set") for jokers in _WITH_JOKERS),
    *(f"{add} {end}" for add in ("add", "add joker") for end in actions.END_NAMES),
    "swap",
    "discard",
    "discard joker",
)
SLOTS = 3


def _described(action: int) -> tuple[str, list[int]]:
    """The name of the action's kind, and its cards. A laid joker is the card that it stands for."""
    verb, card, jokers = actions.KIND[action], actions.CARD[action], actions.JOKERS[action]
    if verb == actions.MELD:
        trio = (action - actions.FIRST_MELD) // 8
        meld = "run" if trio < actions.RUNS else "set"
        return meld + _WITH_JOKERS[jokers], actions.TRIOS[trio].tolist()
    if verb == actions.ADD:
        end = actions.END_NAMES[actions.END[action]]
        return f"add joker {end}" if jokers else f"add {end}", [card]
    if verb == actions.SWAP:
        return "swap", [card]
    if verb == actions.DISCARD:
        return "discard joker" if card == JOKER else "discard", [card]
    return "take" if verb == TAKE else "draw", []


_MOVES = [_described(action) for action in range(actions.ACTIONS)]
_KIND = np.array([KINDS.index(kind) for kind, _ in _MOVES])
_CARDS = np.array([cards + [NO_CARD] * (SLOTS - len(cards)) for _, cards in _MOVES])


@kernel
def involved(o: Struct, action: int, cards: np.ndarray) -> int:
    """Write the cards of `action` and give its kind. `take` involves the pile's top card."""
    for slot in range(SLOTS):
        cards[slot] = _CARDS[action, slot]
    if action == TAKE:
        cards[0] = o.pile[0] - 1
    return _KIND[action]
