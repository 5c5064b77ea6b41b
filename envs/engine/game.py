"""One match, played with moves as text."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np

from kaartspel.common.errors import IllegalMove, KaartspelError, quoted, validated
from kaartspel.envs import loops
from kaartspel.envs.cards import words
from kaartspel.envs.engine import drawing, positions, single, worlds
from kaartspel.envs.engine.history import checked_length, moves_along, padded, seen_by
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.seeds import SEEDS, checked_seed
from kaartspel.envs.spec import GameSpec
from kaartspel.envs.views import RoundResult, View, listed

MAX_DECKS = 200
Deck = str | Sequence[str]

_HOUSE_RULE = "house_rule", "a house rule forbids it"  # For a variant without words of its own.


class Game:
    """A match in progress. Make one with `new_game` or `Game.from_position`.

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
        #: The position that the match started from, if it did.
        self.origin: positions.Origin | None = None
        self._states = single.started(self.spec, self.settings, self.seed)
        self.decks = self._read_decks(decks)
        self._start_round()

    @classmethod
    def from_position(cls, name: str, text: str, seed: int | None = 0, **settings: Any) -> "Game":
        """Start a match in the middle.

        Args:
            name: The game's name.
            text: What one seat knows, as `position` writes it or as a player types it.
            seed: Decides the unknown cards, and the later deals.
            **settings: The game's settings, which `text` can give too.

        Raises:
            KaartspelError: For a text that cannot be read, or a position that is impossible.
        """
        spec, seed = game_spec(name), checked_seed(seed)
        states, rules, origin = positions.read(spec, text, seed, settings)
        game = cls(name, seed, **dict(rules))
        game._states, game.origin = states, origin
        game._past = worlds.dealt(spec, states)._replace(is_set_up=True)
        return game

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
        seat = self._states["to_move"].item()
        return None if seat == loops.NOBODY else seat

    @property
    def round(self) -> int:
        """The number of the round."""
        return self._states["round"].item()

    @property
    def moves_in_round(self) -> int:
        """How many moves this round has had."""
        return len(self._past.actions)

    @property
    def is_set_up(self) -> bool:
        """Whether this round started from a position, so that its earlier moves are unknown."""
        return self._past.is_set_up

    @property
    def is_over(self) -> bool:
        """Whether the match has ended."""
        return self._states["is_over"].item()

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
        spec, s = self.spec, self._states[0]
        actions = single.legal_actions(spec, self._states)
        return spec.moves(s, actions) if spec.moves else [spec.move(s, it) for it in actions]

    def action(self, move: str) -> int:
        """The action number of `move` in this position. Raises `IllegalMove` if it is no move."""
        return self.spec.action(self._states[0], move)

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
        return self._play(self.spec.action(self._states[0], move))

    def view(self, seat: int) -> View:
        """What `seat` may know, ready for JSON."""
        view = self.spec.seen(self._state, self.settings, self._seat(seat))
        view["last_round"] = json.loads(json.dumps(self.last_round))  # A quick deep copy.
        return view

    def position(self, seat: int) -> str:
        """What `seat` may know, as a line of text. A match that is over has no position."""
        return positions.written(self.spec, self._state, self.settings, self._seat(seat))

    def hands(self) -> list[list[str]]:
        """Everyone's cards, hidden ones too: for reviews, never for players."""
        return self.spec.hands(self._state)

    def observation(self, seat: int) -> np.ndarray:
        """What `seat` may know, as an array."""
        return single.observe(self.spec, self._states, self._seat(seat))[0][0]

    def action_mask(self, seat: int | None = None) -> np.ndarray:
        """Which actions are legal. None are for a `seat` that is not to move."""
        seat = loops.NOBODY if seat is None else self._seat(seat)
        return single.observe(self.spec, self._states, seat)[1][0]

    def history(self, seat: int, length: int) -> np.ndarray:
        """The round's last `length` moves, newest first, as `Batch.history` has them for `seat`."""
        moves = padded(self._public_moves(), checked_length(length))
        return seen_by(moves[None], np.array([self._seat(seat)]), np.array([self.players]))[0]

    def copy(self) -> "Game":
        """A cheap copy, which can be played on without changing this game."""
        past = self._past._replace(actions=self._past.actions.copy())
        return self._twin(worlds.repeated(self._states, 1), past)

    __copy__ = copy

    def redeal(self, seat: int, seed: int | None = None) -> "Game":
        """A game that `seat` cannot tell from this one: what it has not seen is shuffled anew.

        That includes later deals. `seed` decides the shuffle. The result has no seed from which its
        past could be replayed.
        """
        world = self._worlds(seat, 1, seed)
        start = worlds.starts_of(self.spec, self._past, world, seat)
        past = worlds.Past(start, world.actions.tolist()[0], world.decks[0], self._past.is_set_up)
        twin = self._twin(world.states, past)
        twin.seed, twin.decks = world.states["seed"].item(), []
        twin.origin = None  # It may have another seat's hand.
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

    def _twin(self, states: np.ndarray, past: worlds.Past) -> "Game":
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self).copy()
        twin.moves, twin._states, twin._past = self.moves.copy(), states, past
        return twin

    def _seat(self, seat: int) -> int:
        if not isinstance(seat, (int, np.integer)) or not 0 <= seat < self.settings.players:
            raise KaartspelError(f"seats are numbered 0 to {self.players - 1}, not {quoted(seat)}")
        return int(seat)

    def _worlds(self, seat: int, count: int, seed: int | None) -> worlds.Worlds:
        seat, generator = self._seat(seat), np.random.default_rng(checked_seed(seed))
        if not self.is_over:
            return worlds.sample_worlds(self.spec, self._past, seat, count, generator)
        states = worlds.repeated(self._states, count)  # All hands are open.
        states["seed"] = generator.integers(SEEDS, size=count)
        return worlds.Worlds(states, np.empty((count, 0), np.int16), states["deck"][:, None].copy())

    def _public_moves(self) -> np.ndarray:
        return moves_along(self.spec, *worlds.retraced(self.spec, self._past))

    def _play(self, action: int) -> RoundResult | None:
        spec, states = self.spec, self._states
        move = spec.move(states[0], action)
        if refusal := single.play(spec, states, action):
            rule, reason = spec.refusals.get(refusal, _HOUSE_RULE)
            raise IllegalMove(f"{move}: {reason}", rule)
        self.moves.append(move)
        self._past.actions.append(action)
        return self._close_round() if states["to_move"].item() == loops.NOBODY else None

    def _close_round(self) -> RoundResult:
        self.last_round = self.spec.shown(self._state)
        if not self.is_over:
            self.spec.loops.deal(self._states, True)
            self._start_round()
        return self.last_round

    def _read_decks(self, decks: Sequence[Deck]) -> list[list[str]]:
        if isinstance(decks, str) or not isinstance(decks, Sequence) or len(decks) > MAX_DECKS:
            raise KaartspelError(f"decks is a list of at most {MAX_DECKS} lists of cards")
        return [self._read_deck(deck, number) for number, deck in enumerate(decks, 1)]

    def _read_deck(self, deck: Deck, number: int) -> list[str]:
        pack = _shuffled(self.spec, self._state)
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
            _stack(self.spec, self._states, self.decks[self.round - 1])
        self._past = worlds.dealt(self.spec, self._states)


def _stack(spec: GameSpec, states: np.ndarray, top: list[str]) -> None:
    """Deal the round in `states`, an array of one, again with the cards `top` on top."""
    rest = _shuffled(spec, states[0])
    for card in top:
        rest.remove(card)
    cards = [spec.pack.card(card) for card in top + rest]
    states["deck"][0, : len(cards)] = cards
    spec.loops.deal(states, False)


def _shuffled(spec: GameSpec, s: Any) -> list[str]:
    """The cards of a round that has just been dealt, top card first."""
    return spec.pack.listed(s["deck"][: s["deck_end"]])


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
