import io

from rich.console import Console

from kaartspel.envs import new_game
from kaartspel.play.club import Club
from kaartspel.play.terminal import sit_down


def play(club, typed, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    console = Console(file=io.StringIO(), width=120, markup=False)
    sit_down(club, console)
    return console.file.getvalue()


def test_a_whole_match_by_numbers(name, monkeypatch):
    club = Club(name, ["greedy"], rules={"max_rounds": 2} if name == "duizenden" else {})
    assert "The match is won by" in play(club, "1\n1\ny\n" * 500, monkeypatch)


def test_typed_moves_nonsense_help_and_the_end_of_input(monkeypatch):
    club = Club("eenendertigen", ["greedy"])
    match = club.seat(
        new_game("eenendertigen", decks=["7H KS TS JC TD JH AS 8D QD"]), ["you", "greedy"], 0
    )
    output = play(club, "\nfoo\n99\nhelp\nHINT\nswap 7c as\n Swap 7♥ as\r\n", monkeypatch)
    for text in (
        "unknown move 'foo'",
        "numbered 1 to 10",
        "rank then suit",
        "7C is not in it",
        "is saved",
    ):
        assert text in output
    assert "%  swap 7♥ A♠" in output
    assert "J♣" not in output
    assert club.store.read(match).record.moves == ["keep", "swap 7H AS"]
    assert "shows 10♠ K♠ A♠: worth 31" in play(club, "verbied\n", monkeypatch)
