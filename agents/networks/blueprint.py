"""What it takes to build a network: its sizes and the names of its inputs."""

from typing import Annotated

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
    slow_features: bool = Field(
        False, description="Add Duizenden's ways out, or Eenendertigen's reader and open hands."
    )
    extra_position_features: Code = Field("", description="Your own, as module:function.")
    extra_move_features: Code = Field("", description="Your own, as module:function.")
    observation: bool = Field(False, description="Add the scaled observation to the position's.")
    factory: Code = Field("", description="Your own network in place of ours, as module:factory.")

    def code(self) -> list[str]:
        """What building this network would run."""
        names = self.extra_position_features, self.extra_move_features, self.factory
        return [name for name in names if name]

    def spelled_out(self, game: str) -> "Blueprint":
        """The same, with every feature checked and listed by name."""
        features, lists = knowledge_of(game).features, {}
        kinds = zip(features.names(), features.names(self.slow_features), strict=True)
        for key, (known, usual) in zip(("position_features", "move_features"), kinds, strict=True):
            lists[key] = list(dict.fromkeys(getattr(self, key) or usual))
            for name in lists[key]:
                if name not in known:
                    raise KaartspelError(unknown(f"{game} feature in {key}", name, known))
        return self.model_copy(update=lists)
