"""The table in a terminal."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kaartspel.arena.reports import printable
from kaartspel.arena.transcript import round_summary
from kaartspel.envs import IllegalMove
from kaartspel.envs.cards import FACE_DOWN, SUIT_SYMBOLS
from kaartspel.envs.drawing import laid_out
from kaartspel.play.club import PERSON, Club
from kaartspel.play.match import Frame, Match, OutOfDate

LISTED = 36  # Moves shown unasked; jokers can make hundreds.
_CARD = re.compile(r"(?<![\w*])(\*?[A2-9TJQK][CDHS]|\*|\?\?)(?![\w*])")
_HELP = """Type a move as it is listed, or its number. Letter case does not matter, and a card is
rank then suit: 7h, 10s or ts, qd. A joker is *, and *7h is a joker that stands for 7h.
  moves   list every legal move
  hint    what the champion would play; the match then counts apart in your record
  quit    leave; the match is saved, and the same command takes it up again"""


def sit_down(club: Club, console: Console | None = None) -> None:
    console = console or Console(markup=False, emoji=False, highlight=False)
    try:
        _Seat(club, club.sit(), console).play()
    except (EOFError, KeyboardInterrupt):
        console.print("\nThe match is saved. The same command takes it up again.")


def coloured(line: str) -> Text:
    """`line` with its cards drawn as cards."""
    text = Text()
    for number, part in enumerate(_CARD.split(line)):
        if number % 2 == 0:
            text.append(part)
        elif part in (FACE_DOWN, "*"):
            text.append(*(("░░", "blue") if part == FACE_DOWN else ("*", "bold black on yellow")))
        else:
            ink = "red" if part[-1] in "DH" else "black"
            paper = "yellow" if part[0] == "*" else "bright_white"
            text.append(
                part[:-1].replace("T", "10") + SUIT_SYMBOLS[part[-1]], f"bold {ink} on {paper}"
            )
    return text


class _Seat:
    def __init__(self, club: Club, match_id: str, console: Console) -> None:
        self.club, self.id, self.console = club, match_id, console
        self.state: dict[str, Any] = {}

    def play(self) -> None:
        self.console.print("Type help for help.")
        self._act(Match.advance)
        while not self.state["view"]["is_over"]:
            try:
                if self.state["shows_round"]:
                    self.console.input("Enter deals the next round. ")
                    self._act(Match.go_on)
                else:
                    self._obey(self.console.input("> ").strip().lstrip("\ufeff"))
            except IllegalMove as error:
                self.console.print(printable(str(error)))
            except OutOfDate:
                self.console.print("This match was played on elsewhere.")
                self.state = {}
                self._act(Match.advance)
        winners = " and ".join(self._names[seat] for seat in self.state["view"]["winners"])
        self.console.print(f"The match is won by {winners}.", style="bold")

    @property
    def _names(self) -> list[str]:
        agents = self.state["agents"]
        return [
            printable(name) if name == PERSON or len(agents) == 2 else f"{printable(name)} ({seat})"
            for seat, name in enumerate(agents)
        ]

    def _obey(self, typed: str) -> None:
        word, legal = typed.lower(), self.state["legal"]
        if word in ("quit", "exit", "q"):
            raise EOFError
        if word in ("help", "?"):
            self.console.print(_HELP)
        elif word == "moves":
            self._list(len(legal))
        elif word == "hint":
            self._hint()
        elif word.isdecimal():
            if len(word) > 4 or not 1 <= int(word) <= len(legal):
                raise IllegalMove(f"the moves are numbered 1 to {len(legal)}")
            self._move(legal[int(word) - 1])
        elif word:
            self._move(typed)

    def _move(self, move: str) -> None:
        with self.club.match(self.id, self.state["version"]) as match:
            trial = match.game.copy()
        before = trial.last_round
        trial.play(move)
        result = None if trial.last_round is before else trial.last_round
        if result and result["ending"] == "last_pair" and trial.moves[-1] != "draw":
            answer = self.console.input("That leaves a last pair and ends the round. Sure? [y/N] ")
            if answer.strip().lower() not in ("y", "yes"):
                return
        self._act(lambda match: match.play([move]))

    def _hint(self) -> None:
        with self.club.match(self.id, self.state["version"]) as match:
            hint = match.hint(self.club.champion(match.game.name))
        self._print(f"  {entry['share']:4.0%}  {entry['move']}" for entry in hint["moves"])
        if hint["chance"] is not None:
            self.console.print(f"The champion puts your chance of winning at {hint['chance']:.0%}.")

    def _act(self, action: Callable[[Match], list[Frame]]) -> None:
        with self.club.match(self.id, self.state.get("version")) as match:
            frames, self.state = action(match), match.state()
        view = self.state["view"]
        for frame in frames:
            if frame["seat"] != view["seat"]:
                self.console.print(
                    Text(f"{self._names[frame['seat']]}: ") + coloured(frame["move"])
                )
        self.console.print()
        if self.state["shows_round"]:
            self._print(round_summary(view["last_round"], self._names))
        else:
            self._show_table(view)
            self._list(LISTED)

    def _show_table(self, view: Any) -> None:
        heading, rows = laid_out(view, self._names)
        grid = Table.grid(padding=(0, 2))
        for label, groups in rows:
            if any(groups):
                grid.add_row(Text(label), coloured("   ".join(map(" ".join, groups))))
        self.console.rule(Text(heading))
        self.console.print(grid)
        notes = {"worth": "Your hand is worth {}.", "drawn": "You drew {}."}
        self._print(note.format(view[key]) for key, note in notes.items() if view.get(key))

    def _list(self, most: int) -> None:
        """With too many moves, those that lay a joker make way."""
        moves = list(enumerate(self.state["legal"], 1))
        if len(moves) > most:
            moves = [(n, move) for n, move in moves if "*" not in move or move == "discard *"]
        self.console.print(Columns([Text(f"{n:2} ") + coloured(move) for n, move in moves], (0, 2)))
        if len(moves) < len(self.state["legal"]):
            self.console.print("Type moves to see those with jokers too.")

    def _print(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.console.print(coloured(line))
