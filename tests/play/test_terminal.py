import io

import pytest
from helpers import DATA
from hosting import four_left, played, seat, second_turn
from rich.console import Console

from kaartspel.envs import IllegalMove, KaartspelError, new_game
from kaartspel.play.games import table_game
from kaartspel.play.lobby import Lobby
from kaartspel.play.terminal import sit_down

DECK = "7H KS TS JC TD JH AS 8D QD"


@pytest.fixture
def play(monkeypatch):
    def play(lobby, typed, encoding="utf-8"):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        file = io.TextIOWrapper(io.BytesIO(), encoding, errors="replace")
        sit_down(lobby, Console(file=file, width=120, markup=False))
        file.seek(0)
        return file.read()

    return play


@pytest.mark.slow
def test_a_whole_match_by_numbers(name, play):
    rules = {"max_rounds": 2} if name == "duizenden" else {}
    lobby = Lobby(name, ["greedy"], rules)
    seat(lobby, new_game(name, 0, **rules), 0, "greedy")
    assert "The match is won by" in play(lobby, "1\n1\ny\n" * 500)


def test_typed_moves_nonsense_help_and_the_end_of_input(play):
    lobby = Lobby("eenendertigen", ["Gretig"])
    match = seat(lobby, new_game("eenendertigen", decks=[DECK]), 0, "greedy")
    output = play(lobby, "\nfoo\n99\nhelp\nundo\nswap 7c as\n Swap 7♥ as\r\n")
    for text in "unknown move 'foo'", "1 to 10", "rank then suit", "7C is not in it", "is saved":
        assert text in output
    assert "J♣" not in output
    assert lobby.store.read(match).record.moves == ["keep", "swap 7H AS"]
    assert "you show 10S KS AS: worth 31" in play(lobby, "verbied\n", "cp1252")


def test_a_hint_counts_apart(play):
    lobby = Lobby("eenendertigen", ["greedy"])
    match = seat(lobby, new_game("eenendertigen", decks=[DECK]), 0, "greedy")
    assert "  swap 7♥ A♠" in play(lobby, "TIP\n")
    assert lobby.store.read(match).counts_apart


@pytest.mark.parametrize(
    ("typed", "moves"),
    [
        ("gooi VH", "discard QH"),
        ("Gooi weg  hk", "discard KC"),
        ("discard KH", "discard KH"),
        ("weg joker", "discard *"),
        ("leg uit 5r 5k 5s", "meld 5C 5D 5S"),
        ("leg bh vh joker ah hh", "meld JH QH KH, add AH high, add *TH low"),
        ("meld vh hh joker ah", "meld QH KH *AH"),
        ("leg vh joker bh ah", "meld JH QH *KH, add AH high"),
    ],
)
def test_duizenden_takes_dutch_and_whole_melds(typed, moves):
    game = second_turn("JH QH KH AH KC 5C 5D 5S 2C 7C 9D 9S *", moves="draw")
    understood = game.copy()
    for move in table_game("duizenden").understand(game, typed):
        understood.play(move)
    assert understood.view(0) == played(game, moves).view(0)


def test_what_could_be_two_things_is_asked_and_eenendertigen_takes_dutch():
    game = second_turn("JH QH KH AH KC 5C 5D 5S 2C 7C 9D 9S *", moves="draw")
    with pytest.raises(IllegalMove, match=r"say which: meld \*TH JH QH; or meld JH QH \*KH"):
        table_game("duizenden").understand(game, "leg bh vh joker")
    game, dutch = (
        new_game("eenendertigen", decks=[DECK], swap_all=True),
        table_game("eenendertigen"),
    )
    for typed in "houden", "wissel 7h voor vr", "Alle drie wisselen":
        game.play(*dutch.understand(game, typed))
    assert game.moves == ["keep", "swap 7H QD", "swap all"]
    assert game.action(*dutch.understand(game, "pas")) == game.action("pass")


def test_a_last_pair_is_asked_about_and_a_take_can_be_undone(play):
    lobby, game = Lobby("duizenden", ["greedy"]), four_left("6H 7H 9D 9S", "8H")
    match = seat(lobby, game, 0, "greedy")
    assert "last pair" in play(lobby, "pak stapel\nleg 6h 7h 8h\nnee\nterug\npak\n")
    assert lobby.store.read(match).record.moves == [*game.moves, "draw"]


def test_a_damaged_match_is_named_and_a_new_one_dealt(play):
    lobby = Lobby("eenendertigen", ["greedy"], {"lives": 2})
    text = (DATA / "format-1/matches/45c1c29648fb5338.json").read_text().replace("JC AH", "JC JC")
    (path := lobby.store.folder / "45c1c29648fb5338.json").write_text(text)
    output = play(lobby, "")
    assert str(path) in output
    assert "round 1: you to move" in output


def test_a_game_with_no_champion_and_no_web_view_is_played_here(play, third_game):
    lobby = Lobby("kuhn")
    output = play(lobby, "hint\n1\n1\n")
    assert "there are no hints" in output
    assert "The match is won by" in output
    assert lobby.setup.games(0) == ["duizenden", "eenendertigen"]
    with pytest.raises(KaartspelError, match="no web view"):
        lobby.setup.check_has_page()
