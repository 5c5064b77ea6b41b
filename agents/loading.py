"""Finding an agent by its name or path."""

import os
from pathlib import Path
from typing import cast

from kaartspel.agents.factories import code_name, import_factory, in_its_folder
from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.heuristics import Heuristic
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.checkpoint import Checkpoint
from kaartspel.agents.networks.compiled import CompiledNetwork
from kaartspel.agents.networks.trained import Network, TrainedAgent
from kaartspel.agents.search.master import Master
from kaartspel.common.errors import CRASHES, KaartspelError, described, unknown
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.seats.agent import Agent, RandomAgent
from kaartspel.envs.seats.players import is_agent
from kaartspel.envs.seeds import checked_seed

NAMES = ("random", "greedy", "expert", "champion", "master")
# The champions are numbered and frozen, so that a figure against one keeps its meaning.
# "champion" is the newest. `champion-1` came with release 0.1.0, and is not shipped any more.
NEWEST_CHAMPION = "champion-2"
BEST = "best.safetensors"
SNAPSHOTS = "snapshots"


def load_agent(
    name: str | Path, game: str, seed: int | None = None, sample: bool | None = None
) -> Agent:
    """Find an agent by its name or path.

    Args:
        name: `random`, `greedy`, `expert`, `champion`, `champion-2`, `master`, a run folder, a
            checkpoint or `module:factory`.
        game: The game that it is to play.
        seed: Decides whatever the agent draws at random.
        sample: Whether a trained agent draws its moves, as in training, or takes its best. By
            default its checkpoint says.

    Returns:
        The agent. That of a run, a checkpoint or a champion is a `TrainedAgent`.

    Raises:
        KaartspelError: If there is no such agent, or it cannot play `game`.
    """
    game = game_spec(game).name
    return build_agent(find_agent(name, game), game, checked_seed(seed), sample)


def shipped_agents(game: str) -> list[str]:
    """The names of the agents that come with `game`, from the weakest to the strongest."""
    known = knowledge_of(game)
    trained = ["champion", "master"] if known.search.has_long_rounds else ["champion"]
    return ["random", *known.heuristics, *(trained if known.champion else [])]


def best_quick_agent(game: str) -> str:
    """The name of the strongest shipped agent that does not search."""
    return [name for name in shipped_agents(game) if name != "master"][-1]


def find_agent(name: str | Path, game: str) -> str | Checkpoint:
    """The checkpoint that `name` stands for, or else the name as `build_agent` knows it."""
    if plain_name(name) in NAMES and plain_name(name) not in shipped_agents(game):
        raise KaartspelError(f"{game} has no {name}; it has {', '.join(shipped_agents(game))}")
    path = checkpoint_path(name, game)
    if path is not None:
        return checkpoint.read(path, checkpoint.AGENT, game)
    return code_name(name) or plain_name(name)


def build_agent(found: str | Checkpoint, game: str, seed: int, sample: bool | None) -> Agent:
    """A new agent from what `find_agent` gave."""
    if isinstance(found, Checkpoint):
        sample = found.header.sample if sample is None else sample
        return TrainedAgent(_network(found), seed, sample)
    if code_name(found):
        return _from_factory(found, game, seed)
    if found == "master":
        return Master(cast(TrainedAgent, load_agent("champion-2", game)), seed)
    return RandomAgent(seed) if found == "random" else Heuristic(game, found)


def checkpoint_path(name: str | Path, game: str) -> Path | None:
    """The file that `name` stands for, or None for an agent without one."""
    if plain_name(name) == "champion":
        return knowledge_of(game).champion
    if plain_name(name) in NAMES or code_name(name):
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
        problem = unknown("agent", str(name), [*NAMES, NEWEST_CHAMPION])
        raise KaartspelError(f"no such file or folder, and {problem}")
    return path / BEST if path.is_dir() else path


def game_of(agent: object) -> str:
    """The game of a checkpoint, a run or a trained object. Raises `KaartspelError` for others."""
    if isinstance(game := getattr(agent, "game", None), str):
        return game
    is_shipped = plain_name(agent) in NAMES
    if isinstance(agent, str | Path) and not is_shipped and (path := checkpoint_path(agent, "")):
        return checkpoint.read(path, checkpoint.AGENT, None).header.game
    name = agent if isinstance(agent, str | Path) else type(agent).__name__
    raise KaartspelError(f"{name} may play either game; say which with --game")


def as_name(agent: str | Path) -> str:
    """Text that stands for the same agent, in a config or a command: `./champion` for a path."""
    text = str(agent)
    is_ambiguous = plain_name(text) in NAMES or code_name(text) or text.startswith("-")
    return os.curdir + os.sep + text if isinstance(agent, Path) and is_ambiguous else text


def _network(stored: Checkpoint) -> Network:
    if stored.header.network.factory:
        from kaartspel.agents.networks.actor import stored_actor  # torch takes seconds to import.

        return stored_actor(stored)
    with stored.building():
        inputs = Inputs(stored.header.game, stored.header.network, stored.recipe)
        return CompiledNetwork(inputs, stored.weights())


def plain_name(name: object) -> str:
    """`name` as `NAMES` would have it. A `Path` gives "", since it is a path whatever its name."""
    plain = name.strip().lower() if isinstance(name, str) else ""
    return "champion" if plain == NEWEST_CHAMPION else plain


def lasting_name(name: str) -> str:
    """The name to store, which means the same agent in later releases: a champion's number."""
    return NEWEST_CHAMPION if plain_name(name) == "champion" else name


def _from_factory(name: str, game: str, seed: int) -> Agent:
    factory = import_factory(name)
    try:
        with in_its_folder(name.split(":")[0]):
            agent = factory(game, seed)
    except CRASHES as error:
        raise KaartspelError(f"{name}(game, seed) raised {described(error)}") from error
    if not is_agent(agent):
        raise KaartspelError(
            f"{name} must return an agent with act(observations, masks) or choose(game)"
        )
    return agent
