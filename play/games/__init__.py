"""What the table knows of each game beyond its rules. A game needs no entry to be played."""

from kaartspel.envs import game_spec
from kaartspel.play.games.base import TableGame
from kaartspel.play.games.duizenden import Duizenden
from kaartspel.play.games.eenendertigen import Eenendertigen

TABLE_GAMES: dict[str, TableGame] = {"duizenden": Duizenden(), "eenendertigen": Eenendertigen()}


def page_of(name: str) -> str | None:
    """The game whose page shows `name`: that game itself, or the one that it is a variant of."""
    return next((it for it in game_spec(name).family if it in TABLE_GAMES), None)


def table_game(name: str) -> TableGame:
    return TABLE_GAMES.get(page_of(name) or "", TableGame())


def own_refusals(name: str) -> dict[str, str]:
    """The rules that a variant adds or words in its own way, by key. No language has those."""
    usual = game_spec(page_of(name) or name).refusals.values()
    return dict(it for it in game_spec(name).refusals.values() if it not in usual)
