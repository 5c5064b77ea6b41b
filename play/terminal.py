"""The table in a terminal."""

import re
from collections.abc import Callable, Iterable, Sequence

from rich.columns import Columns
from rich.console import Console
from rich.table import Table
from rich.text import Text

from kaartspel.arena.reports import printable
from kaartspel.arena.transcript import round_summary
from kaartspel.envs import IllegalMove, KaartspelError
from kaartspel.envs.cards import FACE_DOWN, SUIT_SYMBOLS
from kaartspel.envs.engine.drawing import laid_out
from kaartspel.envs.views import View
from kaartspel.play.analysis import judging
from kaartspel.play.errors import OutOfDate, Refused
from kaartspel.play.games import table_game
from kaartspel.play.games.base import Entry
from kaartspel.play.lobby import Lobby
from kaartspel.play.storage.saved import HOST
from kaartspel.play.tables.live import Screen
from kaartspel.play.tables.match import Match
from kaartspel.play.tables.state import State, Update
from kaartspel.play.words import Note, in_english, move_text, words

LISTED = 36  # Moves shown unasked; jokers can make hundreds.
_CARD = re.compile(r"(?<![\w*])(\*?[A2-9TJQK][CDHS]|\*|\?\?)(?![\w*])")
_HELP = """Type a move as it is listed, or its number. Letter case does not matter, and a card is
rank then suit: 7h, 10s or ts, qd. A joker is * or joker, and *7h is one that stands for 7h.
Dutch works too: pas, pak, leg uit, gooi vh (boer, vrouw, heer; klaveren, ruiten).
  moves   list every legal move
  undo    take back what you laid in this turn
  hint    the best moves, and what the others cost; the match then counts apart in your record
  quit    leave; the match is saved, and the same command takes it up again"""
_DUTCH = {"zetten": "moves", "terug": "undo", "tip": "hint", "stop": "quit", "hulp": "help"}


def sit_down(lobby: Lobby, console: Console | None = None) -> None:
    console = console or Console(markup=False, emoji=False, highlight=False)
    try:
        match_id = lobby.dealer.sit()
        for problem in lobby.store.problems():
            console.print(printable(problem), soft_wrap=True)
        _Seat(lobby, match_id, console).play()
    except (EOFError, KeyboardInterrupt):
        console.print("\nThe match is saved. The same command takes it up again.")


def coloured(line: str, has_symbols: bool) -> Text:
    """`line` with its cards drawn as cards."""
    text = Text()
    for number, part in enumerate(_CARD.split(line)):
        if number % 2 == 0:
            text.append(part)
        elif part == FACE_DOWN:
            text.append("░░" if has_symbols else "##", "blue")
        elif part == "*":
            text.append(part, "bold black on yellow")
        else:
            ink = "red" if part[-1] in "DH" else "black"
            paper = "yellow" if part[0] == "*" else "bright_white"
            suit = SUIT_SYMBOLS[part[-1]] if has_symbols else part[-1]
            text.append(part[:-1].replace("T", "10") + suit, f"bold {ink} on {paper}")
    return text


def hint_lines(hint: judging.Hint, names: Sequence[str]) -> Iterable[str]:
    for rank, option in enumerate(hint["options"]):
        verdict = "as good, as far as can be told" if option["low"] <= 0 else "costs {cost:.1%}"
        line = ", ".join(map(move_text, option["line"]))
        yield f"  {line}: {verdict.format(**option) if rank else 'best'}"
        yield from (f"    {in_english(note, names)}" for note in option["reasons"])
    yield from (in_english(note, names) for note in hint["reading"])
    if hint["chance"] is not None:
        texts = words("en")["hint_chance"], words("en")["hint_assumes"]
        yield " ".join(texts).format(f"{hint['chance']:.0%}")


class _Seat:
    state: State

    def __init__(self, lobby: Lobby, match_id: str, console: Console) -> None:
        self.table, self.console = lobby.tables[match_id], console
        self.table.watch(Screen(HOST, self._receive))
        self.game = table_game(self.state["game"])

    def play(self) -> None:
        self.console.print("Type help for help.")
        self._act(lambda match, seat: None)
        while not self._view["is_over"]:
            try:
                if self.state["shows_round"]:
                    self._leave_result()
                else:
                    self._obey(self.console.input("> ").strip().lstrip("\ufeff"))
            except OutOfDate:
                self.console.print("This match was played on elsewhere.")
                self._act(lambda match, seat: None)
            except (IllegalMove, Refused) as error:
                if getattr(error, "key", "") in ("not_found", "unreadable"):
                    raise
                self.console.print(printable(str(error)))
        winners = " and ".join(self._names[seat] for seat in self._view["winners"])
        self.console.print(f"The match is won by {winners}.", style="bold")

    @property
    def _view(self) -> View:
        assert self.state["view"]
        return self.state["view"]

    @property
    def _names(self) -> list[str]:
        seats = self.state["seats"]
        return [
            "you" if it["kind"] == "you" else it["name"] + f" ({seat})" * (len(seats) > 2)
            for seat, it in enumerate(seats)
        ]

    def _receive(self, update: Update | None) -> None:
        if update:
            self.state = update["state"]
            for frame in update["frames"]:
                self._report(frame["entry"])

    def _report(self, entry: Entry) -> None:
        if entry["seat"] != self.state["seat"]:
            mover = Text(f"{self._names[entry['seat']]}: ")
            self.console.print(mover + self._drawn(move_text(entry)))
        self._print(f"  {self._text(note)}" for note in entry["notes"])

    def _leave_result(self) -> None:
        if not self.state["is_out"]:
            self.console.input("Enter deals the next round. ")
        elif self._agrees("You are out. Skip to the end?"):
            return self._act(lambda match, seat: match.skip())
        self._act(lambda match, seat: match.go_on(seat, self._view["round"] - 1))

    def _obey(self, typed: str) -> None:
        word, legal = _DUTCH.get(typed.lower(), typed.lower()), self.state["legal"]
        version = self.state["version"]
        if word in ("quit", "exit", "q"):
            raise EOFError
        if word in ("help", "?"):
            self.console.print(_HELP)
        elif word == "moves":
            self._list(len(legal))
        elif word == "undo":
            self._act(lambda match, seat: match.take_back(seat, version))
        elif word == "hint":
            self._hint(version)
        elif word.isdecimal():
            if len(word) > 4 or not 1 <= int(word) <= len(legal):
                raise IllegalMove(f"the moves are numbered 1 to {len(legal)}")
            self._move(legal[int(word) - 1], version)
        elif word:
            self._move(typed, version)

    def _move(self, typed: str, version: int) -> None:
        with self.table.seated(HOST) as (match, seat):
            trial = match.position(seat, version)
        moves = self.game.understand(trial, typed)
        *_, result = [trial.play(move) for move in moves]
        warning = result and self.game.warning(trial.moves[-1], result)
        if not warning or self._agrees(f"{words('en')[warning]} Sure?"):
            self._act(lambda match, seat: match.play(seat, version, moves))

    def _agrees(self, question: str) -> bool:
        return self.console.input(f"{question} [y/N] ").strip().lower() in ("y", "yes", "j", "ja")

    def _hint(self, version: int) -> None:
        with self.table.seated(HOST) as (match, seat):
            position = match.hinted(seat, version)
        self._print(hint_lines(judging.hint(position), self._names))

    def _act(self, action: Callable[[Match, int], None]) -> None:
        with self.table.seated(HOST) as (match, seat):
            action(match, seat)
        self.table.let_agents_play()
        if problem := self.state["problem"]:
            raise KaartspelError(f"{problem['message']}; the match is saved")
        self.console.print()
        if self.state["shows_round"] and (result := self._view["last_round"]):
            self._print(round_summary(result, self._names, self.state["seat"]))
        else:
            self._show_table(self._view)
            self._list(LISTED)

    def _show_table(self, view: View) -> None:
        heading, rows = laid_out(view, self._names)
        grid = Table.grid(padding=(0, 2))
        for label, groups in rows:
            if any(groups):
                grid.add_row(Text(label), self._drawn("   ".join(map(" ".join, groups))))
        self.console.rule(Text(heading))
        self.console.print(grid)
        self._print(map(self._text, self.game.remarks(view)))

    def _list(self, most: int) -> None:
        """With too many moves, those with a declared joker make way."""
        moves = list(enumerate(self.state["legal"], 1))
        if len(moves) > most:
            moves = [(n, move) for n, move in moves if not re.search(r"\*\w", move)]
        self.console.print(Columns([Text(f"{n:2} ") + self._drawn(it) for n, it in moves], (0, 2)))
        if len(moves) < len(self.state["legal"]):
            self.console.print("Type moves to see those with jokers too.")

    def _text(self, note: Note) -> str:
        return in_english(note, self._names)

    def _drawn(self, line: str) -> Text:
        return coloured(line, self.console.encoding.startswith("utf"))

    def _print(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.console.print(self._drawn(line))
