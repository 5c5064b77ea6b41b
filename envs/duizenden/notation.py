"""Duizenden moves as text. An action means the same in every position."""

from typing import Any

from kaartspel.common.errors import IllegalMove, quoted, unknown
from kaartspel.envs.cards import move_words
from kaartspel.envs.duizenden import actions
from kaartspel.envs.duizenden.state import PACK

_FORMS = {
    "draw": "draw takes no card",
    "take": "take takes no card",
    "meld": "a meld is three cards, a run in one suit or one rank in different suits, with each "
    "joker declared (meld 5H *6H 7H); lengthen it with add",
    "add": "name one card and where it goes: add 8H high, add *4H low or add 5H set",
    "swap": "name the real card that a joker stands for: swap 6H",
    "discard": "name one card: discard 9C or discard *",
}


def _text(action: int) -> str:
    kind, card = actions.KIND[action], PACK.names[actions.CARD[action]]
    if kind == actions.MELD:
        trio, pattern = divmod(action - actions.FIRST_MELD, 8)
        cards = PACK.listed(actions.TRIOS[trio])
        return "meld " + " ".join("*" * (pattern >> i & 1) + cards[i] for i in range(3))
    if kind == actions.ADD:
        return f"add {'*' * actions.JOKERS[action]}{card} {actions.END_NAMES[actions.END[action]]}"
    return ["draw", "take", "", "", f"swap {card}", f"discard {card}"][kind]


def _key(verb: str, rest: list[str]) -> tuple[str, ...]:
    return verb, *(sorted(rest) if verb == "meld" else rest)


MOVES = [_text(action) for action in range(actions.ACTIONS)]
_ACTIONS = {_key(*move_words(text)): action for action, text in enumerate(MOVES)}
_AS_WRITTEN = {text: action for action, text in enumerate(MOVES)}


def move(state: Any, action: int) -> str:
    return MOVES[action]


def action(state: Any, move: str) -> int:
    if isinstance(move, str) and move in _AS_WRITTEN:
        return _AS_WRITTEN[move]
    verb, rest = move_words(move)
    if _key(verb, rest) in _ACTIONS:
        return _ACTIONS[_key(verb, rest)]
    if verb not in _FORMS:
        raise IllegalMove(unknown("move", verb, _FORMS))
    for word in rest[:1] if verb == "add" else rest:
        PACK.card(word.removeprefix("*") or word)
    raise IllegalMove(
        f"{quoted(move)}: {_FORMS[verb]}", "not_a_meld" if verb == "meld" else "notation"
    )
