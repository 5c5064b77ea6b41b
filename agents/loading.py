"""Finding an agent by its name or path."""

import os
from pathlib import Path

from kaartspel.agents.factories import code_name, import_factory
from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.heuristics import Heuristic
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.checkpoint import Checkpoint
from kaartspel.agents.networks.compiled import CompiledNetwork
from kaartspel.agents.networks.trained import Network, TrainedAgent
from kaartspel.common.errors import CRASHES, KaartspelError, described, unknown
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.seats.agent import Agent, RandomAgent
from kaartspel.envs.seats.players import is_agent
from kaartspel.envs.seeds import checked_seed

NAMES = ("random", "greedy", "expert", "champion")
BEST = "best.safetensors"
SNAPSHOTS = "snapshots"


def load_agent(name: str | Path, game: str, seed: int | None = None, sample: bool = False) -> Agent:
    """`random`, `greedy`, `expert`, `champion`, a run folder, a checkpoint or `module:factory`.

    A trained agent takes its best move, unless `sample` is set.
    """
    game = game_spec(game).name
    return build_agent(find_agent(name, game), game, checked_seed(seed), sample)


def shipped_agents(game: str) -> list[str]:
    """Those of `NAMES` that `game` has."""
    known = knowledge_of(game)
    return ["random", *known.heuristics, *(["champion"] if known.champion else [])]


def find_agent(name: str | Path, game: str) -> str | Checkpoint:
    """The checkpoint that `name` stands for, or else the name as `build_agent` knows it."""
    if _plain(name) in NAMES and _plain(name) not in shipped_agents(game):
        raise KaartspelError(f"{game} has no {name}; it has {', '.join(shipped_agents(game))}")
    path = checkpoint_path(name, game)
    if path is not None:
        return checkpoint.read(path, checkpoint.AGENT, game)
    return code_name(name) or _plain(name)


def build_agent(found: str | Checkpoint, game: str, seed: int, sample: bool) -> Agent:
    if isinstance(found, Checkpoint):
        return TrainedAgent(_network(found), seed, sample)
    if code_name(found):
        return _from_factory(found, game, seed)
    return RandomAgent(seed) if found == "random" else Heuristic(game, found)


def checkpoint_path(name: str | Path, game: str) -> Path | None:
    """The file that `name` stands for, or None for an agent without one."""
    if _plain(name) == "champion":
        return knowledge_of(game).champion
    if _plain(name) in NAMES or code_name(name):
        return None
    path = Path(name).expanduser()
    if path.suffix.lower() == ".zip":
        raise KaartspelError(
            f"{name} looks like a Stable-Baselines3 model, which is a pickle and can run code. If "
            "you trust it, use SB3Agent(MaskablePPO.load(path)), in Python or in a module:factory"
        )
    if path.is_dir() and not (path / BEST).is_file():
        raise KaartspelError(f"{name} is not a run folder with an agent: it has no {BEST}")
    if not path.exists():
        if (saved := Path(f"{path}.safetensors")).is_file():  # As `model.save(name)` wrote it.
            return saved
        raise KaartspelError(f"no such file or folder, and {unknown('agent', str(name), NAMES)}")
    return path / BEST if path.is_dir() else path


def as_name(agent: str | Path) -> str:
    """Text that stands for the same agent, in a config or a command: `./champion` for a path."""
    text = str(agent)
    is_ambiguous = _plain(text) in NAMES or code_name(text) or text.startswith("-")
    return os.curdir + os.sep + text if isinstance(agent, Path) and is_ambiguous else text


def _network(stored: Checkpoint) -> Network:
    if stored.header.network.factory:
        from kaartspel.agents.networks.actor import stored_actor  # torch takes seconds to import.

        return stored_actor(stored)
    with stored.building():
        return CompiledNetwork(Inputs(stored.header.game, stored.header.network), stored.weights())


def _plain(name: str | Path) -> str:
    """A `Path` is always a path, whatever it is called."""
    return name.strip().lower() if isinstance(name, str) else ""


def _from_factory(name: str, game: str, seed: int) -> Agent:
    factory = import_factory(name)
    try:
        agent = factory(game, seed)
    except CRASHES as error:
        raise KaartspelError(f"{name}(game, seed) raised {described(error)}") from error
    if not is_agent(agent):
        raise KaartspelError(
            f"{name} must return an agent with act(observations, masks) or choose(game)"
        )
    return agent
