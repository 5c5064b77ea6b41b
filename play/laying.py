"""Turning the Duizenden cards that someone picked into moves. The game judges every one."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from kaartspel.envs import Game, IllegalMove
from kaartspel.envs.cards import SUITS
from kaartspel.envs.duizenden.state import PACK

_RUNS = [[rank + suit for rank in PACK.ranks + "A"] for suit in SUITS]
_SETS = [[rank + suit for suit in SUITS] for rank in PACK.ranks]
Way = dict[str, Any]
Candidate = tuple[Way, list[list[str]]]  # What it comes to, and orders of moves that would do it.


def ways(game: Game, cards: list[str]) -> dict[str, Any]:
    """What the mover can do with exactly `cards`, and by kind of move the rule against the rest."""
    view: dict[str, Any] = dict(game.view(game.to_move or 0))
    found, refusals = [], {"meld": "not_a_meld", "add": "no_fit", "discard": "one_card"}
    for way, orders in _candidates(view, cards):
        outcomes = [_try(game, moves) for moves in orders]
        played = [outcome for outcome in outcomes if not isinstance(outcome, str)]
        if played:
            found.append(way | max(played, key=lambda outcome: len(outcome["moves"])))
        else:
            refusals[way["kind"]] = str(outcomes[0])
    distinct = {tuple(way["moves"]): way for way in reversed(found)}
    return {"ways": list(distinct.values())[::-1], "refusals": refusals}


def _candidates(view: dict[str, Any], cards: list[str]) -> Iterator[Candidate]:
    if len(cards) >= 3:
        for meld in _shapes([], cards):
            yield {"kind": "meld", "cards": meld}, list(_orders_for_new(meld))
    for index, old in enumerate(view["melds"][view["seat"]] if cards else []):
        for meld in _shapes(old, cards):
            yield {"kind": "add", "cards": meld, "meld": index}, list(_orders_for_adding(old, meld))
    if len(cards) == 1:
        for kind in ("swap", "discard") if cards != ["*"] else ("discard",):
            yield {"kind": kind, "cards": cards}, [[f"{kind} {cards[0]}"]]


def _shapes(old: list[str], cards: list[str]) -> Iterator[list[str]]:
    """Every meld that consists of the meld `old` and `cards`, with the jokers declared."""
    size, real = len(old) + len(cards), Counter(card for card in cards if card != "*")
    runs = (run[low : low + size] for run in _RUNS for low in range(len(run) - size + 1))
    sets = (list(suits) for line in _SETS for suits in itertools.combinations(line, size))
    for faces in itertools.chain(runs, sets):
        for places in _places_of(old, faces):
            free = [i for i in range(size) if i not in places]
            if real - Counter(faces[i] for i in free):
                continue
            for jokers in itertools.combinations(free, cards.count("*")):
                if Counter(faces[i] for i in free if i not in jokers) == real:
                    yield [places.get(i, "*" * (i in jokers) + faces[i]) for i in range(size)]


def _places_of(old: list[str], faces: list[str]) -> Iterator[dict[int, str]]:
    """Where the cards of `old` can lie among `faces`."""
    old_faces = [card[-2:] for card in old]
    if not old or _is_set(faces):
        if set(old_faces) <= set(faces):
            yield {faces.index(face): card for face, card in zip(old_faces, old, strict=True)}
        return
    for start in range(len(faces)):
        if faces[start : start + len(old)] == old_faces:
            yield dict(enumerate(old, start))


def _is_set(meld: list[str]) -> bool:
    return meld[0][-2] == meld[1][-2]


def _orders_for_new(meld: list[str]) -> Iterator[list[str]]:
    """Which three cards go first matters after `take`, and when a last pair looms."""
    if _is_set(meld):
        trios = [list(trio) for trio in itertools.combinations(meld, 3)]
    else:
        trios = [meld[low : low + 3] for low in range(len(meld) - 2)]
    for trio in trios:
        for adds in _orders_for_adding(trio, meld):
            yield [f"meld {' '.join(trio)}", *adds]


def _orders_for_adding(old: list[str], meld: list[str]) -> Iterator[list[str]]:
    if _is_set(meld):
        yield [f"add {card} set" for card in meld if card not in old]
        return
    start = next(i for i in range(len(meld)) if meld[i : i + len(old)] == old)
    low = [f"add {card} low" for card in reversed(meld[:start])]
    high = [f"add {card} high" for card in meld[start + len(old) :]]
    yield low + high
    if low and high:
        yield high + low


def _try(game: Game, moves: list[str]) -> dict[str, Any] | str:
    """The moves that get played before the round ends, or the rule that forbids one of them."""
    trial = game.copy()
    for played, move in enumerate(moves, 1):
        try:
            trial.play(move)
        except IllegalMove as error:
            return error.rule
        if trial.last_round and trial.last_round is not game.last_round:
            return {"moves": moves[:played], "last_pair": trial.last_round["ending"] == "last_pair"}
    return {"moves": moves, "last_pair": False}
