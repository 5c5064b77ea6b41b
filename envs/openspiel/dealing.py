"""A first round whose cards are picked one at a time, at the moment that the rules take them.

OpenSpiel wants each card to be a move by chance, while our rules read a deck that is already
shuffled. So we try the deal or a move with the rules' own kernels. If it took a card that chance
has not picked yet, we throw the result away and try again after the next pick.
"""

from typing import Any, NamedTuple

import numpy as np

from kaartspel.common.errors import IllegalMove
from kaartspel.envs import loops
from kaartspel.envs.engine import single
from kaartspel.envs.engine.registry import GAMES
from kaartspel.envs.spec import GameSpec, Settings

DEAL = None  # Stands for the deal, where an action is expected.


class DealtStep(NamedTuple):
    """The deal or a move, once it has its cards."""

    move: str
    cards: bytes
    after: bytes  # The state that it led to.


class DealtRound(NamedTuple):
    """A round, as far as it has been dealt and played. Each card or move gives a new one."""

    game: str
    settings: Settings
    steps: tuple[DealtStep, ...]
    state: bytes
    to_move: int  # `NOBODY` during the deal and after the round.
    is_waiting: bool = False  # Whether chance must pick a card before `action` can be played.
    action: int | None = DEAL
    cards: bytes = b""  # Those picked for `action` so far.
    rest: bytes = b""  # The cards that can come next, in order.
    seen: Any = None  # What `observe` gives the mover, who nearly always asks for it.

    @classmethod
    def start(cls, spec: GameSpec, settings: Settings) -> "DealtRound":
        states = single.started(spec, settings, 0)
        pack = np.sort(states["deck"][0, : states["deck_end"].item()]).tobytes()
        return cls(spec.name, settings, (), states.tobytes(), loops.NOBODY, True, rest=pack)

    def __deepcopy__(self, memo: dict[int, Any]) -> "DealtRound":
        return self

    @property
    def spec(self) -> GameSpec:
        return GAMES[self.game]

    def read(self, state: bytes) -> Any:
        return np.frombuffer(state, self.spec.state)[0]

    def observe(self, seat: int) -> tuple[np.ndarray, np.ndarray]:
        """After the deal: what `seat` sees and may do, as a batch of one. Do not write to it."""
        if self.seen and seat == self.to_move:
            return self.seen
        return single.observe(
            self.spec, np.frombuffer(bytearray(self.state), self.spec.state), seat
        )

    def legal_actions(self) -> list[int]:
        """The cards that chance can pick, or else the mover's actions."""
        if self.is_waiting:
            return sorted(set(self.rest))
        return self.seen[1][0].nonzero()[0].tolist() if self.seen else []

    def pick(self, card: int) -> "DealtRound":
        """The round after chance picks `card`. Raises `IllegalMove` if it cannot come next."""
        if not 0 <= card < 256 or (place := self.rest.find(card)) < 0:
            raise IllegalMove(f"card {card} cannot be dealt now")
        rest = self.rest[:place] + self.rest[place + 1 :]
        return self._tried(self.action, self.cards + self.rest[place : place + 1], rest)

    def play(self, action: int) -> "DealtRound":
        """The round after the mover's `action`. Raises `IllegalMove` if the rules forbid it."""
        return self._tried(action)

    def _tried(self, action: int | None, cards: bytes = b"", rest: bytes = b"") -> "DealtRound":
        """The round after `action` with the `cards` picked for it, or waiting for one more."""
        spec, raw = self.spec, bytearray(self.state)
        states = np.frombuffer(raw, spec.state)
        top = states["deck_top"].item() if self.steps else 0
        fields: Any = spec.state.fields
        first = fields["deck"][1] + top  # Where the next card lies in `raw`.
        raw[first : first + len(cards) + len(rest)] = cards + rest
        if action is DEAL:
            spec.loops.deal(states, False)
        elif single.play(spec, states, action) != loops.ALLOWED:
            raise IllegalMove(f"action {action} is not legal now")
        if states["deck_top"].item() > top + len(cards):
            if not cards:
                rest = bytes(sorted(self.state[first : first + states["deck_end"].item() - top]))
            return DealtRound(*self[:5], True, action, cards, rest)
        move = "deal" if action is DEAL else spec.move(self.read(self.state), action)
        steps = *self.steps, DealtStep(move, cards, after := bytes(raw))
        mover = states["to_move"].item()
        seen = None if mover == loops.NOBODY else single.observe(spec, states, mover)
        return DealtRound(
            self.game, self.settings, steps, after, mover, False, DEAL, b"", b"", seen
        )
