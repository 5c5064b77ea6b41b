"""Eenendertigen's table size and house rules."""

from typing import Annotated, Literal

from pydantic import Field

from kaartspel.envs.eenendertigen.state import MOST_LIVES, SEATS
from kaartspel.envs.spec import AnyCase, Settings, Whole


class EenendertigenSettings(Settings):
    players: Whole = Field(2, ge=2, le=SEATS, description="The table size.")
    scoring: Annotated[Literal["lives", "highest"], AnyCase] = Field(
        "lives", description="Play until one player has lives left, or one round for the best hand."
    )
    lives: Whole = Field(
        3, ge=1, le=MOST_LIVES, description="The lives that each player starts with."
    )
    max_laps: Whole = Field(
        20, ge=1, le=100, description="Hands are shown after this many laps without a pass."
    )
    vuile_was: Annotated[Literal["deal", "always"], AnyCase] = Field(
        "deal", description="Replace a pot of 7, 8, 9 when it is turned up, or after swaps too."
    )
    swap_all: bool = Field(False, description="Allow exchanging all three cards, as a pass.")

    def state_fields(self) -> dict[str, int]:
        return {
            "players": self.players,
            "highest_wins": self.scoring == "highest",
            "starting_lives": self.lives,
            "max_laps": self.max_laps,
            "always_wash": self.vuile_was == "always",
            "swap_all": self.swap_all,
        }
