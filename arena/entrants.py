"""Agents in a form that can travel to a worker with no shared disk."""

import copy
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.factories import trust, trusted
from kaartspel.agents.loading import SNAPSHOTS, checkpoint_path
from kaartspel.envs.errors import KaartspelError, quoted

Source = str | Path | Agent
Sources = Sequence[Source] | Mapping[str, Source]


@dataclass(frozen=True)
class Entrant:
    name: str
    source: str | bytes | Agent  # A name, the content of a checkpoint, or an object.
    sample: bool
    trusted: tuple[str, ...]

    def agent(self, game: str, seed: int) -> Agent:
        if isinstance(self.source, str):
            return load_agent(self.source, game, seed)
        if isinstance(self.source, bytes):
            trust(*self.trusted)
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "agent.safetensors")
                path.write_bytes(self.source)
                return load_agent(path, game, seed, self.sample)
        if not hasattr(self.source, "generator"):
            return self.source
        twin = copy.copy(self.source)
        twin.generator = np.random.default_rng(seed)
        return twin


def enter(game: str, agents: Sources, sample: bool, snapshots: bool) -> list[Entrant]:
    """Check each agent, and give it a name of its own."""
    if isinstance(agents, str | Path):
        raise KaartspelError("agents is a list, such as ['greedy', 'random']")
    named = list(agents.items()) if isinstance(agents, Mapping) else [(_name(a), a) for a in agents]
    if snapshots:
        named = [pair for name, source in named for pair in _with_snapshots(name, source)]
    names = _distinct([str(name) for name, _ in named])
    return [_entrant(game, name, it, sample) for name, (_, it) in zip(names, named, strict=True)]


def _name(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else type(source).__name__


def _distinct(names: list[str]) -> list[str]:
    distinct: list[str] = []
    seen: Counter[str] = Counter()
    for name in names:
        seen[name] += 1
        while (label := name if seen[name] == 1 else f"{name} #{seen[name]}") in distinct:
            seen[name] += 1
        distinct.append(label)
    return distinct


def _with_snapshots(name: str, source: Source) -> list[tuple[str, Source]]:
    """A run folder's snapshots, oldest first, in place of the folder."""
    is_path = isinstance(source, str | Path)
    files = sorted(Path(str(source), SNAPSHOTS).glob("[0-9]*.safetensors")) if is_path else []
    return [(f"{name}@{file.stem.lstrip('0')}", file) for file in files] or [(name, source)]


def _entrant(game: str, name: str, source: Source, sample: bool) -> Entrant:
    if not isinstance(source, str | Path):
        if not hasattr(source, "act"):
            raise KaartspelError(f"{quoted(source)} is no agent; wrap an SB3 model in SB3Agent")
        return Entrant(name, source, bool(getattr(source, "sample", False)), ())
    agent = load_agent(source, game, 0, sample)  # Fail here, before any work starts.
    path = checkpoint_path(source, game)
    content = str(source) if path is None else path.read_bytes()
    return Entrant(name, content, bool(getattr(agent, "sample", False)), tuple(trusted()))
