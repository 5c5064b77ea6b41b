"""What it takes to build a network: its sizes and the names of its inputs."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field

from kaartspel.agents.factories import Code
from kaartspel.agents.games import knowledge_of
from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.spec import Whole

Layers = Annotated[list[Annotated[Whole, Field(ge=1, le=2048)]], Field(min_length=1, max_length=8)]
CHANCE_LAYERS = [32]  # Of the head that estimates the chance of winning.


class Blueprint(BaseModel):
    model_config = ConfigDict(extra="forbid")

    position_layers: Layers = Field([96], description="Hidden layers that sum up the position.")
    move_layers: Layers = Field([48, 16], description="Hidden layers that score each legal move.")
    position_features: list[str] = Field([], description="Inputs by name; empty means the usual.")
    move_features: list[str] = Field([], description="Inputs by name; empty means the usual.")
    usual_features: bool = Field(
        True, description="If false, only the features that are named are used, which may be none."
    )
    slow_features: bool = Field(
        False, description="Add Duizenden's ways out, or Eenendertigen's reader and open hands."
    )
    cards: bool = Field(
        False, description="Add the cards themselves, and what lies around a move's."
    )
    extra_position_features: Code = Field("", description="Your inputs, as module:function.")
    extra_move_features: Code = Field("", description="Your inputs, as module:function.")
    observation: bool = Field(False, description="Add the whole observation, scaled.")
    factory: Code = Field("", description="Your own network in place of ours, as module:factory.")
    history: Whole = Field(
        0, ge=0, le=256, description="How many of the round's last moves your own network is given."
    )

    def code(self) -> list[str]:
        """What building this network would run."""
        names = self.extra_position_features, self.extra_move_features, self.factory
        return [name for name in names if name]

    def spelled_out(self, game: str) -> "Blueprint":
        """The same, with every feature checked and listed by name.

        It has the cards if the game has no features, or if it would see nothing else.
        """
        features = knowledge_of(game).features
        lists: dict[str, Any] = {}
        for side, key in enumerate(("position_features", "move_features")):
            known = features.names()[side] if features else ()
            usual = features.names(self.slow_features)[side] if features else ()
            lists[key] = list(dict.fromkeys(getattr(self, key) or usual * self.usual_features))
            for name in lists[key]:
                if name not in known:
                    raise KaartspelError(unknown(f"{game} feature in {key}", name, known))
        if self.history and not self.factory:
            raise KaartspelError(
                "network.history is for a network of your own: set network.factory"
            )
        sees_moves = lists["move_features"] or self.extra_move_features
        sees_position = (
            lists["position_features"] or self.extra_position_features or self.observation
        )
        cards = self.cards or not (features and sees_moves and sees_position)
        return self.model_copy(update=lists | {"cards": cards})
