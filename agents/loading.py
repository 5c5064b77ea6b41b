"""Finding an agent by its name or path."""

import os
from pathlib import Path

from kaartspel.agents import checkpoint
from kaartspel.agents.checkpoint import Checkpoint
from kaartspel.agents.compiled import CompiledNetwork
from kaartspel.agents.factories import import_factory, is_factory
from kaartspel.agents.heuristics import HEURISTICS, Heuristic
from kaartspel.agents.inputs import Inputs
from kaartspel.agents.trained import Network, TrainedAgent
from kaartspel.envs.agent import Agent, RandomAgent
from kaartspel.envs.errors import KaartspelError, unknown
from kaartspel.envs.players import is_agent
from kaartspel.envs.registry import game_spec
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
    return ["random", *HEURISTICS.get(game, ()), *["champion"] * _champion(game).exists()]


def find_agent(name: str | Path, game: str) -> str | Checkpoint:
    """The checkpoint that `name` stands for, or else the name as `build_agent` knows it."""
    if _plain(name) in NAMES and _plain(name) not in shipped_agents(game):
        raise KaartspelError(f"{game} has no {name}; it has {', '.join(shipped_agents(game))}")
    path = checkpoint_path(name, game)
    if path is not None:
        return checkpoint.read(path, checkpoint.AGENT, game)
    return str(name) if is_factory(str(name)) else _plain(name)


def build_agent(found: str | Checkpoint, game: str, seed: int, sample: bool) -> Agent:
    if isinstance(found, Checkpoint):
        return TrainedAgent(_network(found), seed, sample)
    if is_factory(found):
        return _from_factory(found, game, seed)
    return RandomAgent(seed) if found == "random" else Heuristic(game, found)


def checkpoint_path(name: str | Path, game: str) -> Path | None:
    """The file that `name` stands for, or None for an agent without one."""
    if _plain(name) == "champion":
        return _champion(game)
    if _plain(name) in NAMES or is_factory(_plain(name)):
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
        raise KaartspelError(f"no such file or folder, and {unknown('agent', str(name), NAMES)}")
    return path / BEST if path.is_dir() else path


def as_name(agent: str | Path) -> str:
    """Text that stands for the same agent, in a config or a command: `./champion` for a path."""
    text = str(agent)
    is_ambiguous = _plain(text) in NAMES or is_factory(text) or text.startswith("-")
    return os.curdir + os.sep + text if isinstance(agent, Path) and is_ambiguous else text


def _champion(game: str) -> Path:
    return Path(__file__).parent / game / "champion.safetensors"


def _network(stored: Checkpoint) -> Network:
    if stored.header.network.factory:
        from kaartspel.agents.network import stored_actor  # torch takes seconds to import.

        return stored_actor(stored)
    stored.check_trusted(stored.header.network.code())
    weights = stored.weights()
    try:
        return CompiledNetwork(Inputs(stored.header.game, stored.header.network), weights)
    except KaartspelError as error:
        raise KaartspelError(f"{stored.name}: {error}") from None


def _plain(name: str | Path) -> str:
    """A `Path` is always a path, whatever it is called."""
    return name.strip().lower() if isinstance(name, str) else ""


def _from_factory(name: str, game: str, seed: int) -> Agent:
    factory = import_factory(name)
    try:
        agent = factory(game, seed)
    except Exception as error:
        raise KaartspelError(
            f"{name}(game, seed) raised {type(error).__name__}: {error}"
        ) from error
    if not is_agent(agent):
        raise KaartspelError(
            f"{name} must return an agent with act(observations, masks) or choose(game)"
        )
    return agent
