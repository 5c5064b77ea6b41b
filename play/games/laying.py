"""Turning the Duizenden cards that someone picked into moves. The game judges every one.

A way is offered only if its moves, played on a copy, put exactly those cards in exactly that place.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, cast

from kaartspel.envs import Game, IllegalMove
from kaartspel.envs.cards import SUITS
from kaartspel.envs.duizenden.state import PACK
from kaartspel.envs.duizenden.view import DuizendenResult, DuizendenView, Melds
from kaartspel.play.games.base import Blocked, Place, Ways
from kaartspel.play.words import note

_RUNS = [[rank + suit for rank in PACK.ranks + "A"] for suit in SUITS]
_SETS = [[rank + suit for suit in SUITS] for rank in PACK.ranks]
# Every meld of three without a joker.
TRIOS = [set(run[low : low + 3]) for run in _RUNS for low in range(len(run) - 2)]
TRIOS += [set(it) for line in _SETS for it in itertools.combinations(line, 3)]
# Why cards make no move of a kind at all, so that the game cannot be asked.
_NO_MOVE = {"meld": "not_a_meld", "add": "no_fit", "swap": "no_stand_in", "discard": "one_card"}
# The rulings by which legal moves put cards elsewhere than was meant.
_ELSEWHERE = {"meld": "older_meld", "add": "older_meld", "swap": "first_joker"}


class _Aim(NamedTuple):
    place: Place
    cards: list[str]  # What is meant to lie there afterwards.
    orders: list[list[str]]  # The sequences of moves that might do it.


class _Outcome(NamedTuple):
    played: int  # How many of the moves the game allowed.
    rule: str | None  # The rule that is in the way, if any.
    ending: str | None = None
    astray: tuple[str, ...] = ()  # The cards that an older meld got instead.


def ways(game: Game, cards: list[str]) -> Ways:
    """What the mover can do with exactly `cards`, and the rule against each other thing."""
    view = cast(DuizendenView, game.view(game.to_move or 0))
    answer: Ways = {"ways": [], "blocked": []}
    for aim in _aims(view, cards) if _are_at_hand(view, cards) else []:
        tried = [(_try(game, moves, aim, view["melds"]), moves) for moves in aim.orders]
        # Of several refusals, that of the order which got furthest is the one in the way.
        outcome, moves = max(
            tried, key=lambda it: (it[0].rule is None, it[0].played, -len(it[0].astray))
        )
        if outcome.rule:
            answer["blocked"].append(_blocked(aim, outcome.rule, outcome.astray, len(cards)))
        else:
            way = {"cards": aim.cards, "moves": moves, "ending": outcome.ending}
            answer["ways"].append(aim.place | way)  # type: ignore[arg-type]
    answer["blocked"] += _misplaced(view, cards) if view["phase"] == "lay" else []
    for kind in _NO_MOVE:
        rule = _why_no_move(view, cards, kind)
        answer["blocked"].append(Blocked(kind=kind, seat=None, meld=None, rule=rule))
    return answer


def _blocked(aim: _Aim, rule: str, astray: tuple[str, ...], picked: int) -> Blocked:
    blocked: Blocked = {**aim.place, "rule": rule}
    if 0 < len(astray) < picked:
        landed = Counter(aim.cards) - Counter(astray)
        blocked["instead"] = note("remark_can_lay", list(landed.elements()), list(astray))
    return blocked


def _misplaced(view: DuizendenView, cards: list[str]) -> Iterator[Blocked]:
    """The melds at which `cards` could be played, if only they had another owner."""
    for seat, melds in enumerate(view["melds"]):
        for index, meld in enumerate(melds):
            if seat == view["seat"] and len(cards) == 1 and f"*{cards[0]}" in meld:
                yield Blocked(kind="swap", seat=seat, meld=index, rule="own_joker")
            if seat != view["seat"] and cards and any(_shapes(meld, cards)):
                yield Blocked(kind="add", seat=seat, meld=index, rule="not_your_meld")


def _why_no_move(view: DuizendenView, cards: list[str], kind: str) -> str:
    if view["phase"] == "draw":
        return "draw_first"
    if not _are_at_hand(view, cards):
        return "not_held"
    if view["phase"] != "claim":
        return _NO_MOVE[kind]
    if len(view["hand"]) == 1:
        return "add_top"
    top = view["pile"][-1]
    return "twin_of_top" if top != "*" and cards.count(top) > 1 else "meld_top"


def _are_at_hand(view: DuizendenView, cards: list[str]) -> bool:
    claimed = view["pile"][-1:] if view["phase"] == "claim" else []
    return not Counter(cards) - Counter(view["hand"] + claimed)


def _aims(view: DuizendenView, cards: list[str]) -> Iterator[_Aim]:
    me = view["seat"]
    for meld in _shapes([], cards) if len(cards) >= 3 else []:
        place = Place(kind="meld", seat=me, meld=len(view["melds"][me]))
        yield _Aim(place, meld, list(_orders_for_new(meld)))
    for index, old in enumerate(view["melds"][me] if cards else []):
        for meld in _shapes(old, cards):
            place = Place(kind="add", seat=me, meld=index)
            yield _Aim(place, meld, list(_orders_for_adding(old, meld)))
    if len(cards) == 1:
        yield from _swaps(view, cards[0])
        yield _Aim(Place(kind="discard", seat=None, meld=None), cards, [[f"discard {cards[0]}"]])


def _swaps(view: DuizendenView, card: str) -> Iterator[_Aim]:
    for seat, melds in enumerate(view["melds"]):
        for index, old in enumerate(melds if seat != view["seat"] else []):
            if f"*{card}" in old:
                at = old.index(f"*{card}")
                meld = [*old[:at], card, *old[at + 1 :]]
                yield _Aim(Place(kind="swap", seat=seat, meld=index), meld, [[f"swap {card}"]])


def _with(melds: Melds, aim: _Aim) -> Melds:
    """Everyone's melds as they are meant to lie."""
    seat, index = aim.place["seat"], aim.place["meld"]
    if seat is None or index is None:
        return melds
    own = [*melds[seat][:index], aim.cards, *melds[seat][index + 1 :]]
    return [*melds[:seat], own, *melds[seat + 1 :]]


def _try(game: Game, moves: list[str], aim: _Aim, before: Melds) -> _Outcome:
    trial, result = game.copy(), None
    for played, move in enumerate(moves):
        if result:
            return _Outcome(played, "pair_on_the_way")
        try:
            result = trial.play(move)
        except IllegalMove as error:
            return _Outcome(played, error.rule)
    after = cast(DuizendenView | DuizendenResult, result or trial.view(0))["melds"]
    if after == _with(before, aim):
        return _Outcome(len(moves), None, result["ending"] if result else None)
    landed = after[aim.place["seat"] or 0][aim.place["meld"] or 0]
    astray = tuple((Counter(aim.cards) - Counter(landed)).elements())
    return _Outcome(len(moves), _ELSEWHERE[aim.place["kind"]], astray=astray)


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
