"""The agents of a tournament, each with a name of its own."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kaartspel.agents.factories import code_name, in_its_folder
from kaartspel.agents.heuristics import Heuristic
from kaartspel.agents.loading import SNAPSHOTS, lasting_name
from kaartspel.agents.networks.compiled import CompiledNetwork
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.portable import PortableAgent, Source
from kaartspel.arena.time_limits import LOADING_SECONDS, AgentFailure, calling
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.seats.agent import Agent, RandomAgent
from kaartspel.envs.seats.players import Player, fresh_copy, own_generator
from kaartspel.envs.seeds import SEEDS

Sources = Sequence[Source] | Mapping[str, Source]


class Entrant(NamedTuple):
    """An agent in a tournament."""

    name: str
    agent: PortableAgent
    recorded_as: str = ""  # Its name in records, if that is another: `champion` has its number.

    def players(self, seats: int, *seed: object) -> list[Player]:
        """The players for the `seats` that it has on a deal, so that none sees the deal twice.

        One player can take all of them if it remembers nothing.
        """
        players: list[Player] = []
        for number in range(seats):
            players.append(player := self._player(*seed, number))
            # A `Player` copies an agent with its own `choose` for each seat anyway.
            if _judges_rows_alone(player.agent) or player.needs_games:
                break
        return players

    @contextlib.contextmanager
    def called(self) -> Iterator[None]:
        """Put this around each move that the agent is asked for."""
        module = (code_name(self.agent.source) or self.name).split(":")[0]
        with calling(self.name), in_its_folder(module):
            yield

    def _player(self, *seed: object) -> Player:
        try:
            with calling(self.name, LOADING_SECONDS):
                agent = self.agent.load(int(own_generator("factory", *seed).integers(SEEDS)))
                return Player(fresh_copy(agent) if self.agent.is_object else agent, *seed)
        except KaartspelError as error:
            raise AgentFailure(self.name, f"could not be made: {error}") from error


def _judges_rows_alone(agent: Agent) -> bool:
    """Whether we know that `agent` remembers nothing, and that no row affects another's move."""
    if type(agent) is TrainedAgent:
        return type(agent.network) is CompiledNetwork
    return type(agent) in (Heuristic, RandomAgent)


class Applicant(NamedTuple):
    """An agent that has its names, but has not been loaded yet."""

    name: str
    source: Source
    recorded_as: str


def applicants_of(agents: Sources, snapshots: bool) -> list[Applicant]:
    """Give each agent a name of its own. With `snapshots`, a run enters as its snapshots."""
    if isinstance(agents, str | Path):
        raise KaartspelError("agents is a list, such as ['greedy', 'random']")
    named = list(agents.items()) if isinstance(agents, Mapping) else [(_name(a), a) for a in agents]
    if snapshots:
        named = [pair for name, source in named for pair in _with_snapshots(name, source)]
    names = _distinct([str(name) for name, _ in named])
    lasting = _distinct([lasting_name(name) if name == it else str(name) for name, it in named])
    return [Applicant(*it) for it in zip(names, (it for _, it in named), lasting, strict=True)]


def enter(game: str, sample: bool | None, applicant: Applicant) -> Entrant:
    """Load the agent once, so that what is wrong with it raises `KaartspelError` before play."""
    with calling(applicant.name, LOADING_SECONDS):
        agent = PortableAgent.pack(applicant.source, game, sample)
    return Entrant(applicant.name, agent, applicant.recorded_as)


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
    files = snapshots_of(source).items()
    return [(f"{name}@{steps}", file) for steps, file in files] or [(name, source)]


def snapshots_of(source: Source) -> dict[int, Path]:
    """The agents that a run saved along the way, by their steps. Any other agent has none."""
    is_path = isinstance(source, str | Path)
    files = Path(str(source), SNAPSHOTS).expanduser().glob("*.safetensors") if is_path else []
    return dict(sorted((int(it.stem), it) for it in files if it.stem.isdecimal()))
