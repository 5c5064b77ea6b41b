"""One person's match against agents. All that it gives out is from that person's seat."""

from collections.abc import Callable, Sequence
from typing import Any

from kaartspel.agents import Agent
from kaartspel.agents.trained import TrainedAgent
from kaartspel.arena.records import Record
from kaartspel.envs import Game, IllegalMove, KaartspelError
from kaartspel.play.store import Saved

HINTS = 3
LAYING = ("meld", "add")
Frame = dict[str, Any]  # A move, who made it, and the player's view after it.


class OutOfDate(KaartspelError):
    """The move was meant for a position that has passed."""


class Match:
    def __init__(self, saved: Saved, find_agent: Callable[[str], Agent]) -> None:
        self.saved, self._find_agent = saved, find_agent
        self.game: Game = saved.record.start()
        self.log: list[dict[str, Any]] = []
        for move in saved.record.moves:
            self._play(move)

    @property
    def shows_round(self) -> bool:
        """Whether a round has ended that the player has not yet moved on from."""
        result = self.game.last_round
        return result is not None and result["round"] > self.saved.rounds_seen

    @property
    def is_my_turn(self) -> bool:
        return self.game.to_move == self.saved.seat and not self.shows_round

    @property
    def version(self) -> int:
        """Goes up with every change, so that a request can say which position it is meant for."""
        return len(self.game.moves) + self.saved.rounds_seen

    def state(self) -> dict[str, Any]:
        shown_round = self.saved.rounds_seen + 1
        return {
            "id": self.saved.id,
            "version": self.version,
            "agents": self.saved.record.agents,
            "view": self.game.view(self.saved.seat),
            "legal": self.game.legal_moves() if self.is_my_turn else [],
            "shows_round": self.shows_round,
            "log": [entry for entry in self.log if entry["round"] >= shown_round],
        }

    def play(self, moves: Sequence[str]) -> list[Frame]:
        """The player's moves, all or none, and then the opponents' replies."""
        self.check_turn()
        trial = self.game.copy()
        for move in moves:
            if trial.to_move != self.saved.seat or trial.last_round is not self.game.last_round:
                raise IllegalMove("your turn ends before the last of these moves", "not_your_turn")
            # What is refused after a draw would tell which card it gave, and leave it on the deck.
            if not all(it.startswith(LAYING) for it in trial.moves[len(self.game.moves) :]):
                raise IllegalMove("only a meld or add can be sent with a move after it")
            trial.play(move)
        return [self._frame(move) for move in moves] + self.advance()

    def go_on(self) -> list[Frame]:
        """Leave the last round's result."""
        if self.shows_round and not self.game.is_over:
            self.saved.rounds_seen += 1
        return self.advance()

    def advance(self) -> list[Frame]:
        """Let the agents play until it is the player's turn, or the round ends."""
        frames = []
        while self.game.to_move not in (None, self.saved.seat) and not self.shows_round:
            agent = self._find_agent(self.saved.record.agents[self.game.to_move or 0])
            frames.append(self._frame(Agent.choose(agent, self.game)))
        self.saved.record = Record.of(self.game, self.saved.record.agents)
        self.saved.is_out = self.saved.seat in self.game.out
        return frames

    def hint(self, champion: TrainedAgent) -> dict[str, Any]:
        self.check_turn()
        self.saved.hinted = True
        preferences = list(champion.preferences(self.game).items())
        return {
            "moves": [{"move": move, "share": share} for move, share in preferences[:HINTS]],
            "chance": champion.win_chance(self.game) if len(preferences) > 1 else None,
        }

    def check_turn(self) -> None:
        if not self.is_my_turn:
            raise IllegalMove("it is not your turn", "not_your_turn")

    def _frame(self, move: str) -> Frame:
        entry = self._play(move)
        return entry | {"view": self.game.view(self.saved.seat), "ends_round": self.shows_round}

    def _play(self, move: str) -> dict[str, Any]:
        entry: dict[str, Any] = {"round": self.game.round, "seat": self.game.to_move}
        self.game.play(move)
        self.log.append(entry | {"move": self.game.moves[-1]})
        return self.log[-1]
