"""Eenendertigen at the table."""

from typing import Any, ClassVar, cast

from kaartspel.agents import Verdict
from kaartspel.envs import Game
from kaartspel.envs.eenendertigen.view import EenendertigenView
from kaartspel.play.games.base import Entry, TableGame, more_often
from kaartspel.play.words import Note, note

_DUTCH = {
    "pass": "pas, passen",
    "keep": "hou, houd, houden",
    "switch": "pot, pot nemen, neem pot, pak pot",
    "swap": "wissel, wisselen, ruil, ruilen",
    "swap all": "alle drie wisselen, alles wisselen, wissel alles, ruil alles, wissel alle drie",
    "": "voor, for",
}


class Eenendertigen(TableGame):
    dutch: ClassVar = {it: word for word, phrases in _DUTCH.items() for it in phrases.split(", ")}

    def describe(self, entry: Entry, before: EenendertigenView, after: Any) -> None:
        notes = entry["notes"]
        if "ending" in after:
            dropped = [seat for seat in after["losers"] if after["scores"][seat] == 0]
            notes += [note("note_out", {"seat": seat}) for seat in dropped]
            return
        if wash := _wash(entry["move"], before, after):
            notes.append(wash)
        if after["phase"] == "last_lap" != before["phase"]:
            notes.append(note("note_swap_all" if entry["move"] == "swap all" else "note_last_lap"))
        elif before["laps"] < after["laps"] == before["settings"]["max_laps"] - 1:
            notes.append(note("note_lap_limit"))

    def remarks(self, view: EenendertigenView) -> list[Note]:
        lap = note("lap_of", view["laps"] + 1, view["settings"]["max_laps"])
        notes = [note("last_lap") if view["phase"] == "last_lap" else lap]
        return notes + ([note("remark_worth", view["worth"])] if view["worth"] else [])

    def reasons(self, game: Game, worse: Verdict, best: Verdict) -> list[Note]:
        kept, could_keep = _worth_after(game, worse.move), _worth_after(game, best.move)
        lost_chances = more_often("makes_31", best, worse)
        next_31 = more_often("next_makes_31", worse, best)
        facts = {
            "reason_hand": kept < could_keep and (kept, could_keep),
            "reason_next_31": next_31,
            "reason_other_31": not next_31 and more_often("other_makes_31", worse, best),
            "reason_loses_life": more_often("loses_life", worse, best),
            "reason_own_31": lost_chances and lost_chances[::-1],
        }
        return [note(key, *values) for key, values in facts.items() if values]

    def merits(self, game: Game, best: Verdict) -> list[Note]:
        """A swap shows what it gains, but a pass needs explaining."""
        if best.move != "pass":
            return []
        view = cast(EenendertigenView, game.view(game.to_move or 0))
        key = "reason_to_keep" if view["phase"] == "last_lap" else "reason_to_pass"
        risk = note("reason_pass_risk", round(100 * best.facts["loses_life"]))
        return [note(key, view["worth"] or 0)] + [risk] * (view["settings"]["scoring"] == "lives")


def _wash(move: str, before: EenendertigenView, after: EenendertigenView) -> Note | None:
    """What `move` did about vuile was. It can happen again at once, until the deck is spent."""
    washed = [card for card in after["aside"] if card not in before["aside"]]
    is_always = before["settings"]["vuile_was"] == "always"
    was_due = before["phase"] == "blind" or (is_always and move.startswith("swap"))
    if was_due and sorted(card[0] for card in after["pot"]) == ["7", "8", "9"]:
        return note("note_vuile_was_spent", washed) if washed else note("note_vuile_was_stays")
    if len(washed) > 3:
        return note("note_vuile_was_again", len(washed) // 3, washed)
    return note("note_vuile_was", washed) if washed else None


def _worth_after(game: Game, move: str) -> float:
    """What the mover's hand is worth after `move`; zero for a dealer, who has not seen it yet."""
    seat, trial = game.to_move or 0, game.copy()
    if move in ("keep", "switch"):
        return 0
    result: Any = trial.play(move)
    return (
        result["worths"][seat]
        if result
        else cast(EenendertigenView, trial.view(seat))["worth"] or 0
    )
