"""Duizenden's table size and house rules."""

from typing import Self

from pydantic import Field, model_validator

from kaartspel.envs.duizenden.state import SEATS
from kaartspel.envs.spec import Settings, Whole


class DuizendenSettings(Settings):
    players: Whole = Field(2, ge=2, le=SEATS, description="One pack serves at most 3.")
    packs: Whole = Field(2, ge=1, le=2, description="Packs of 52 cards and 2 jokers.")
    target: Whole = Field(1000, ge=1, le=10_000, description="The total that ends the match.")
    reshuffles: Whole = Field(3, ge=0, le=10, description="New decks made from the pile a round.")
    max_rounds: Whole = Field(50, ge=1, le=200, description="The match ends after this round.")

    @model_validator(mode="after")
    def _enough_cards(self) -> Self:
        if self.packs == 1 and self.players > 3:
            raise ValueError(f"one pack serves at most 3 players, not {self.players}; use 2 packs")
        return self
