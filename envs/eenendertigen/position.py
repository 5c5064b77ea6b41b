"""Eenendertigen positions as clauses."""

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
from kaartspel.envs.eenendertigen.state import (
    BLIND,
    CARDS,
    HALVES,
    LAST_LAP,
    LAST_TURN,
    MOST_LIVES,
    PACK,
    RANKS,
    SWAPPING,
    THIRTY_ONE,
)
from kaartspel.envs.jit import Struct
from kaartspel.envs.loops import MOST_ROUNDS, NOBODY
from kaartspel.envs.spec import GameSpec

_PACK = range(CARDS)


def write(s: Struct, seat: int) -> Iterator[Clause]:
    seats, is_blind = range(s["players"]), s["phase"] == BLIND
    if _sees_hand(s, seat):
        yield "hand", *PACK.listed(s["hand"][seat])
    yield "pot", *(["closed"] if is_blind else PACK.listed(s["pot"]))
    if s["aside"]:
        yield "aside", *PACK.listed(from_bits(s["aside"]))
    if not s["highest_wins"]:
        yield "lives", *s["lives"][seats]
    if s["spared"]:
        yield "bok", *from_bits(s["spared"])
    yield "dealer", s["dealer"]
    if not is_blind:
        yield "lap", s["laps"] + 1
    if s["phase"] == LAST_LAP:
        yield "verbied" if s["has_called"] else "passed", s["passer"]
    for other in seats:
        has_swapped = s["last_swap"][other, 0] != NO_CARD
        if has_swapped:
            yield "swapped", other, *PACK.listed(s["last_swap"][other])
        # Where `_read_moves` would assume cards, the text has to say that there are none.
        for key, field, is_assumed in (
            ("holds", "known", has_swapped),
            ("gave", "given", has_swapped),
            ("left", "declined", other == _last_mover(s)),
        ):
            if (cards := from_bits(s[field][other])) or is_assumed:
                yield key, other, *(PACK.listed(cards) or [NONE])


def read(c: Clauses, states: np.ndarray) -> None:
    s = states[0]
    _read_lives(c, s)
    _read_turn(c, s)
    hand = []
    if _sees_hand(s, c.seat):
        if not c.has("hand"):
            raise BadPosition("name your three cards, as in: hand AH KH 7C")
        hand = _three(c, "hand", [])
    if s["phase"] == BLIND:
        return _lay_out(c, s, {c.seat: hand}, [], [])
    c.place(aside := sorted(c.cards("aside")))
    if sorted(it % RANKS for it in aside) != sorted([0, 1, 2] * (len(aside) // 3)):
        raise BadPosition("aside: vuile was is a seven, an eight and a nine")
    held = {seat: c.known(seat, hand) for seat in _in_order(s)}
    if (most := max(map(len, held.values()))) > 3:
        raise BadPosition(f"holds: a hand has three cards, not {most}")
    _read_lap(c, s, held)
    pot = _three(c, "pot", sorted(c.generator.permutation(c.unplaced(_PACK))[:3]))
    for seat in held:
        _read_moves(c, s, seat, held[seat], hand, pot)
    c.assume_none("passed", "verbied")
    c.assume_none("holds", "swapped")
    _lay_out(c, s, held | {c.seat: hand}, pot, aside)


def deal(spec: GameSpec, states: np.ndarray, seat: int) -> np.ndarray:
    """Until the last lap, a player who has 31 calls verbied."""
    s, order = states[0], _in_order(states[0])
    threes = np.sort(states["deck"][:, : 3 * len(order) + 3].reshape(len(states), -1, 3))
    states["hand"][:, order], states["pot"] = threes[:, :-1], threes[:, -1]
    has_31 = {it: HALVES[tuple(states["hand"][:, it].T)] >= THIRTY_ONE for it in order}
    is_possible, free = np.ones(len(states), bool), {int(s["to_move"])}
    if s["phase"] == LAST_LAP:
        later = _in_order(s, after=s["passer"])
        free = set(later[: later.index(s["to_move"])])
    for other in _have_moved(s) - free:
        is_possible &= has_31[other] == (s["has_called"] and other == s["passer"])
    return is_possible


def _sees_hand(s: Struct, seat: int) -> bool:
    return not s["is_out"][seat] and not (s["phase"] == BLIND and seat == s["dealer"])


def _in_order(s: Struct, after: int | None = None) -> list[int]:
    """The seats that are still in, from the left of the dealer or of the seat `after`."""
    first = int(s["dealer"] if after is None else after) + 1
    seats = ((first + place) % int(s["players"]) for place in range(s["players"]))
    return [seat for seat in seats if not s["is_out"][seat]]


def _have_moved(s: Struct) -> set[int]:
    """The seats that have had a turn in this round."""
    order = _in_order(s)
    if s["phase"] == BLIND:
        return set()
    turns = order.index(s["to_move"])
    has_gone_round = s["laps"] or (s["phase"] == LAST_LAP and turns < order.index(s["passer"]))
    return set(order if has_gone_round else order[:turns])


def _last_mover(s: Struct) -> int:
    before = _in_order(s, after=s["to_move"] - 1)[-1]
    return before if before in _have_moved(s) else NOBODY


def _read_lives(c: Clauses, s: Struct) -> None:
    if s["highest_wins"]:
        return
    most = s["starting_lives"] if "lives" in c.rules else MOST_LIVES
    lives = c.scores(0, most, s["starting_lives"])
    if max(lives) > s["starting_lives"]:
        s["starting_lives"] = c.rules["lives"] = max(lives)
    if np.count_nonzero(lives) < 2:
        raise BadPosition("lives: at least two players must still be in")
    s["lives"][: c.players], s["is_out"][: c.players] = lives, np.equal(lives, 0)
    s["round"] = c.stated("round", 1, MOST_ROUNDS // 2, 1)
    if s["last_chance"]:  # If someone is out, the last chance has been used.
        spared = c.numbers("bok", 0, c.players - 1, np.flatnonzero(s["is_out"])[:1])
        if any(lives[seat] > 1 for seat in spared):
            raise BadPosition("bok: a player op de bok has one life")
        s["spared"] = as_bits(spared)


def _read_turn(c: Clauses, s: Struct) -> None:
    is_blind = c.has("pot") and c.words("pot") == ["closed"]
    if is_blind and s["open_pot"]:
        raise BadPosition("with open_pot the pot is never closed")
    if c.has("verbied") and s["after_31"] != LAST_TURN:
        raise BadPosition("play goes on after verbied only with after_31=last_turn")
    mover, call = c.mover(), "verbied" if c.has("verbied") else "passed"
    passers = [] if is_blind else c.numbers(call, 0, c.players - 1)
    s["passer"] = min(passers, key=lambda it: (it - mover) % c.players, default=NOBODY)
    s["has_called"] = call == "verbied" and bool(passers)
    s["phase"] = BLIND if is_blind else LAST_LAP if passers else SWAPPING
    # If others have moved, let all of them have; if not, the mover is the first.
    has_begun = any(c.has(key, it) for key in c.form.by_seat for it in range(c.players))
    is_last = has_begun or s["phase"] == LAST_LAP or (is_blind and not c.has("hand"))
    dealer = mover if is_last else _in_order(s, after=mover - 1)[-1]
    s["dealer"] = c.number("dealer", 0, c.players - 1, dealer)
    s["to_move"] = s["dealer"] if is_blind and not c.has("turn") else mover
    for key, field in ("turn", "to_move"), ("dealer", "dealer"), (call, "passer"):
        if s[field] != NOBODY and s["is_out"][s[field]]:
            raise BadPosition(f"{key}: seat {s[field]} has no lives left", "is_out")
    if s["to_move"] == s["passer"] or (is_blind and s["to_move"] != s["dealer"]):
        raise BadPosition(f"it cannot be the turn of seat {s['to_move']}")


def _read_lap(c: Clauses, s: Struct, held: dict[int, list[int]]) -> None:
    """It takes a lap for each card that a player was seen to take, and one more to pass."""
    swaps = max(len(cards) for seat, cards in held.items() if seat != s["to_move"])
    lap = np.clip(swaps + (s["phase"] == LAST_LAP), 1, s["max_laps"])
    s["laps"] = c.number("lap", 1, s["max_laps"], lap) - 1


def _three(c: Clauses, key: str, default: list[int]) -> list[int]:
    if len(cards := c.cards(key, default)) != 3:
        raise BadPosition(f"a {key} has three cards, not {len(cards)}")
    c.place(cards)
    return cards


def _read_moves(
    c: Clauses, s: Struct, seat: int, known: list[int], hand: list[int], pot: list[int]
) -> None:
    """A swap shows a card that its player holds, and the last mover left what is in the pot."""
    if len(swap := c.cards("swapped", seat=seat)) not in (0, 2):
        raise BadPosition("swapped takes the card that was given and the one that was taken")
    s["last_swap"][seat] = swap or NO_CARD
    may_hold = hand if seat == c.seat else c.unplaced(_PACK)
    if swap and swap[1] in may_hold and not c.has("holds", seat):
        known += c.cards("holds", swap[1:], seat)
        c.place(known if seat != c.seat else [])
    given = c.cards("gave", swap[:1], seat)
    left = c.cards("left", sorted(set(pot) - set(swap)) if seat == _last_mover(s) else [], seat)
    s["known"][seat], s["given"][seat], s["declined"][seat] = map(as_bits, (known, given, left))


def _lay_out(
    c: Clauses, s: Struct, held: dict[int, list[int]], pot: list[int], aside: list[int]
) -> None:
    """Stack the deck as a deal takes it: the hands, the pot, and then what was put aside."""
    rest, deck = c.unplaced(_PACK), list[int]()
    for three in [*(held.get(seat, []) for seat in _in_order(s)), pot]:
        deck += sorted(three) + rest[: 3 - len(three)]
        del rest[: 3 - len(three)]
    s["deck_top"] = 3 * len(_in_order(s)) + 3 + len(aside)
    s["aside"], s["hand"] = as_bits(aside), NO_CARD
    if s["deck_top"] > CARDS:
        raise BadPosition("aside: this leaves too few cards for the hands")
    s["deck"] = deck + aside + rest


POSITIONS = PositionForm(
    keywords={
        "hand": "kaarten",
        "pot": "",
        "aside": "opzij",
        "lives": "levens",
        "bok": "",
        "dealer": "deler gever",
        "passed": "pass pas past paste gepast",
        "verbied": "",
        "swapped": "swap wissel wisselde ruil ruilde",
        "holds": "heeft",
        "gave": "gaf",
        "left": "liet",
    },
    scores="lives",
    seats=("dealer", "passed", "verbied", "bok"),
    by_seat=dict.fromkeys(["swapped", "holds", "gave", "left"], -1),
    write=write,
    read=read,
    deal=deal,
    impossible="a player with 31 or 32 calls verbied at once, and nobody else can",
)
