"""Eenendertigen at the table."""

from typing import Any, ClassVar

from kaartspel.envs.eenendertigen.view import EenendertigenView
from kaartspel.play.games.base import Entry, TableGame
from kaartspel.play.games.eenendertigen_reasons import EenendertigenReasons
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
    reasons = EenendertigenReasons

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
