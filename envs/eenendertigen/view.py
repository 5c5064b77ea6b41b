"""What one Eenendertigen seat knows, as plain data."""

from typing import Any

from kaartspel.envs.cards import FACE_DOWN, NO_CARD, Row
from kaartspel.envs.eenendertigen.state import BLIND, CARDS, ENDINGS, HALVES, PACK, PHASES
from kaartspel.envs.loops import NOBODY


def scores(s: Any) -> list[float]:
    if not s["highest_wins"]:
        return s["lives"][: s["players"]].tolist()
    return [_worth(_hand(s, seat)) if s["is_over"] else 0 for seat in range(s["players"])]


def hands(s: Any) -> list[list[str]]:
    return [PACK.listed(_hand(s, seat)) for seat in range(s["players"])]


def view(s: Any, seat: int) -> dict[str, Any]:
    blind = s["phase"] == BLIND
    hand = [] if blind and seat == s["dealer"] else _hand(s, seat)
    return {
        "phase": PHASES[s["phase"]],
        "hand": PACK.listed(hand),
        "worth": _worth(hand) if hand else None,
        "pot": [] if blind else PACK.listed(s["pot"]),
        "aside": _names(s["aside"]),
        "known": [_names(cards) for cards in s["known"][: s["players"]]],
        "out": s["is_out"][: s["players"]].astype(bool).tolist(),
        "dealer": int(s["dealer"]),
        "passer": _passer(s),
        "laps": int(s["laps"]),
        "deck_size": int(CARDS - s["deck_top"]),
    }


def shown(s: Any) -> dict[str, Any]:
    seats = range(s["players"])
    return {
        "ending": ENDINGS[s["ending"]],
        "ended_by": _passer(s),
        "hands": hands(s),
        "worths": [_worth(_hand(s, seat)) if _hand(s, seat) else None for seat in seats],
        "pot": PACK.listed(s["pot"]),
        "losers": [seat for seat in seats if s["round_points"][seat] < 0],
        "scores": scores(s),
        "outcomes": [_outcome(s, seat) for seat in seats],
    }


def table(view: dict[str, Any]) -> list[Row]:
    rows: list[Row] = [("pot", [view["pot"] or [FACE_DOWN] * 3]), ("vuile was", [view["aside"]])]
    for seat, known in enumerate(view["known"]):
        seen = view["hand"] if seat == view["seat"] else known
        notes = [f"{{{seat}}}"]
        notes += [f"lives {view['scores'][seat]}"] * (view["settings"]["scoring"] == "lives")
        notes += ["dealer"] * (seat == view["dealer"]) + ["passed"] * (seat == view["passer"])
        hand = [] if view["out"][seat] else seen + [FACE_DOWN] * (3 - len(seen))
        rows.append((", ".join(notes), [hand]))
    return rows


def _hand(s: Any, seat: int) -> list[int]:
    return [card for card in s["hand"][seat].tolist() if card != NO_CARD]


def _worth(hand: list[int]) -> float:
    halves = int(HALVES[tuple(hand)])
    return halves / 2 if halves % 2 else halves // 2


def _passer(s: Any) -> int | None:
    return None if s["passer"] == NOBODY else int(s["passer"])


def _names(cards: int) -> list[str]:
    return PACK.listed(card for card in range(CARDS) if int(cards) >> card & 1)


def _outcome(s: Any, seat: int) -> str:
    if not _hand(s, seat):
        return ""
    loss = f", loses a life and has {s['lives'][seat]} left" if s["round_points"][seat] < 0 else ""
    return f"worth {_worth(_hand(s, seat))}{loss}"
