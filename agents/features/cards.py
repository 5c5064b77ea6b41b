"""Inputs that hold only the cards, for any game: no values of hands, no plans and no guesses.

They are read from the observation by its layout. Each part that holds cards is a *plane*, a grid of
suits by ranks. A move sees what lies around its own cards in every plane, in their suit and in
their rank. So what a network learns about one card also holds for the others.
"""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.decisions import DecisionInputs
from kaartspel.agents.features.numbers import Numbers, seats_of
from kaartspel.agents.features.recipes import CardRecipe, parts_named
from kaartspel.agents.games import knowledge_of
from kaartspel.envs.batch import Batch
from kaartspel.envs.bits import count, lowest
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.jit import as_int, entry, kernel

Names = tuple[str, ...]

HAND = "hand"  # The plane of this name comes first, and all planes are compared with the first.
SEATS = 2  # Planes by seat are read for the observer and for the next player.
SHORT_SUIT = 8  # A move sees all of a suit of at most this many ranks, and else only neighbours.
NEIGHBOURS = ("two below", "one below", "one above", "two above")
# What a position counts in each plane: its cards and jokers, and then its cards that are in the
# hand too, one or two ranks from a card of the hand in its suit, or of the same rank as one.
SUMS = ("cards", "jokers", "in hand", "next to hand", "near hand", "ranks of hand")
SAMPLE_GAMES, SAMPLE_MOVES = 64, 40  # The random play that shows what values are usual.
COUNTS, FLAGS, LIST = range(3)  # How a plane is stored in the observation.
_STORED = {"counts": COUNTS, "flags": FLAGS, "cards": LIST}


class _Grid(NamedTuple):
    """What the kernels need to know of a game."""

    suits: int
    ranks: int
    sorts_suits: bool  # Whether the suits are renumbered, so that like positions look alike.
    views: int  # A move's cards each get a view. More than two share one, which is their average.
    kinds: int
    planes: np.ndarray  # For each plane: its place in the observation, its size, how it is stored.
    shown: int  # A position has this many planes card by card: all if sorted, and else the hand.


def _new_recipe(game: str) -> CardRecipe:
    """Without the inputs, whose names and usual values follow from the rest."""
    spec, known = game_spec(game), knowledge_of(game)
    return CardRecipe(
        parts=[it.name for it in spec.layout.parts if it.name not in known.left_out_parts],
        suits_are_alike=known.suits_are_alike,
        limits=dict(known.limits),
        round_scale=spec.round_scale,
    )


def _random_play(game: str) -> np.ndarray:
    """Observations of random play, which are the same on every machine."""
    batch, seen = Batch(game, np.arange(SAMPLE_GAMES)), []
    for step in range(SAMPLE_MOVES):
        rows = np.flatnonzero(~batch.is_over)
        seen.append(batch.observe(rows)[0])
        batch.step(batch.random_actions(rows, (rows + 1) * (step + 1) * 37 % 101 / 101), rows)
    return np.concatenate(seen)


def _usual_values(positions: np.ndarray) -> np.ndarray:
    """Each column's mean, to the nearest quarter so that a column of mostly zeros stays so.

    It is taken off, because many inputs that are all positive push a ReLU below zero for good.
    """
    return (np.round(4 * positions.mean(axis=0, dtype=np.float64)) / 4).astype(np.float32)


class CardInputs:
    """The inputs of one game. `names` has those of a position, and those of a move.

    They are read by a stored `recipe`, or else by a new one. A variant has the inputs of the game
    that it changes, so that their networks fit each other.
    """

    def __init__(self, game: str, recipe: CardRecipe | None = None) -> None:
        self.game = game_spec(game).family[-1]
        self.recipe, spec = recipe or _new_recipe(self.game), game_spec(self.game)
        parts = parts_named(spec.layout, self.recipe.parts)
        numbers = [it for it in parts if it.holds not in _STORED]
        self._numbers = Numbers(spec.layout, numbers, self.recipe)
        parts, sorts_suits = (
            [it for it in parts if it.holds in _STORED],
            self.recipe.suits_are_alike,
        )
        planes = {
            name: (first, size, _STORED[part.holds])
            for part in sorted(parts, key=lambda it: (it.by_seat, it.name != HAND))
            for name, first, size in seats_of(spec.layout, part)[:SEATS]
        }
        self._grid = _Grid(
            suits=len(spec.pack.suits),
            ranks=len(spec.pack.ranks),
            sorts_suits=sorts_suits,
            views=spec.loops.slots if spec.loops.slots <= 2 else 1,
            kinds=len(spec.loops.kinds),
            planes=np.array(list(planes.values()), np.int64).reshape(-1, 3),
            shown=len(planes) if sorts_suits else min(len(planes), 1),
        )
        self.names = self._position_names(list(planes)), self._move_names(list(planes))
        self._centre = np.array([self.recipe.position.get(it, 0) for it in self.names[0]], "f4")
        if recipe is None:
            self._centre = _usual_values(self.positions(_random_play(self.game)))
            self.recipe.position = dict(zip(self.names[0], self._centre.tolist(), strict=True))
            self.recipe.move = list(self.names[1])
        # Those of the `names` that the recipe has. A network reads no others.
        self.read = tuple(self.recipe.position), tuple(self.recipe.move)

    def fill(self, observations: np.ndarray, choices: DecisionInputs) -> None:
        """Write the inputs into `choices`, whose tables have a column for each of `names`."""
        loops, moves = game_spec(self.game).loops, len(choices.actions)
        kinds, cards = np.empty(moves, np.int64), np.empty((moves, loops.slots), np.int64)
        loops.involved(observations, choices.actions, choices.starts, kinds, cards)
        _describe(self._grid, observations, kinds, cards, *choices[:2], choices.starts)
        self._numbers.fill(observations, choices.positions)
        np.subtract(choices.positions, self._centre, out=choices.positions)

    def positions(self, observations: np.ndarray) -> np.ndarray:
        """The inputs of the positions alone."""
        no_moves = np.empty(0, np.int64), np.zeros(len(observations) + 1, np.int64)
        self.fill(observations, choices := DecisionInputs.empty(*self.names, *no_moves))
        return choices.positions

    def private_columns(self) -> np.ndarray:
        """The columns of a position in which another seat's view may tell something new."""
        grid, columns = self._grid, np.arange(len(self.names[0]))
        if not self.names[0][0].startswith(f"{HAND}:"):
            return columns
        shown = min(grid.shown, 2)  # Sorted by another hand, the next plane looks different too.
        return columns[: len(grid.planes) * len(SUMS) + shown * grid.suits * grid.ranks]

    def _position_names(self, planes: list[str]) -> Names:
        ranks, suits = game_spec(self.game).pack.ranks, range(self._grid.suits)
        cards = [f"{rank} of suit {suit}" for suit in suits for rank in ranks]
        names = [f"{plane}: {it}" for plane in planes for it in SUMS]
        names += [f"{plane}: {card}" for plane in planes[: self._grid.shown] for card in cards]
        return (*names, *self._numbers.names)

    def _move_names(self, planes: list[str]) -> Names:
        spec, grid = game_spec(self.game), self._grid
        in_suit = spec.pack.ranks if grid.ranks <= SHORT_SUIT else NEIGHBOURS
        around = ["copies", *(f"{it} in suit" for it in in_suit), "one of rank", "two of rank"]
        view = ["joker", *(f"rank {it}" for it in spec.pack.ranks)]
        suits = [f"suit {it}" for it in range(grid.suits)]
        view += suits if grid.sorts_suits else spec.pack.names[: grid.suits * grid.ranks]
        view += [f"{plane}: {it}" for plane in planes for it in around]
        names = [f"kind: {it}" for it in spec.loops.kinds]
        names += ["same suit", "same rank"] if grid.views == 2 else []
        return (*names, *(f"card {i}: {it}" for i in range(grid.views) for it in view))


class _Planes(NamedTuple):
    """One position's planes, in three forms."""

    copies: np.ndarray  # By plane and card.
    rows: np.ndarray  # By plane and suit, the set of ranks as bits.
    columns: np.ndarray  # By plane and rank, the set of suits as bits.
    places: np.ndarray  # By suit of the game, its number as the network sees it.


@entry
def _describe(
    grid: _Grid,
    observations: np.ndarray,
    kinds: np.ndarray,
    cards: np.ndarray,
    positions: np.ndarray,
    moves: np.ndarray,
    starts: np.ndarray,
) -> None:
    planes = _Planes(
        np.empty((len(grid.planes), grid.suits * grid.ranks + 1), np.int8),
        np.empty((len(grid.planes), grid.suits), np.int64),
        np.empty((len(grid.planes), grid.ranks), np.int64),
        np.arange(grid.suits),
    )
    for i in range(len(observations)):
        _read(grid, observations[i], planes)
        _describe_position(grid, planes, positions[i])
        for move in range(starts[i], starts[i + 1]):
            _describe_move(grid, planes, kinds[move], cards[move], moves[move])


@kernel
def _read(grid: _Grid, observation: np.ndarray, p: _Planes) -> None:
    """Fill `p` from `observation`."""
    p.copies[:] = 0
    p.rows[:] = 0
    p.columns[:] = 0
    for plane in range(len(grid.planes)):
        first, size, stored = grid.planes[plane, 0], grid.planes[plane, 1], grid.planes[plane, 2]
        for i in range(size):
            number = as_int(observation[np.uint64(first + i)])
            if number:
                card, copies = (
                    number - 1 if stored == LIST else i,
                    number if stored == COUNTS else 1,
                )
                p.copies[plane, card] += copies
                suit, rank = divmod(card, grid.ranks)
                if suit < grid.suits:
                    p.rows[plane, suit] |= 1 << rank
                    p.columns[plane, rank] |= 1 << suit
    for suit in range(grid.suits if grid.sorts_suits else 0):
        p.places[suit] = 0
        for other in range(grid.suits):
            p.places[suit] += _comes_before(p.rows, other, suit)


@kernel
def _comes_before(rows: np.ndarray, suit: int, other: int) -> bool:
    """The longer suit of the hand comes first, then the higher one. Later planes break ties."""
    for plane in rows:
        if plane[suit] != plane[other]:
            return (count(plane[suit]), plane[suit]) > (count(plane[other]), plane[other])
    return suit < other


@kernel
def _beside(row: int, steps: int, ranks: int) -> int:
    """The ranks that lie `steps` from one in `row`, where the first rank follows the last."""
    ring = row | row << ranks | row << 2 * ranks
    return (ring << steps | ring >> steps) >> ranks & (1 << ranks) - 1


@kernel
def _describe_position(grid: _Grid, p: _Planes, out: np.ndarray) -> None:
    out[:] = 0
    at, ranks = 0, grid.ranks
    for plane in range(len(p.rows)):
        cards = same = adjacent = near = alike = 0
        for suit in range(grid.suits):
            row, hand = p.rows[plane, suit], p.rows[0, suit]
            cards, same = cards + count(row), same + count(row & hand)
            adjacent += count(row & _beside(hand, as_int(1), ranks))
            near += count(row & _beside(hand, as_int(2), ranks))
            for other in range(grid.suits):
                alike += count(row & p.rows[0, other]) * (other != suit)
        # Roots keep large counts in range, and one joker weighs as much as four cards.
        for total in cards, 4 * p.copies[plane, -1], same, adjacent, near, alike:
            out[at], at = np.sqrt(np.float32(total)) / 2, at + 1
    for plane in range(grid.shown):
        for suit in range(grid.suits):
            for rank in range(ranks):
                out[at + p.places[suit] * ranks + rank] = p.copies[plane, suit * ranks + rank]
        at += grid.suits * ranks


@kernel
def _describe_move(grid: _Grid, p: _Planes, kind: int, cards: np.ndarray, out: np.ndarray) -> None:
    out[:] = 0
    out[kind], at, involved = 1, grid.kinds, 0
    if grid.views == 2:
        if cards[0] >= 0 and cards[1] >= 0:
            out[at] = cards[0] // grid.ranks == cards[1] // grid.ranks
            out[at + 1] = cards[0] % grid.ranks == cards[1] % grid.ranks
        at += 2
    for card in cards:
        involved += card >= 0
    for slot, card in enumerate(cards):
        if card >= 0:
            first = at + slot % grid.views * (len(out) - at) // grid.views
            weight = np.float32(1 if grid.views == 2 else 1 / involved)
            _add_view(grid, p, cards, card, weight, out[first:])


@kernel
def _add_view(
    grid: _Grid, p: _Planes, cards: np.ndarray, card: int, weight: np.float32, out: np.ndarray
) -> None:
    """What lies around `card`, not counting the other `cards` of its move."""
    ranks = grid.ranks
    suit, rank = divmod(card, ranks)
    if suit == grid.suits:
        out[0] += weight
        return
    out[1 + rank] += weight
    if grid.sorts_suits:
        out[1 + ranks + p.places[suit]] += weight
    else:
        out[1 + ranks + card] = 1
    own_row = own_column = 0  # The move's own cards, in this card's suit and in its rank.
    for other in cards:
        if other >= 0:
            own_row |= (other // ranks == suit) << other % ranks
            own_column |= (other % ranks == rank) << other // ranks
    at = np.uint64(1 + ranks + grid.suits * (1 if grid.sorts_suits else ranks))
    seen = ranks if ranks <= SHORT_SUIT else len(NEIGHBOURS)
    for plane in range(len(p.rows)):
        row, alike = p.rows[plane, suit] & ~own_row, count(p.columns[plane, rank] & ~own_column)
        if ranks > SHORT_SUIT:  # Keep the two ranks on either side of the card.
            row = (row | row << ranks | row << 2 * ranks) >> ranks + rank - 2
            row = row & 0b11 | row >> 1 & 0b1100
        part = out[at:]
        part[0] += weight * p.copies[plane, card]
        while row:
            part[np.uint64(1 + lowest(row))] += weight
            row &= row - 1
        part[np.uint64(seen + 1)] += weight * (alike >= 1)
        part[np.uint64(seen + 2)] += weight * (alike >= 2)
        at += np.uint64(seen + 3)
