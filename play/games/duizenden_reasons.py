"""Why a Duizenden move is advised."""

from collections.abc import Iterable, Iterator
from typing import Any

from kaartspel.agents import Verdict
from kaartspel.envs.duizenden.state import PACK, POINTS
from kaartspel.play.games.laying import TRIOS
from kaartspel.play.games.reasons import Reasons, more_often
from kaartspel.play.words import Note, note

NOTABLE = 5  # Points: the cheapest card.
SELDOM = 0.15


class DuizendenReasons(Reasons):
    def merits(self, best: Verdict) -> list[Note]:
        verb, *words = best.move.split()
        cards, pile = [it for it in words if not it.islower()], self.view["pile"]
        if verb == "draw":  # It is not tried out, since that would tell which card it gives.
            return [*self._for_drawing()][:1]
        trial = self.game.copy()
        result: Any = [trial.play(move) for move in best.line][-1]
        if result:
            return [note("reason_ends_round", result["points"][self.seat])]
        if verb == "take":
            return [note("reason_take", pile[-1:], _points(pile))]
        if verb == "swap":
            return [note("reason_joker", _points(cards))]
        if verb != "discard":
            return [note("reason_lays", _points(cards))]
        takes = best.facts["next_takes"]
        safety = [note("reason_seldom_taken", round(100 * takes))] * (takes <= SELDOM)
        return [*self._for_discarding(cards[0])][:1] + safety

    def against(self, worse: Verdict, best: Verdict) -> list[Note]:
        points = round(best.facts["points"] - worse.facts["points"])
        ends, would_end = worse.facts["ends_round"] == 1, best.facts["ends_round"] == 1
        if points >= NOTABLE and ends != would_end:
            return [note("reason_too_soon" if ends else "reason_way_out", points)]
        facts = {"reason_next_takes": "next_takes", "reason_next_ends": "next_ends_round"}
        shares = {key: more_often(fact, worse, best) for key, fact in facts.items()}
        found = [note(key, *it) for key, it in shares.items() if it]
        return found + [note("reason_points", points)] * (points >= NOTABLE)

    def _for_drawing(self) -> Iterator[Note]:
        hand, (*below, top) = self.view["hand"], self.view["pile"]
        pairs = [it - {top} for it in TRIOS if top in it and it - {top} <= set(hand)]
        if len(hand) >= 3 and top != "*" and not pairs:
            yield note("reason_saves_joker", [top])
        if len(hand) >= 3 and pairs and len(below) < 3:
            yield note("reason_small_pile", len(below) + 1, sorted(pairs[0], key=PACK.card))
        if below:
            yield note("reason_burden", len(below), _points(below))

    def _for_discarding(self, card: str) -> Iterator[Note]:
        hand, legal = self.view["hand"], [it.split() for it in self.game.legal_moves()]
        choices = {words[1] for words in legal if words[0] == "discard"}
        wanted = {it: len(_completing(_without(hand, it))) for it in choices}
        melds = [words[1:] for words in legal if words[0] == "meld" and card not in words]
        if (held := [it for it in melds if set(it) in TRIOS]) and len(hand) > 3:
            yield note("reason_holds_back", held[0], wanted[card])
        if card == "*" or any(words[:2] == ["add", card] for words in legal):
            return
        if hand.count(card) > 1:
            yield note("reason_twin")
        if not _partners(card, hand):
            yield note("reason_loose")
        if wanted[card] == max(wanted.values()) > min(wanted.values()):
            yield note("reason_most_open", wanted[card])
        if _points([card]) == max(_points([it]) for it in choices - {"*"}) > NOTABLE:
            yield note("reason_sheds", _points([card]))
        rest = _without(hand, card)
        if pairs := [sorted(it & rest, key=PACK.card) for it in TRIOS if len(it & rest) == 2]:
            pair = max(pairs, key=_points)  # The dearest cards are those that a beginner gives up.
            yield note("reason_keeps", pair, sorted(_completing(set(pair)), key=PACK.card))


def _points(cards: Iterable[str]) -> int:
    return sum(int(POINTS[PACK.card("*" if it[0] == "*" else it)]) for it in cards)


def _without(hand: list[str], card: str) -> set[str]:
    return set(hand) - ({card} if hand.count(card) == 1 else set())


def _partners(card: str, hand: list[str]) -> set[str]:
    """The cards in `hand` that could lie in a meld of three with `card`."""
    return {other for it in TRIOS if card in it for other in it & set(hand)} - {card}


def _completing(hand: set[str]) -> set[str]:
    """The cards that make a meld with two of `hand`, jokers apart."""
    return {card for it in TRIOS for card in it if it - {card} <= hand}
