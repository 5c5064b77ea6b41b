"""A match of people and agents: whose turn it is, what can be taken back, and what a seat sees."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypedDict

from kaartspel.agents.loading import best_quick_agent
from kaartspel.arena.records import Record
from kaartspel.envs import Game, IllegalMove
from kaartspel.envs.views import View
from kaartspel.play.analysis.judging import can_judge
from kaartspel.play.errors import OutOfDate, Refused
from kaartspel.play.games import table_game
from kaartspel.play.games.base import Entry
from kaartspel.play.players.opponents import Chooser, Roster
from kaartspel.play.storage.saved import Saved
from kaartspel.play.tables.score_pad import ScorePad


class Frame(TypedDict):
    """A move, and one seat's view after it."""

    entry: Entry
    view: View
    ends_round: bool


class PlayedMove(NamedTuple):
    entry: Entry
    after: Game
    ends_round: bool

    def frame(self, seat: int) -> Frame:
        return {"entry": self.entry, "view": self.after.view(seat), "ends_round": self.ends_round}


class Match:
    """Each method checks first and changes `saved` after, so a refusal changes nothing."""

    def __init__(self, saved: Saved, opponents: Roster) -> None:
        self.saved, self._opponents = saved, opponents
        self.table_game = table_game(saved.record.game)
        self.log: list[Entry] = []  # The moves of this round and the one before.
        self.unsent: list[PlayedMove] = []
        self._choosers: dict[int, Chooser] = {}
        moves, last_round = saved.record.moves, saved.record.replay().round
        self.game: Game = saved.record.start()
        self.pad = ScorePad(self.game)
        for move in moves:
            if self.game.round < last_round - 1:
                result = self.game.play(move)
            else:
                entry, result = self.table_game.play(self.game, move)
                self.log.append(entry)
            self.pad.note(self.game, result)
        # Agents are asked about this copy, as one that remembers needs a game that only goes on.
        self._asked = saved.record.start()

    @property
    def playing(self) -> list[int]:
        """The people who are still in, and play for themselves."""
        people = self.saved.people.items()
        return [seat for seat, it in people if not it.is_out and not it.stand_in]

    @property
    def readers(self) -> list[int]:
        """The people whose look at the last round's result holds up the play."""
        if self.game.is_over or self.saved.skipped:
            return []
        if self.playing:
            return [seat for seat in self.playing if self.shows_round(seat)]
        watching = [seat for seat, it in self.saved.people.items() if not it.stand_in]
        return watching if all(map(self.shows_round, watching)) else []

    @property
    def awaited(self) -> list[int]:
        if self.saved.is_waiting or self.game.to_move is None:
            return []
        return self.readers or [self.game.to_move]

    def shows_round(self, seat: int) -> bool:
        """Whether a round has ended that this person has not yet moved on from."""
        result = self.game.last_round
        return result is not None and result["round"] > self.saved.people[seat].rounds_seen

    def may_move(self, seat: int) -> bool:
        return self.awaited == [seat] and not self.readers and seat in self.playing

    def position(self, seat: int, version: int, after: Sequence[str] = ()) -> Game:
        """A copy of the game for the mover to try things on, with the moves `after` played."""
        if version != self.saved.version:
            raise OutOfDate
        if not self.may_move(seat):
            raise IllegalMove("it is not your turn", "not_your_turn")
        trial = self.game.copy()
        for move in after:
            # What is refused after a draw would tell which card it gave, and leave it on the deck.
            if not self.table_game.can_take_back(trial.move(trial.action(move))):
                raise IllegalMove("no move can be sent along after this one", "one_move")
            if trial.play(move):
                raise IllegalMove("the round ends before the last of these moves", "one_move")
        return trial

    def play(self, seat: int, version: int, moves: Sequence[str]) -> None:
        """Play all of a person's `moves` or none. One undo takes them all back."""
        result = (trial := self.position(seat, version, moves[:-1])).play(moves[-1])
        self.saved.steps.append(len(self.game.moves))
        self.saved.people[seat].put_away = False
        for move in moves:
            self._play(move)
        if result or not self.table_game.can_take_back(trial.moves[-1]):
            self.saved.steps.clear()
        self._note_position()

    @property
    def may_hint(self) -> bool:
        return len(self.saved.people) == 1 and not self.saved.blind and can_judge(self.game.name)

    def hinted(self, seat: int, version: int, after: Sequence[str] = ()) -> Game:
        """The position for a hint, after which the match counts apart if there was a choice."""
        if not self.may_hint:
            raise Refused("no_hints", "there are no hints at this table")
        position = self.position(seat, version, after)
        self.saved.people[seat].hinted |= len(position.legal_moves()) > 1
        return position

    def take_back(self, seat: int, version: int) -> None:
        self.position(seat, version)
        if not self.saved.steps:
            raise Refused("nothing_to_undo", "there is nothing to take back")
        moves, self.game = self.game.moves[: self.saved.steps.pop()], self.saved.record.start()
        for move in moves:
            self.game.play(move)
        self.log = [entry for entry in self.log if entry["number"] < len(self.game.moves)]
        self._note_position()

    def go_on(self, seat: int, round_seen: int) -> None:
        """Move on from the result of a round. The last result of a match stays on the screen."""
        person = self.saved.people[seat]
        if self.game.last_round and not self.game.is_over:
            person.rounds_seen = max(person.rounds_seen, min(round_seen, self.game.round - 1))

    def skip(self) -> None:
        if self.playing:
            raise Refused("others_play", "people are still playing")
        self.saved.skipped = True

    def hand_over(self, seat: int) -> None:
        self.saved.people[seat].stand_in = best_quick_agent(self.game.name)
        self.saved.stood_in = True
        if seat == self.game.to_move:
            self.saved.steps.clear()

    def come_back(self, seat: int) -> None:
        self.saved.people[seat].stand_in = None
        if not self.saved.people[seat].is_out:
            self.saved.skipped = False

    @property
    def agents(self) -> list[str | None]:
        """By seat, the agent that plays there now."""
        people, named = self.saved.people, enumerate(self.saved.record.agents)
        return [people[seat].stand_in if seat in people else name for seat, name in named]

    @property
    def agent_to_move(self) -> str | None:
        seat = self.game.to_move
        return None if seat is None or self.saved.is_waiting or self.readers else self.agents[seat]

    def agent_turn(self) -> Iterator[str]:
        """The moves of one agent's turn, or of the rest of the round if nobody watches.

        They are thought up as they are asked for, on the agents' own copy, so that needs no lock.
        """
        if self._asked.moves != self.game.moves[: len(self._asked.moves)]:
            self._asked = self.saved.record.start()  # Their last turn was not played after all.
        for move in self.game.moves[len(self._asked.moves) :]:
            self._asked.play(move)
        seats = enumerate(self.agents)
        due = {seat: it for seat, it in seats if self.saved.skipped or seat == self.game.to_move}
        return self._thought_up(self._asked, due)

    def play_for_agents(self, moves: Sequence[str]) -> None:
        for move in moves:
            self._play(move)
        self._note_position()

    def _thought_up(self, game: Game, agents: dict[int, str | None]) -> Iterator[str]:
        while (seat := game.to_move) is not None and (agent := agents.get(seat)):
            if seat not in self._choosers:
                self._choosers[seat] = self._opponents.chooser(game.name, agent)
            result = game.play(move := self._choosers[seat](game))
            yield move
            if result:
                return

    def _play(self, move: str) -> None:
        entry, result = self.table_game.play(self.game, move)
        self.pad.note(self.game, result)
        if result:
            self.log = [it for it in self.log if it["round"] == entry["round"]]
        self.log.append(entry)
        if not self.saved.skipped:
            self.unsent.append(PlayedMove(entry, self.game.copy(), result is not None))

    def _note_position(self) -> None:
        if self.game.moves != self.saved.record.moves:
            self.saved.version += 1
            self.saved.record = Record.of(self.game, self.saved.record.agents)
            for seat in set(self.game.out) & set(self.saved.people):
                self.saved.people[seat].is_out = True
