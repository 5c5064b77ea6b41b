"""All that one seat has seen of a `Round`, and other rounds that would have looked the same."""

import functools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from scipy import optimize, sparse

from kaartspel.envs.cards import FACE_DOWN
from kaartspel.envs.dealing import Round
from kaartspel.envs.errors import IllegalMove
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.registry import GAMES
from kaartspel.envs.spec import Settings


def recalled(round_: Round, seat: int) -> str:
    """A line for the deal and each move: the cards that came into view, and who is to move."""
    lines, before = [f"seat {seat}"], None
    for step in round_.steps:
        news = _news(round_.game, round_.settings, seat, before, step.after)
        lines.append(f"{step.move}; {news}")
        before = step.after
    return "\n".join(lines)


def resampled(round_: Round, seat: int, generator: np.random.Generator) -> list[int]:
    """The cards and actions of a round that `seat` cannot tell from this one.

    They are drawn from what the seat knows alone, until the same moves replay. A deal or move
    that still waits for cards is left out.
    """
    puzzle = _puzzle(round_, seat)
    while True:
        history = _replayed(round_, iter(puzzle.solved(generator)))
        if history is not None:
            return history


class _Sight(NamedTuple):
    rows: list[tuple[str, Counter[str]]]  # The cards that lie open, by row of the table.
    hidden: list[Counter[int]]  # The other cards in each hand.
    open: Counter[int]
    own: Counter[int]  # The open cards of the seat's own hand.


@functools.lru_cache(4096)
def _sight(game: str, settings: Settings, seat: int, state: bytes) -> _Sight:
    spec = GAMES[game]
    s = np.frombuffer(state, spec.state)[0]
    view: Any = spec.seen(s, settings, seat)
    names = [f"seat {it}" for it in range(settings.players)]
    rows = [
        (label.format(*names), Counter(it for group in groups for it in group if it != FACE_DOWN))
        for label, groups in spec.table(view)
    ]
    known = view.get("known", [[]] * settings.players)
    if s["to_move"] == NOBODY:
        known = spec.shown(s)["hands"]
        rows += [(f"{name} shows", Counter(hand)) for name, hand in zip(names, known, strict=True)]

    def counted(cards: Any) -> Counter[int]:
        return Counter(spec.pack.card(card) for card in cards if card in spec.pack.names)

    seen = counted(card for _, cards in rows for card in cards.elements())
    hands = [counted(hand) for hand in spec.hands(s)]
    hidden = [
        it - (seen if other == seat else counted(known[other])) for other, it in enumerate(hands)
    ]
    rows = [(label.split(",")[0].strip(), cards) for label, cards in rows]
    return _Sight(rows, hidden, seen, hands[seat] & seen)


@functools.lru_cache(16_384)
def _news(game: str, settings: Settings, seat: int, before: bytes | None, after: bytes) -> str:
    rows = _sight(game, settings, seat, after).rows
    old = dict(enumerate(_sight(game, settings, seat, before).rows)) if before else {}
    news = []
    for number, (label, cards) in enumerate(rows):
        if new := cards - old.get(number, ("", Counter()))[1]:
            news.append(f"{label}: {' '.join(sorted(new.elements()))}")
    mover = np.frombuffer(after, GAMES[game].state)[0]["to_move"]
    return "; ".join([*news, f"seat {mover} to move" if mover != NOBODY else "over"])


class _Shown(NamedTuple):
    """A card that came out of a hidden hand, and the draws that it may have come from."""

    card: int
    seat: int
    draws: tuple[int, ...]


class _Puzzle(NamedTuple):
    """Draws are numbered in the order of dealing, and each reshuffle starts a new deck."""

    seen: list[int | None]  # By draw: its card, if that was seen.
    deck_of: list[int]  # By draw.
    unseen: list[Counter[int]]  # By deck.
    shown: list[_Shown]

    def see(self, draws: list[int], cards: list[int]) -> None:
        for draw in draws:
            self.seen[draw] = cards[draw]
            self.unseen[self.deck_of[draw]][cards[draw]] -= 1

    def solved(self, generator: np.random.Generator) -> list[int]:
        """A card for every draw."""
        cards: list[Any] = self.seen.copy()
        left = [deck.copy() for deck in self.unseen]
        for it, deck in zip(self.shown, self._origins(generator), strict=True):
            free = [draw for draw in it.draws if cards[draw] is None and self.deck_of[draw] == deck]
            cards[free[generator.integers(len(free))]] = it.card
            left[deck][it.card] -= 1
        rest = [generator.permutation(sorted(deck.elements())).tolist() for deck in left]
        draws = zip(cards, self.deck_of, strict=True)
        return [rest[deck].pop() if card is None else card for card, deck in draws]

    def _origins(self, generator: np.random.Generator) -> list[int]:
        """The deck of each shown card. Picking them one by one would run into dead ends."""
        if len(self.unseen) == 1 or not self.shown:
            return [0] * len(self.shown)
        size, decks = len(self.shown), len(self.unseen)
        cards, seats = np.array([it[:2] for it in self.shown]).T
        copies = [[deck[card] for deck in self.unseen] for card in cards]
        draws = [np.bincount([self.deck_of[d] for d in it.draws], None, decks) for it in self.shown]

        def at_most(groups: np.ndarray, limits: Any) -> optimize.LinearConstraint:
            by_deck = sparse.kron(groups.astype(float), sparse.eye(decks))
            return optimize.LinearConstraint(by_deck, 0, np.ravel(limits))

        constraints = [
            optimize.LinearConstraint(sparse.kron(sparse.eye(size), np.ones(decks)), 1, 1),
            at_most(cards == cards[:, None], copies),
            at_most(np.tril(seats == seats[:, None]), draws),  # A seat shows no more than it drew.
        ]
        costs = generator.random(size * decks)
        found = optimize.milp(costs, integrality=np.ones_like(costs), constraints=constraints)
        return found.x.reshape(size, decks).argmax(axis=1).tolist()


@functools.lru_cache(8)
def _puzzle(round_: Round, seat: int) -> _Puzzle:
    """Follow each card that was dealt: into view, or into a hand and perhaps out of it again."""
    puzzle = _Puzzle([], [], [Round.start(round_.spec, round_.settings).deck()], [])
    cards: list[int] = []
    held: list[Counter[int]] = [Counter() for _ in range(round_.settings.players)]
    draws: list[list[int]] = [[] for _ in held]
    loose: list[int] = []  # Draws that are in no hidden hand, and have not been seen.
    for step in round_.steps:
        loose += range(len(cards), len(cards) + len(step.cards))
        cards += step.cards
        puzzle.seen.extend([None] * len(step.cards))
        puzzle.deck_of.extend([len(puzzle.unseen) - 1] * len(step.cards))
        sight = _sight(round_.game, round_.settings, seat, step.after)
        for other, hand in enumerate(sight.hidden):
            for card in sorted((held[other] - hand).elements()):
                puzzle.shown.append(_Shown(card, other, tuple(draws[other])))
            # Hands are dealt seat by seat, so of two equal cards the first is the lower seat's.
            draws[other] += _taken(loose, cards, hand - held[other])
            if other == seat and step is round_.steps[0]:
                puzzle.see(_taken(loose, cards, sight.own), cards)
        held = sight.hidden
        puzzle.see(_taken(loose, cards, sight.open), cards)
        s = round_.read(step.after)
        if s["reshuffled"] == len(puzzle.unseen):
            puzzle.unseen.append(Counter(s["deck"][s["deck_top"] : s["deck_end"]].tolist()))
    return puzzle


def _taken(loose: list[int], cards: list[int], wanted: Counter[int]) -> list[int]:
    """Take the first draws that hold the `wanted` cards out of `loose`."""
    wanted, found = wanted.copy(), []
    for draw in loose.copy():
        if wanted[cards[draw]]:
            wanted[cards[draw]] -= 1
            loose.remove(draw)
            found.append(draw)
    return found


def _replayed(round_: Round, cards: Iterator[int]) -> list[int] | None:
    """The history with these `cards`, or None if the moves do not go as they did."""
    spec, twin, history = round_.spec, Round.start(round_.spec, round_.settings), []
    try:
        for step in round_.steps:
            if twin.steps:
                history.append(spec.action(twin.read(twin.state), step.move))
                twin = twin.play(history[-1])
            for _ in step.cards:
                history.append(next(cards))
                twin = twin.pick(history[-1])
            if twin.is_waiting or twin.to_move != twin.read(step.after)["to_move"]:
                return None
    except IllegalMove:
        return None
    return history
