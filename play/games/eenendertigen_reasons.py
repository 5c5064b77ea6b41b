"""Why an Eenendertigen move is advised, and what the other hands are thought to be."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kaartspel.agents import Verdict
from kaartspel.agents.advice import beliefs
from kaartspel.agents.eenendertigen.search import worth_after
from kaartspel.envs import Batch
from kaartspel.envs.eenendertigen.state import HALVES, PACK
from kaartspel.play.games.reasons import Reasons, more_often
from kaartspel.play.words import Note, Word, note

NOTABLE = 1  # Points that the next player can get more, on average, after one move than another.
PERHAPS, PROBABLY = 0.25, 0.5
# The word for each rank and each suit, and which cards are of it.
_KINDS = {
    f"many_{sign}": np.array([sign in name for name in PACK.names])
    for sign in PACK.ranks + PACK.suits
}


class EenendertigenReasons(Reasons):
    @property
    def is_toss_up(self) -> bool:
        return self.view["phase"] == "blind"

    def merits(self, best: Verdict) -> list[Note]:
        if self.is_toss_up:
            return [note("reason_blind")]
        if best.move.startswith("swap"):
            return [*self._for_swapping(best.move)]
        key = "reason_to_keep" if self.view["phase"] == "last_lap" else "reason_to_pass"
        risk = note("reason_pass_risk", round(100 * best.facts["loses_life"]))
        has_lives = self.view["settings"]["scoring"] == "lives"
        return [note(key, self.view["worth"])] + [risk] * has_lives

    def against(self, worse: Verdict, best: Verdict) -> list[Note]:
        kept, could_keep = worth_after(self.game, worse.move), worth_after(self.game, best.move)
        lost_chances = more_often("makes_31", best, worse)
        next_31 = more_often("next_makes_31", worse, best)
        facts = {
            "reason_hand": kept < could_keep and (kept, could_keep),
            "reason_next_31": next_31,
            "reason_next_reach": self._feeds_more(worse.move, best.move),
            "reason_other_31": not next_31 and more_often("other_makes_31", worse, best),
            "reason_loses_life": more_often("loses_life", worse, best),
            "reason_own_31": lost_chances and lost_chances[::-1],
        }
        return [note(key, *values) for key, values in facts.items() if values]

    def reading(self) -> list[Note]:
        """Of the next player and whoever has passed, if they have had a turn to go by."""
        seats = dict.fromkeys([self._next, self.view["passer"]])
        return [
            it
            for seat in seats
            if seat is not None and (self.view["known"][seat] or seat == self.view["passer"])
            for it in self._read(seat)
        ]

    def _for_swapping(self, move: str) -> Iterator[Note]:
        worths = {it: worth_after(self.game, it) for it in self.game.legal_moves()}
        now, after, greedy = self.view["worth"], worths[move], max(worths, key=worths.__getitem__)
        if after < worths[greedy] and (reach := self._feeds_more(greedy, move)):
            yield note("reason_blocks", after, {"move": greedy}, worths[greedy], *reach)
        if after > now:
            yield note("reason_gains", now, after)
        if move != "swap all" and self.view["phase"] == "swap" and after < 30.5:
            yield from _prospects(self._cards_after(move)[0])
            if after <= now and after == max(worths[it] for it in worths if it != "pass"):
                yield note("reason_plays_on", after)
        if after <= now:
            reaches = {it: self._reach(it) for it in worths}
            if 0 < reaches[move] < (most := max(reaches.values())):
                yield note("reason_leaves_little", reaches[move], most)

    def _cards_after(self, move: str) -> tuple[list[str], list[str]]:
        """The hand and the pot."""
        hand, pot, swapped = set(self.view["hand"]), set(self.view["pot"]), set(move.split()[1:])
        swapped = hand | pot if move == "swap all" else swapped
        return sorted(hand ^ swapped, key=PACK.card), sorted(pot ^ swapped, key=PACK.card)

    def _feeds_more(self, move: str, other: str) -> tuple[float, float] | None:
        """What the next player can get to after each move, if that is notably more after `move`."""
        more, less = self._reach(move), self._reach(other)
        return (more, less) if 0 < less <= more - NOTABLE else None

    def _reach(self, move: str) -> float:
        """The next player's best hand within one swap, on average; 0 if they never get this pot."""
        pot, trial = self._cards_after(move)[1], self.game.copy()
        is_vuile_was = sorted(it[0] for it in pot) == ["7", "8", "9"]
        if trial.play(move) or trial.to_move != self._next:
            return 0
        if is_vuile_was and self.view["settings"]["vuile_was"] == "always":
            return 0
        a, b, c = self._worlds.states["hand"][:, self._next].T
        swaps = [HALVES[*kept, PACK.card(it)] for it in pot for kept in ((a, b), (a, c), (b, c))]
        return round(float(np.max([HALVES[a, b, c], *swaps], 0) @ self._worlds.weights / 2), 1)

    def _read(self, seat: int) -> Iterator[Note]:
        """Three of a rank or a suit, or else two, that are more than all can see; and the worth."""
        hands, weights = self._worlds.states["hand"][:, seat], self._worlds.weights
        seen = [PACK.card(it) for it in self.view["known"][seat]]
        for count, word, least in (3, "three", PERHAPS), (2, "two", PROBABLY):
            unsure = {key: it for key, it in _KINDS.items() if it[seen].sum() < count}
            chances = {key: weights @ (it[hands].sum(1) >= count) for key, it in unsure.items()}
            if (chance := chances[kind := max(chances, key=chances.__getitem__)]) >= least:
                surety = "probably" if chance >= PROBABLY else "perhaps"
                told = (Word(word=it) for it in (surety, word, kind))
                yield note("reading_holds", {"seat": seat}, *told, round(100 * chance))
                break
        worths = HALVES[*hands.T] / 2
        median = float(np.quantile(worths, 0.5, weights=weights, method="inverted_cdf"))
        higher = round(100 * weights @ (worths > self.view["worth"]))
        yield note("reading_worth", {"seat": seat}, median, self.view["worth"], higher)

    @cached_property
    def _next(self) -> int:
        seats = ((self.seat + step) % self.game.players for step in range(1, self.game.players))
        return next(it for it in seats if not self.view["out"][it])

    @cached_property
    def _worlds(self) -> Batch:
        return beliefs(self.game, self.effort)


def _prospects(hand: list[str]) -> Iterator[Note]:
    """What a third card would make of two that go together."""
    cards = np.array([PACK.card(it) for it in hand])
    for kind, is_of_kind in _KINDS.items():
        if len(pair := cards[is_of_kind[cards]]) == 2:
            third = np.setdiff1d(np.flatnonzero(is_of_kind), pair)
            least = float(HALVES[*pair, third].min() / 2)
            yield note("reason_collects", {"word": kind}, least)
