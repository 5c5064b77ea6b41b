"""Duizenden at the table."""

import contextlib
from typing import ClassVar, cast

from kaartspel.envs import Game, IllegalMove
from kaartspel.envs.cards import move_words
from kaartspel.envs.duizenden.state import PACK
from kaartspel.envs.duizenden.view import DuizendenResult, DuizendenView
from kaartspel.envs.views import RoundResult
from kaartspel.play.games import laying
from kaartspel.play.games.base import Entry, TableGame, Ways
from kaartspel.play.games.duizenden_reasons import DuizendenReasons
from kaartspel.play.words import Note, in_english, note

_DUTCH = {
    "draw": "pak, pakken, pak kaart, kaart pakken, trek",
    "take": "stapel, pak stapel, pak de stapel, stapel pakken, neem",
    "meld": "leg, leg uit, uitleggen",
    "add": "aan, leg aan, aanleggen",
    "swap": "ruil, wissel, inpikken",
    "discard": "gooi, gooi weg, weg, weggooien",
    "high": "hoog",
    "low": "laag",
    "*": "joker",
}


class Duizenden(TableGame):
    dutch: ClassVar = {it: word for word, phrases in _DUTCH.items() for it in phrases.split(", ")}
    reasons = DuizendenReasons

    def can_take_back(self, move: str) -> bool:
        return move.startswith(("take", "meld", "add", "swap"))  # The whole pile lies open.

    def describe(
        self, entry: Entry, before: DuizendenView, after: DuizendenView | DuizendenResult
    ) -> None:
        verb, notes = entry["move"].split()[0], entry["notes"]
        if verb == "take":
            notes.append(note("detail_took", len(before["pile"])))
        if verb in ("meld", "add", "swap"):
            owner, index = entry["meld"] = next(
                [seat, index]
                for seat, melds in enumerate(after["melds"])
                for index, meld in enumerate(melds)
                if [meld] != before["melds"][seat][index : index + 1]
            )
            if verb == "add":
                entry["onto"] = before["melds"][owner][index]
            if verb == "swap":
                notes.append(note("detail_joker_of", {"seat": owner}))
        if verb == "discard" and before["deck_size"] == 0 and "ending" not in after:
            notes.append(note("note_reshuffled", before["reshuffles_left"] - 1))
        if after.get("ending") == "last_pair":
            pair = cast(DuizendenResult, after)["hands"][entry["seat"]]
            notes.append(note("note_last_pair", pair))

    def ways(self, game: Game, cards: list[str]) -> Ways:
        return laying.ways(game, cards)

    def warning(self, move: str, result: RoundResult) -> str | None:
        if move == "draw" or result["ending"] == "went_out":
            return None
        return f"warning_{result['ending']}"

    def remarks(self, view: DuizendenView) -> list[Note]:
        drawn = [note("remark_drew", [view["drawn"]])] if view["drawn"] else []
        return [note("reshuffles_left", view["reshuffles_left"]), *drawn]

    def understand(self, game: Game, typed: str) -> list[str]:
        """Also takes a meld of any length, and leaves out what can only be one thing."""
        (move,) = super().understand(game, typed)
        for text in move, move.replace("* ", "*"):
            with contextlib.suppress(IllegalMove):
                return [game.move(game.action(text))]
        verb, cards = move_words(move)
        if verb not in ("meld", "add") or not set(cards) <= set(PACK.names):
            return [move]
        answer = self.ways(game, cards)
        found = [way["moves"] for way in answer["ways"] if way["kind"] == verb]
        if len(found) > 1:
            raise IllegalMove(f"say which: {'; or '.join(', '.join(it) for it in found[:6])}")
        if not found:
            blocked = next(it for it in answer["blocked"] if it["kind"] == verb)
            told = [in_english(note(f"rule_{blocked['rule']}"))]
            told += [in_english(blocked["instead"])] if "instead" in blocked else []
            raise IllegalMove(" ".join(told), blocked["rule"])
        return found[0]
