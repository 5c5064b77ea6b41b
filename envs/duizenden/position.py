"""Duizenden positions as clauses."""

import itertools
from collections import Counter
from collections.abc import Iterator

import numpy as np

from kaartspel.envs.cards import NO_CARD
from kaartspel.envs.clauses import (
    NONE,
    BadPosition,
    Clause,
    Clauses,
    PositionForm,
    as_bits,
    from_bits,
)
from kaartspel.envs.duizenden import melds, view
from kaartspel.envs.duizenden.actions import TAKE
from kaartspel.envs.duizenden.state import (
    CARDS,
    CLAIMING,
    DRAWING,
    HAND,
    JOKER,
    LAYING,
    MOST_CARDS,
    PACK,
    PHASES,
    QUEEN_OF_SPADES,
    RANK,
    RANKS,
)
from kaartspel.envs.jit import Struct, entry
from kaartspel.envs.loops import ALLOWED, STOP_AT_SHOW
from kaartspel.envs.spec import GameSpec

_LOWEST_TOTAL, _MOST_LAPS = -250_000, 10_000  # Beyond what the rules can lead to.


def write(s: Struct, seat: int) -> Iterator[Clause]:
    yield "hand", *PACK.counted(s["hand"][seat])
    yield "pile", *(PACK.listed(s["pile"][: s["pile_size"]]) or [NONE])
    yield "phase", PHASES[s["phase"]]
    if seat == s["to_move"] and s["drawn"] != NO_CARD:
        yield "drew", PACK.names[s["drawn"]]
    if s["has_melded"]:
        yield ("laid",)
    yield from [("totals", *s["totals"][: s["players"]]), ("lap", s["turns"] // s["players"] + 1)]
    for other, own in enumerate(view.melds_by_seat(s)):
        if other != seat:
            yield "cards", other, s["hand_size"][other]
        parts = {
            "melds": [card for meld in own for card in (",", *meld)][1:],
            "holds": PACK.counted(s["known"][other]),
            "discarded": PACK.listed(from_bits(s["discarded"][other])),
            "left": PACK.listed(from_bits(s["declined"][other])),
        }
        yield from ((key, other, *cards) for key, cards in parts.items() if cards)
    if s["reshuffled"]:
        yield from [("reshuffled", s["reshuffled"]), ("recycled", *PACK.counted(s["recycled"]))]


def read(c: Clauses, states: np.ndarray) -> None:
    s = states[0]
    pack = sorted(s["deck"][: s["deck_end"]].tolist())
    if not (hand := c.cards("hand")):
        raise BadPosition("name your cards, as in: hand 5H 6H 9C KD *")
    c.place(hand)
    laid = _read_melds(c, states, pack)
    _read_turn(c, s, hand, laid[c.seat])
    for seat in range(c.players):
        _read_seat(c, s, seat, hand, laid[seat])
    s["reshuffled"] = c.stated("reshuffled", 0, s["reshuffles"], 0)
    _read_pile(c, s, pack)
    c.assume_none("melds")
    c.assume_none("holds")
    rest, hidden = c.unplaced(pack), list[int]()
    if s["reshuffled"]:
        recycled = c.cards("recycled") if c.has("recycled") else rest
        s["recycled"] = np.minimum(_counts(recycled), _counts(pack))
    # The deck is stacked as `redeal` expects it.
    for seat, size in _hidden_sizes(s):
        if seat == c.seat:
            hidden += _listed(_counts(hand) - s["known"][seat])
        else:
            hidden += [rest.pop() for _ in range(size)]
    open_cards = _listed(_counts(pack) - _counts(hidden + rest))
    s["deck"][: len(pack)], s["deck_top"] = hidden + open_cards + rest, len(pack) - len(rest)


def deal(spec: GameSpec, states: np.ndarray, seat: int) -> np.ndarray:
    """Nobody holds a last pair, and whoever has claimed the pile can use its top card."""
    s, rows, place = states[0], np.arange(len(states)), 0
    hands = states["hand"]
    hands[:] = states["known"]
    for holder, size in _hidden_sizes(s):
        for cards in states["deck"][:, place : place + size].T:
            hands[rows, holder, cards] += 1
        place += size
    states["holds"] = (hands > 0) @ (1 << np.arange(CARDS))
    is_possible, mover = np.ones(len(states), bool), s["to_move"]
    for holder in np.flatnonzero(s["hand_size"] == 2).tolist():
        by_rank = hands[:, holder] @ np.eye(RANKS + 1, dtype=np.int8)[RANK]
        is_possible &= by_rank.max(axis=1) < 2
    if s["phase"] == LAYING:  # The queen of spades is the last card only if she was just drawn.
        is_lone = hands[:, mover, QUEEN_OF_SPADES] * (s["hand_size"][mover] == 1) > 0
        if seat != mover:
            states["drawn"] = np.where(is_lone, QUEEN_OF_SPADES, NO_CARD)
        is_possible &= ~is_lone | (states["drawn"] == QUEEN_OF_SPADES)
    if s["phase"] == CLAIMING:
        before, refusals = states.repeat(1), np.empty(len(states), np.int64)
        before["phase"] = DRAWING
        spec.loops.step(before, rows, np.full(len(rows), TAKE), refusals, STOP_AT_SHOW)
        is_possible &= refusals == ALLOWED
    return is_possible


def _counts(cards: list[int]) -> np.ndarray:
    return np.bincount(np.array(cards, np.int64), minlength=CARDS)


def _listed(counts: np.ndarray) -> list[int]:
    return np.repeat(np.arange(CARDS), counts).tolist()


def _hidden_sizes(s: Struct) -> list[tuple[int, int]]:
    """From the mover on, each seat and how many of its cards are not known to all."""
    seats = np.roll(np.arange(s["players"]), -s["to_move"]).tolist()
    return [(seat, int(s["hand_size"][seat] - s["known"][seat].sum())) for seat in seats]


def _read_melds(c: Clauses, states: np.ndarray, pack: list[int]) -> list[int]:
    """Lay the melds, and give how many cards each seat has in them."""
    laid = [0] * c.players
    for seat in range(c.players):
        for meld in " ".join(c.words("melds", seat=seat)).split(","):
            if typed := meld.split():
                faces = [c.card("melds", it.removeprefix("*") or it) for it in typed]
                cards = [JOKER if it[0] == "*" else c.card("melds", it) for it in typed]
                c.place(cards)
                c.unplaced(pack)  # So that there is room for the meld.
                _put(states, seat, *_shape(faces, cards))
                laid[seat] += len(cards)
    return laid


def _shape(faces: list[int], cards: list[int]) -> tuple[int, int, int, int]:
    """A meld as `melds.put` takes it. `faces` has the cards that jokers were declared as.

    The order of the cards only decides what the other jokers stand for.
    """
    declared, found = Counter(it for it in faces if it != JOKER), []
    for is_set, line, by_slot in _melds_of(len(cards)):
        if not declared - Counter(by_slot.values()):
            is_in_order = all(a in (b, JOKER) for a, b in zip(faces, by_slot.values(), strict=True))
            found.append((is_in_order, is_set, line, by_slot))
    if not found:
        raise BadPosition(
            f"{' '.join(PACK.listed(cards))} is no meld: that takes three or more cards, in a row "
            "in one suit or of one rank in different suits; put a comma between two melds",
            "not_a_meld",
        )
    is_in_order, is_set, line, by_slot = max(found, key=lambda it: it[0])
    jokers = dict(by_slot)  # Each real card takes its slot out. Only an ace can have two.
    for place, card in zip(by_slot, cards, strict=True):
        if card != JOKER:
            del jokers[place if is_in_order else next(it for it in jokers if jokers[it] == card)]
    return is_set, line, as_bits(by_slot), as_bits(jokers)


def _melds_of(size: int) -> Iterator[tuple[int, int, dict[int, int]]]:
    """Every meld of this size: whether it is a set, its suit or rank, and its cards by slot."""
    if size >= 3:
        for suit, low in itertools.product(range(4), range(RANKS + 2 - size)):
            yield 0, suit, {it: suit * RANKS + it % RANKS for it in range(low, low + size)}
        for rank, suits in itertools.product(range(RANKS), itertools.combinations(range(4), size)):
            yield 1, rank, {it: it * RANKS + rank for it in suits}


@entry
def _put(states: np.ndarray, owner: int, is_set: int, line: int, slots: int, jokers: int) -> None:
    melds.put(states[0], owner, is_set, line, slots, jokers)


def _read_turn(c: Clauses, s: Struct, hand: list[int], laid: int) -> None:
    s["totals"][: c.players] = totals = c.scores(_LOWEST_TOTAL, s["target"] - 1, 0)
    s["round"] = c.number("round", 1, s["max_rounds"], min(1 + any(totals), s["max_rounds"]))
    s["to_move"] = mover = c.mover()
    has_drawn = c.has("drew") or c.has("laid") or (mover == c.seat and len(hand) + laid == HAND + 1)
    phase = " ".join(c.words("phase", [PHASES[LAYING if has_drawn else DRAWING]])).lower()
    if phase not in PHASES[: LAYING + 1]:
        raise BadPosition("phase is draw, claim or lay")
    s["phase"], s["drawn"] = PHASES.index(phase), NO_CARD
    place = (mover - s["round"] + 1) % c.players  # Counted from the player who started the round.
    s["turns"] = (c.number("lap", 1, _MOST_LAPS, 2) - 1) * c.players + place
    if s["phase"] == LAYING:
        s["has_melded"] = c.has("laid") and not c.words("laid")
    if s["phase"] == LAYING and mover == c.seat and (drawn := c.cards("drew")):
        if len(drawn) > 1 or not (drawn[0] in hand or s["melded"][drawn[0]]):
            raise BadPosition("drew takes one card, which is in your hand or on the table")
        s["drawn"] = drawn[0]


def _read_seat(c: Clauses, s: Struct, seat: int, hand: list[int], laid: int) -> None:
    known, size = c.known(seat, hand), len(hand)
    if seat != c.seat:
        usual = max(HAND - laid + (seat == s["to_move"] and s["phase"] == LAYING), len(known), 3)
        size = c.number("cards", max(len(known), 1), MOST_CARDS, min(usual, MOST_CARDS), seat)
    s["hand_size"][seat], s["known"][seat] = size, _counts(known)
    s["discarded"][seat] = as_bits(c.cards("discarded", seat=seat))
    s["declined"][seat] = as_bits(c.cards("left", seat=seat))


def _read_pile(c: Clauses, s: Struct, pack: list[int]) -> None:
    """Random cards make up for a pile that is left out, or too small for the deck's size."""
    c.place(pile := c.cards("pile"))
    rest = c.generator.permutation(c.unplaced(pack)).tolist()
    deck = len(rest) - sum(size for seat, size in _hidden_sizes(s) if seat != c.seat)
    fewest = int(s["phase"] != LAYING or (c.has("pile") and not pile))
    if (usual := deck - (not c.has("pile"))) < fewest:
        raise BadPosition(
            "the hands, the melds and the pile leave no cards for the deck", "no_deck"
        )
    size = c.stated("deck", fewest, usual, usual)
    unlikely = {QUEEN_OF_SPADES, *(c.cards("recycled") if s["reshuffled"] else ())}
    if more := sorted(rest, key=unlikely.__contains__)[: deck - size]:
        c.place(more)
        c.assumed.append(f"pile {' '.join(PACK.listed(pile := more + pile))}")
    if not pile and s["phase"] != LAYING:
        raise BadPosition("the pile is empty only after it was taken, in phase lay")
    if QUEEN_OF_SPADES in pile[len(more) + 1 :]:
        raise BadPosition("the queen of spades lies in the pile only as its first card", "queen")
    s["pile"][: len(pile)], s["pile_size"] = pile, len(pile)


POSITIONS = PositionForm(
    keywords={
        "hand": "",
        "pile": "stapel",
        "deck": "stok",
        "phase": "fase",
        "drew": "pak pakte gepakt",
        "laid": "legde",
        "totals": "totalen stand",
        "cards": "kaarten",
        "melds": "meld uitgelegd tafel",
        "holds": "heeft",
        "discarded": "gooi gooide",
        "left": "liet",
        "reshuffled": "geschud",
        "recycled": "teruggeschud",
    },
    scores="totals",
    seats=(),
    by_seat={"melds": 0} | dict.fromkeys(["cards", "holds", "discarded", "left"], -1),
    write=write,
    read=read,
    deal=deal,
    impossible="a last pair ends the round, the queen of spades is a last card only when just "
    "drawn, and the pile is claimed only with a use for its top card",
)
