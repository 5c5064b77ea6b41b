"""Eenendertigen's table size and house rules."""

from typing import Annotated, Literal

from pydantic import Field

from kaartspel.envs.eenendertigen.state import AFTER_31, MOST_LIVES, SEATS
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
    wrong_pass: bool = Field(
        False, description="Whoever passes first, and then has the lowest hand, loses two lives."
    )
    after_31: Annotated[Literal["show", "last_turn", "all_lose"], AnyCase] = Field(
        "show",
        description="After verbied, show hands, give the others a turn, or take a life of each.",
    )
    last_chance: bool = Field(
        False, description='The first to lose their last life plays on, "op de bok".'
    )
    open_pot: bool = Field(
        False, description="The pot lies open at once, and the dealer does not choose."
    )

    def state_fields(self) -> dict[str, int]:
        return {
            "players": self.players,
            "highest_wins": self.scoring == "highest",
            "starting_lives": self.lives,
            "max_laps": self.max_laps,
            "always_wash": self.vuile_was == "always",
            "swap_all": self.swap_all,
            "wrong_pass": self.wrong_pass,
            "after_31": AFTER_31.index(self.after_31),
            "last_chance": self.last_chance,
            "open_pot": self.open_pot,
        }

    def stakes(self) -> int:
        return 2 if self.wrong_pass and self.scoring == "lives" else 1
