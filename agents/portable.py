"""An agent in the form that travels to a worker, which may share no disk with us."""

import copy
import hashlib
from dataclasses import dataclass
from pathlib import Path

import safetensors

from kaartspel.agents.factories import trust, trusted
from kaartspel.agents.loading import build_agent, find_agent
from kaartspel.agents.networks.checkpoint import TRAINING, Checkpoint
from kaartspel.agents.networks.sb3_agent import SB3Agent
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.common.errors import KaartspelError, quoted
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.seats.agent import Agent
from kaartspel.envs.seats.players import check_plays, is_agent

Source = str | Path | Agent


@dataclass(frozen=True)
class PortableAgent:
    """A shipped name, a `module:factory`, the content of a checkpoint, or a user's object."""

    game: str
    source: str | Checkpoint | Agent
    sample: bool  # Whether it draws its moves from its policy.
    trusted: tuple[str, ...] = ()

    @classmethod
    def pack(cls, source: Source, game: str, sample: bool | None = None) -> "PortableAgent":
        """Try `source` out, so that what is wrong with it raises `KaartspelError` before work."""
        if not isinstance(source, str | Path):
            if not is_agent(source):
                raise KaartspelError(f"{quoted(source)} is no agent; wrap an SB3 model in SB3Agent")
            check_plays(source, game_spec(game))
            if sample is not None and isinstance(source, TrainedAgent | SB3Agent):
                source = copy.copy(source)
                source.sample = sample
            return cls(game, source, bool(getattr(source, "sample", False)))
        found = find_agent(source, game)
        agent = build_agent(found, game, 0, sample)
        return cls(game, found, bool(getattr(agent, "sample", False)), tuple(trusted()))

    @property
    def is_object(self) -> bool:
        return not isinstance(self.source, str | Checkpoint)

    @property
    def fingerprint(self) -> str:
        """A SHA-256 that changes with a checkpoint's weights, or "" for any other agent."""
        if not isinstance(self.source, Checkpoint):
            return ""
        digest = hashlib.sha256()
        # This reader gives the bytes of any type of number, and needs no torch.
        for name, tensor in sorted(safetensors.deserialize(self.source.content)):
            if not name.startswith(TRAINING):
                digest.update(name.encode() + tensor["data"])
        return digest.hexdigest()

    def load(self, seed: int) -> Agent:
        """A new agent, or the object that was packed."""
        if not isinstance(self.source, str | Checkpoint):
            return self.source
        trust(*self.trusted)
        return build_agent(self.source, self.game, seed, self.sample)
