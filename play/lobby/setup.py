"""What the command line has put on offer: games, house rules and opponents."""

from collections.abc import Mapping, Sequence
from typing import Any

from kaartspel.agents.loading import best_quick_agent
from kaartspel.common.errors import validated
from kaartspel.envs import GAMES, KaartspelError, game_spec
from kaartspel.envs.checking import check_briefly
from kaartspel.envs.spec import Settings
from kaartspel.play.games import page_of
from kaartspel.play.players.opponents import Roster
from kaartspel.play.storage.saved import HOST

Rules = Mapping[str, Any]


class Setup:
    def __init__(
        self, game: str | None, opponents: Sequence[str], rules: Rules, blind: bool
    ) -> None:
        self.game, self.blind, rules = game and game_spec(game).name, blind, dict(rules)
        if len(opponents) > 1 and not blind:
            rules.setdefault("players", len(opponents) + 1)
        games = [self.game] if self.game else list(GAMES)
        self._settings = _fitting(rules, games)
        if not blind and any(len(opponents) >= it.players for it in self._settings.values()):
            raise KaartspelError(f"{len(opponents)} opponents need a larger table")
        for name, settings in self._settings.items():
            check_briefly(game_spec(name), settings)
        self.opponents = Roster(opponents, games)

    @property
    def first_game(self) -> str:
        return next(iter(self._settings))

    def is_blind(self, guest: int) -> bool:
        return self.blind and guest != HOST

    def games(self, guest: int) -> list[str]:
        """The games that the page can show, and that are on offer to `guest`."""
        games = [it for it in GAMES if page_of(it)]
        return self.studied if self.is_blind(guest) else games

    @property
    def studied(self) -> list[str]:
        """The games of blind matches: those that the house rules and the named agents fit."""
        games = [it for it in self.games(HOST) if it in self._settings]
        return [it for it in games if self.opponents.asked_for(it) or not self.opponents.named]

    def check_has_page(self) -> None:
        if self.game and self.game not in self.games(HOST):
            raise KaartspelError(f"{self.game} has no web view; play it with --terminal")

    def table(self, game: str) -> tuple[dict[str, Any], list[str]]:
        """The rules and opponents that the command line asks for, as far as they fit `game`."""
        settings = self._settings.get(game) or validated(game_spec(game).settings, {})
        names = self.pool(game)
        return settings.model_dump(), [names[i % len(names)] for i in range(settings.players - 1)]

    def pool(self, game: str) -> list[str]:
        """The agents that were asked for, or else the strongest that moves at once."""
        return self.opponents.asked_for(game) or [best_quick_agent(game)]


def _fitting(rules: Rules, games: Sequence[str]) -> dict[str, Settings]:
    """The settings of the games that `rules` fit; the first error if there are none."""
    fitting, errors = {}, []
    for game in games:
        try:
            fitting[game] = validated(game_spec(game).settings, rules, "rule")
        except KaartspelError as error:
            errors.append(error)
    if not fitting:
        raise errors[0]
    return fitting
