"""A first round whose cards are picked one at a time, at the moment that the rules take them.

OpenSpiel wants each card to be a move by chance, while our rules read a deck that is already
shuffled. So we try the deal or a move with the rules' own kernels. If it took a card that chance
has not picked yet, we throw the result away and try again after the next pick.
"""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from kaartspel.common.errors import IllegalMove
from kaartspel.envs import loops
from kaartspel.envs.engine.registry import GAMES
from kaartspel.envs.spec import GameSpec, Settings

DEAL = None  # Stands for the deal, where an action is expected.
_ROW = np.zeros(1, np.int64)


class DealtStep(NamedTuple):
    """The deal or a move, once it has its cards."""

    move: str
    cards: tuple[int, ...]
    after: bytes  # The state that it led to.


class DealtRound(NamedTuple):
    """A round, as far as it has been dealt and played. Each card or move gives a new one."""

    game: str
    settings: Settings
    state: bytes
    steps: tuple[DealtStep, ...] = ()
    is_waiting: bool = True  # Whether chance must pick a card before `action` can be played.
    action: int | None = DEAL
    cards: tuple[int, ...] = ()  # Those picked for `action` so far. They lie on top of the deck.

    @classmethod
    def start(cls, spec: GameSpec, settings: Settings) -> "DealtRound":
        states = spec.blank(settings).copy().view(spec.state)
        spec.loops.start(states, _ROW, _ROW)
        return cls(spec.name, settings, states.tobytes())

    def __deepcopy__(self, memo: dict[int, Any]) -> "DealtRound":
        return self

    @property
    def spec(self) -> GameSpec:
        return GAMES[self.game]

    @property
    def to_move(self) -> int:
        """The seat to move, or `NOBODY` during the deal and after the round."""
        return int(self.read(self.state)["to_move"]) if self.steps else loops.NOBODY

    def read(self, state: bytes) -> Any:
        return np.frombuffer(state, self.spec.state)[0]

    def deck(self) -> Counter[int]:
        """The cards that can come next."""
        s = self.read(self.state)
        return Counter(s["deck"][self._top(s) + len(self.cards) : s["deck_end"]].tolist())

    def observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """The observation and mask of `seat`, as a batch of one. Both are 0 during the deal."""
        observations = np.zeros((1, self.spec.layout.size), np.int8)
        masks = np.zeros((1, self.spec.actions), np.bool_)
        if self.steps:
            self.spec.loops.observe(self._states(), _ROW, _ROW + seat, observations, masks)
        return observations, masks

    def pick(self, card: int) -> "DealtRound":
        """The round after chance picks `card`. Raises `IllegalMove` if it cannot come next."""
        states = self._states()
        s = states[0]
        rest = s["deck"][self._top(s) + len(self.cards) : s["deck_end"]].tolist()
        if not self.is_waiting or card not in rest:
            raise IllegalMove(f"card {card} cannot be dealt now")
        rest.remove(card)
        s["deck"][s["deck_end"] - len(rest) - 1 : s["deck_end"]] = [card, *sorted(rest)]
        return self._replace(state=states.tobytes(), cards=(*self.cards, card))._tried()

    def play(self, action: int) -> "DealtRound":
        """The round after the mover's `action`. Raises `IllegalMove` if the rules forbid it."""
        return self._replace(is_waiting=True, action=action)._tried()

    def _tried(self) -> "DealtRound":
        states, before, spec = self._states(), self.read(self.state), self.spec
        if self.action is DEAL:
            spec.loops.deal(states, False)
        else:
            refusals = np.empty(1, np.int64)
            spec.loops.step(states, _ROW, _ROW + self.action, refusals, loops.STOP_AT_SHOW)
            if refusals[0] != loops.ALLOWED:
                raise IllegalMove(f"action {self.action} is not legal now")
        if states[0]["deck_top"] > self._top(before) + len(self.cards):
            return self
        move = "deal" if self.action is DEAL else spec.move(before, self.action)
        step = DealtStep(move, self.cards, states.tobytes())
        return DealtRound(
            self.game, self.settings, step.after, (*self.steps, step), is_waiting=False
        )

    def _states(self) -> np.ndarray:
        return np.frombuffer(bytearray(self.state), self.spec.state)

    def _top(self, s: Any) -> int:
        return int(s["deck_top"]) if self.steps else 0
