"""One match, played with moves as text."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from kaartspel.common.errors import IllegalMove, KaartspelError, quoted, validated
from kaartspel.envs import loops
from kaartspel.envs.cards import words
from kaartspel.envs.engine import drawing
from kaartspel.envs.engine.history import checked_length, moves_along, padded, seen_by
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.engine.views import RoundResult, View, listed
from kaartspel.envs.seats import worlds
from kaartspel.envs.seeds import SEEDS, checked_seed
from kaartspel.envs.spec import GameSpec

MAX_DECKS = 200
Deck = str | Sequence[str]

_ROW = np.zeros(1, np.int64)
_HOUSE_RULE = "house_rule", "a house rule forbids it"  # For a variant without words of its own.


class Game:
    """A match in progress. Make one with `new_game`.

    Seats count from 0 and rounds from 1. `seed` and `decks` decide the hidden cards, so show a
    player only `view(seat)`. A method raises `KaartspelError` for a seat that does not exist.
    """

    def __init__(
        self, name: str, seed: int | None = None, decks: Sequence[Deck] = (), **settings: Any
    ) -> None:
        self.name = game_spec(name).name
        self.settings = validated(self.spec.settings, settings)
        self.seed = checked_seed(seed)
        self.moves: list[str] = []  #: Every move so far.
        #: The hands and the result of the round before, as the next one is dealt at once.
        self.last_round: RoundResult | None = None
        self._states = self.spec.blank(self.settings).copy().view(self.spec.state)
        self.spec.loops.start(self._states, _ROW, np.array([self.seed], np.int64))
        self.decks = self._read_decks(decks)
        self._start_round()

    @property
    def spec(self) -> GameSpec:
        """The game's `GameSpec`."""
        return GAMES[self.name]

    @property
    def players(self) -> int:
        """The size of the table."""
        return self.settings.players

    @property
    def to_move(self) -> int | None:
        """The seat whose turn it is, or None once the match is over."""
        return None if self.is_over else int(self._state["to_move"])

    @property
    def round(self) -> int:
        """The number of the round."""
        return int(self._state["round"])

    @property
    def moves_in_round(self) -> int:
        """How many moves this round has had."""
        return len(self._past.actions)

    @property
    def is_over(self) -> bool:
        """Whether the match has ended."""
        return bool(self._state["is_over"])

    @property
    def scores(self) -> list[Any]:
        """By seat: the total, the lives, or with `scoring="highest"` the worth that was shown."""
        return listed(self.spec.scores(self._state)[: self.players])

    @property
    def payoffs(self) -> list[float]:
        """Each seat's share of the win, zero until the match is over."""
        winners = self.winners
        return [1 / len(winners) if seat in winners else 0.0 for seat in range(self.players)]

    @property
    def winners(self) -> list[int]:
        """The seats that have won; none until the match is over."""
        return np.flatnonzero(self._state["payoffs"]).tolist()

    @property
    def out(self) -> list[int]:
        """The seats that have dropped out."""
        return np.flatnonzero(self._state["is_out"]).tolist()

    def legal_moves(self) -> list[str]:
        """The moves that `play` would take now, as text."""
        return [self.move(action) for action in np.flatnonzero(self.action_mask())]

    def action(self, move: str) -> int:
        """The action number of `move` in this position. Raises `IllegalMove` if it is no move."""
        return self.spec.action(self._state, move)

    def move(self, action: int | np.integer | np.ndarray) -> str:
        """The text of `action` in this position. Raises `IllegalMove` if it is no action."""
        if isinstance(action, np.ndarray) and action.ndim == 0:  # As SB3's predict gives it.
            action = action.item()
        if not isinstance(action, int | np.integer) or not 0 <= action < self.spec.actions:
            last = self.spec.actions - 1
            raise IllegalMove(f"actions are numbered 0 to {last}, not {quoted(action)}")
        return self.spec.move(self._state, int(action))

    def play(self, move: str) -> RoundResult | None:
        """Play `move`, and give the round's result if that ends it.

        An illegal move raises `IllegalMove` and changes nothing.
        """
        if self.is_over:
            raise IllegalMove("the game is over", "game_over")
        actions, refusals = np.array([self.action(move)], np.int64), np.empty(1, np.int64)
        move = self.move(actions[0])
        self.spec.loops.step(self._states, _ROW, actions, refusals, loops.STOP_AT_SHOW)
        if refusals[0] != loops.ALLOWED:
            rule, reason = self.spec.refusals.get(refusals[0], _HOUSE_RULE)
            raise IllegalMove(f"{move}: {reason}", rule)
        self.moves.append(move)
        self._past.actions.append(int(actions[0]))
        return self._close_round() if self._state["to_move"] == loops.NOBODY else None

    def view(self, seat: int) -> View:
        """What `seat` may know, ready for JSON."""
        view = self.spec.seen(self._state, self.settings, self._seat(seat))
        view["last_round"] = json.loads(json.dumps(self.last_round))  # A quick deep copy.
        return view

    def hands(self) -> list[list[str]]:
        """Everyone's cards, hidden ones too: for reviews, never for players."""
        return self.spec.hands(self._state)

    def observation(self, seat: int) -> np.ndarray:
        """What `seat` may know, as an array."""
        return self._observe(self._seat(seat))[0]

    def action_mask(self, seat: int | None = None) -> np.ndarray:
        """Which actions are legal. None are for a `seat` that is not to move."""
        return self._observe(loops.NOBODY if seat is None else self._seat(seat))[1]

    def history(self, seat: int, length: int) -> np.ndarray:
        """The round's last `length` moves, newest first, as `Batch.history` has them for `seat`."""
        moves = padded(self._public_moves(), checked_length(length))
        return seen_by(moves[None], np.array([self._seat(seat)]), np.array([self.players]))[0]

    def copy(self) -> "Game":
        """A cheap copy, which can be played on without changing this game."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), moves=self.moves.copy())
        twin._states = worlds.copied(self._states)
        twin._past = self._past._replace(actions=self._past.actions.copy())
        return twin

    __copy__ = copy

    def redeal(self, seat: int, seed: int | None = None) -> "Game":
        """A game that `seat` cannot tell from this one: what it has not seen is shuffled anew.

        That includes later deals. `seed` decides the shuffle. The result has no seed from which its
        past could be replayed.
        """
        twin, world = self.copy(), self._worlds(seat, 1, seed)
        twin.seed, twin.decks, twin._states = int(world.states["seed"][0]), [], world.states
        start = worlds.starts_of(self.spec, self._past, world)
        twin._past = worlds.Past(start, world.actions[0].tolist(), world.decks[0])
        return twin

    def __repr__(self) -> str:
        stage = f"won by {self.winners}" if self.is_over else f"seat {self.to_move} to move"
        return f"<Game {self.name}, round {self.round}, scores {self.scores}, {stage}>"

    def __str__(self) -> str:
        return drawing.as_text(self.view(self.to_move or 0))

    def _repr_png_(self) -> bytes:
        """In a notebook, the table as the player to move sees it."""
        return drawing.as_png(self.view(self.to_move or 0))

    @property
    def _state(self) -> Any:
        return self._states[0]

    def _seat(self, seat: int) -> int:
        if not isinstance(seat, int | np.integer) or not 0 <= seat < self.players:
            raise KaartspelError(f"seats are numbered 0 to {self.players - 1}, not {quoted(seat)}")
        return int(seat)

    def _worlds(self, seat: int, count: int, seed: int | None) -> worlds.Worlds:
        seat, generator = self._seat(seat), np.random.default_rng(checked_seed(seed))
        if not self.is_over:
            return worlds.sample_worlds(self.spec, self._past, seat, count, generator)
        states = worlds.copied(self._states, np.zeros(count, np.int64))  # All hands are open.
        states["seed"] = generator.integers(SEEDS, size=count)
        return worlds.Worlds(states, np.empty((count, 0), np.int16), states["deck"][:, None].copy())

    def _public_moves(self) -> np.ndarray:
        return moves_along(self.spec, *worlds.retraced(self.spec, self._past))

    def _observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        observations = np.empty((1, self.spec.layout.size), np.int8)
        masks = np.empty((1, self.spec.actions), np.bool_)
        self.spec.loops.observe(self._states, _ROW, np.array([seat], np.int64), observations, masks)
        return observations[0], masks[0]

    def _close_round(self) -> RoundResult:
        self.last_round = self.spec.shown(self._state)
        if not self.is_over:
            self.spec.loops.deal(self._states, True)
            self._start_round()
        return self.last_round

    def _shuffled(self) -> list[str]:
        """The cards of a round that has just been dealt, top card first."""
        return self.spec.pack.listed(self._state["deck"][: self._state["deck_end"]])

    def _read_decks(self, decks: Sequence[Deck]) -> list[list[str]]:
        if isinstance(decks, str) or not isinstance(decks, Sequence) or len(decks) > MAX_DECKS:
            raise KaartspelError(f"decks is a list of at most {MAX_DECKS} lists of cards")
        return [self._read_deck(deck, number) for number, deck in enumerate(decks, 1)]

    def _read_deck(self, deck: Deck, number: int) -> list[str]:
        pack = self._shuffled()
        if not isinstance(deck, Sequence) or len(deck) > 20 * len(pack):
            raise KaartspelError(f"deck {number} must be a list of at most {len(pack)} cards")
        cards = words(deck if isinstance(deck, str) else " ".join(map(str, deck)))
        for card in cards:
            if card not in pack:
                raise KaartspelError(f"deck {number}: {quoted(card)} is not a card of this game")
            if cards.count(card) > pack.count(card):
                raise KaartspelError(
                    f"deck {number} has {card} {cards.count(card)} times; "
                    f"the game has {pack.count(card)}"
                )
        return cards

    def _start_round(self) -> None:
        if self.round <= len(self.decks):
            self._stack()
        self._past = worlds.dealt(self.spec, self._states)

    def _stack(self) -> None:
        """Deal this round again with its stacked cards on top."""
        top, rest = self.decks[self.round - 1], self._shuffled()
        for card in top:
            rest.remove(card)
        cards = [self.spec.pack.card(card) for card in top + rest]
        self._state["deck"][: len(cards)] = cards
        self.spec.loops.deal(self._states, False)


def new_game(
    name: str, seed: int | None = None, decks: Sequence[Deck] | None = None, **settings: Any
) -> Game:
    """Start a match.

    Args:
        name: `"duizenden"`, `"eenendertigen"`, or a game that you registered.
        seed: Decides every deal. A fresh one is drawn if it is left out.
        decks: The cards of up to 200 first rounds, top card first. The cards that a list leaves out
            are shuffled below it.
        **settings: The game's settings, such as `players=4`.

    Raises:
        KaartspelError: For an unknown game, a bad setting, or a deck with cards that do not exist.
    """
    return Game(name, seed, () if decks is None else decks, **settings)
