"""What the table knows of each game beyond its rules. A game needs no entry to be played."""

from kaartspel.play.games.base import TableGame
from kaartspel.play.games.duizenden import Duizenden
from kaartspel.play.games.eenendertigen import Eenendertigen

TABLE_GAMES: dict[str, TableGame] = {"duizenden": Duizenden(), "eenendertigen": Eenendertigen()}


def table_game(name: str) -> TableGame:
    return TABLE_GAMES.get(name, TableGame())
