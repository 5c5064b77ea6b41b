"""What one Duizenden seat knows, as plain data."""

import numpy as np

from kaartspel.envs.cards import FACE_DOWN, Row
from kaartspel.envs.duizenden.state import ENDINGS, PACK, PHASES, POINTS, RANKS
from kaartspel.envs.jit import Struct
from kaartspel.envs.views import RoundResult, View

Melds = list[list[list[str]]]  # By seat, oldest first.


class DuizendenView(View):
    phase: str
    first_turn: bool
    hand: list[str]
    drawn: str | None
    pile: list[str]  # Bottom card first.
    deck_size: int
    reshuffles_left: int
    hand_sizes: list[int]
    known: list[list[str]]
    melds: Melds
    table_points: list[int]


class DuizendenResult(RoundResult):
    melds: Melds
    pile: list[str]
    table_points: list[int]
    hand_points: list[int]
    points: list[int]


def scores(s: Struct) -> np.ndarray:
    return s["totals"]


def hands(s: Struct) -> list[list[str]]:
    return [PACK.counted(hand) for hand in s["hand"][: s["players"]]]


def view(s: Struct, shared: View) -> DuizendenView:
    seat, players = shared["seat"], s["players"]
    has_drawn = seat == s["to_move"] and s["drawn"] >= 0
    return {
        **shared,
        "phase": PHASES[s["phase"]],
        "first_turn": bool(s["turns"] < players),
        "hand": PACK.counted(s["hand"][seat]),
        "drawn": PACK.names[s["drawn"]] if has_drawn else None,
        "pile": PACK.listed(s["pile"][: s["pile_size"]]),
        "deck_size": int(s["deck_end"] - s["deck_top"]),
        "reshuffles_left": int(s["reshuffles"] - s["reshuffled"]),
        "hand_sizes": s["hand_size"][:players].tolist(),
        "known": [PACK.counted(cards) for cards in s["known"][:players]],
        "melds": melds_by_seat(s),
        "table_points": s["table_points"][:players].tolist(),
    }


def shown(s: Struct) -> DuizendenResult:
    laid = s["table_points"][: s["players"]].tolist()
    held = (s["hand"][: s["players"]] @ POINTS).tolist()
    totals = s["totals"][: s["players"]].tolist()
    points = s["round_points"][: s["players"]].astype(int).tolist()
    return {
        "round": int(s["round"]),
        "ending": ENDINGS[s["ending"]],
        "ended_by": int(s["ended_by"]),
        "hands": hands(s),
        "melds": melds_by_seat(s),
        "pile": PACK.listed(s["pile"][: s["pile_size"]]),
        "table_points": laid,
        "hand_points": held,
        "points": points,
        "scores": totals,
        "outcomes": list(map(_outcome, laid, held, points, totals)),
    }


def table(view: DuizendenView) -> list[Row]:
    rows: list[Row] = [(f"pile, beside a deck of {view['deck_size']}", [view["pile"]])]
    for seat, known in enumerate(view["known"]):
        hidden = [FACE_DOWN] * (view["hand_sizes"][seat] - len(known))
        hand = view["hand"] if seat == view["seat"] else known + hidden
        rows.append((f"{{{seat}}}, total {view['scores'][seat]}", [hand]))
        rows.append((f"  melds, worth {view['table_points'][seat]}", view["melds"][seat]))
    return rows


def on_offer(view: DuizendenView) -> str:
    return f"top {' '.join(view['pile'][-1:])} of {len(view['pile'])}"


def just_seen(view: DuizendenView) -> str:
    return view["drawn"] or ""


def _outcome(laid: int, held: int, points: int, total: int) -> str:
    extra = f" {points - laid + held:+} by a house rule" if points != laid - held else ""
    return f"{laid} laid - {held} in hand{extra} = {points}, total {total}"


def melds_by_seat(s: Struct) -> Melds:
    melds: Melds = [[] for _ in range(s["players"])]
    for meld in range(s["melds"]):
        melds[s["meld_owner"][meld]].append(_meld(s, meld))
    return melds


def _meld(s: Struct, meld: int) -> list[str]:
    line, slots, jokers = (int(s[f"meld_{part}"][meld]) for part in ("line", "slots", "jokers"))
    if s["meld_is_set"][meld]:
        cards = [suit * RANKS + line for suit in range(4)]
    else:
        cards = [line * RANKS + rank for rank in (*range(RANKS), 0)]
    return [
        "*" * (jokers >> slot & 1) + PACK.names[card]
        for slot, card in enumerate(cards)
        if slots >> slot & 1
    ]
