"""What one Eenendertigen seat knows, as plain data."""

import numpy as np

from kaartspel.envs.cards import FACE_DOWN, NO_CARD, Row
from kaartspel.envs.eenendertigen.state import BLIND, CARDS, ENDINGS, HALVES, PACK, PHASES, SEATS
from kaartspel.envs.jit import Struct
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.views import RoundResult, View, listed


class EenendertigenView(View):
    phase: str
    hand: list[str]
    worth: float | None
    pot: list[str]
    aside: list[str]
    known: list[list[str]]
    out: list[bool]
    dealer: int
    passer: int | None
    has_called: bool  # Whether the passer called verbied.
    spared: list[int]  # The seats that are or were op de bok.
    laps: int
    deck_size: int


class EenendertigenResult(RoundResult):
    worths: list[float | None]
    pot: list[str]
    losers: list[int]
    lost: list[int]  # Lives, by seat.
    spared: list[int]  # The seats that this round put op de bok.


def scores(s: Struct) -> np.ndarray:
    if not np.count_nonzero(s["highest_wins"]):
        return s["lives"]
    worths = HALVES[tuple(np.moveaxis(s["hand"], -1, 0))] / 2 * s["is_over"][..., None]
    seated = np.arange(SEATS) < s["players"][..., None]
    return np.where(s["highest_wins"][..., None], worths * seated, s["lives"])


def hands(s: Struct) -> list[list[str]]:
    return [PACK.listed(_hand(s, seat)) for seat in range(s["players"])]


def view(s: Struct, shared: View) -> EenendertigenView:
    seat, blind = shared["seat"], s["phase"] == BLIND
    hand = [] if blind and seat == s["dealer"] else _hand(s, seat)
    return {
        **shared,
        "phase": PHASES[s["phase"]],
        "hand": PACK.listed(hand),
        "worth": _worth(hand) if hand else None,
        "pot": [] if blind else PACK.listed(s["pot"]),
        "aside": _names(s["aside"]),
        "known": [_names(cards) for cards in s["known"][: s["players"]]],
        "out": s["is_out"][: s["players"]].astype(bool).tolist(),
        "dealer": int(s["dealer"]),
        "passer": _passer(s),
        "has_called": bool(s["has_called"]),
        "spared": [it for it in range(s["players"]) if s["spared"] >> it & 1],
        "laps": int(s["laps"]),
        "deck_size": int(CARDS - s["deck_top"]),
    }


def shown(s: Struct) -> EenendertigenResult:
    players = int(s["players"])
    held = [[card for card in it if card != NO_CARD] for it in s["hand"].tolist()[:players]]
    worths = [_worth(hand) if hand else None for hand in held]
    points, lives = s["round_points"].tolist()[:players], s["lives"].tolist()
    lost, on_bok = [max(-int(it), 0) for it in points], int(s["spared"])
    # Whoever was op de bok before this round is out after a loss.
    spared = [seat for seat in range(players) if on_bok >> seat & 1 and lost[seat] and lives[seat]]
    return {
        "round": int(s["round"]),
        "ending": ENDINGS[s["ending"]],
        "ended_by": _passer(s),
        "hands": [PACK.listed(hand) for hand in held],
        "worths": worths,
        "pot": PACK.listed(s["pot"].tolist()),
        "losers": [seat for seat in range(players) if points[seat] < 0],
        "lost": lost,
        "spared": spared,
        "scores": listed(scores(s)[:players]),
        "outcomes": [
            _outcome(worths[it], lost[it], lives[it], it in spared) for it in range(players)
        ],
    }


def table(view: EenendertigenView) -> list[Row]:
    rows: list[Row] = [("pot", [view["pot"] or [FACE_DOWN] * 3]), ("vuile was", [view["aside"]])]
    for seat, known in enumerate(view["known"]):
        seen = view["hand"] if seat == view["seat"] else known
        notes = [f"{{{seat}}}"]
        notes += [f"lives {view['scores'][seat]}"] * (view["settings"]["scoring"] == "lives")
        notes += ["op de bok"] * (seat in view["spared"] and not view["out"][seat])
        notes += ["dealer"] * (seat == view["dealer"])
        notes += ["verbied" if view["has_called"] else "passed"] * (seat == view["passer"])
        hand = [] if view["out"][seat] else seen + [FACE_DOWN] * (3 - len(seen))
        rows.append((", ".join(notes), [hand]))
    return rows


def on_offer(view: EenendertigenView) -> str:
    return f"pot {' '.join(view['pot']) or 'face down'}"


def _hand(s: Struct, seat: int) -> list[int]:
    return [card for card in s["hand"][seat].tolist() if card != NO_CARD]


def _worth(hand: list[int]) -> float:
    halves = HALVES.item(*hand)
    return halves / 2 if halves % 2 else halves // 2


def _passer(s: Struct) -> int | None:
    return None if s["passer"] == NOBODY else int(s["passer"])


def _names(cards: int) -> list[str]:
    return PACK.listed(card for card in range(CARDS) if int(cards) >> card & 1)


def _outcome(worth: float | None, lost: int, lives: int, is_spared: bool) -> str:
    if worth is None:
        return ""
    loss = "a life" if lost == 1 else f"{lost} lives"
    left = "plays on op de bok" if is_spared else f"has {lives} left"
    return f"worth {worth}, loses {loss} and {left}" if lost else f"worth {worth}"
