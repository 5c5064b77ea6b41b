"""All that happens before the cards are dealt."""

from collections.abc import Sequence

from kaartspel.play.lobby.dealer import Dealer
from kaartspel.play.lobby.door import Door
from kaartspel.play.lobby.seating import Seating
from kaartspel.play.lobby.setup import Rules, Setup
from kaartspel.play.players.guests import Guests
from kaartspel.play.players.names import Names
from kaartspel.play.storage.store import Store
from kaartspel.play.tables.live import LiveTables
from kaartspel.play.tables.presence import Visits


class Lobby:
    """The parts that the server and the terminal work with, put together."""

    def __init__(
        self,
        game: str | None = None,
        opponents: Sequence[str] = (),
        rules: Rules | None = None,
        blind: bool = False,
    ) -> None:
        self.setup = Setup(game, opponents, rules or {}, blind)
        self.opponents = self.setup.opponents
        self.store, self.guests, self.visits = Store(), Guests(), Visits()
        self.names = Names(self.guests, self.opponents)
        self.tables = LiveTables(self.store, self.opponents, self.names)
        self.seating = Seating(self.store, self.tables, self.guests, self.visits)
        self.dealer = Dealer(self.setup, self.store, self.tables, self.guests, self.seating)
        self.door = Door(self.store, self.tables, self.guests, self.seating)
