"""Finding an agent by its name or path."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path

from kaartspel.agents.factories import import_factory, is_factory
from kaartspel.agents.games import GAME_AGENTS
from kaartspel.agents.picking import Heuristic
from kaartspel.envs.agent import Agent, RandomAgent
from kaartspel.envs.errors import KaartspelError, unknown
from kaartspel.envs.registry import game_spec
from kaartspel.envs.seeds import checked_seed

NAMES = ("random", "greedy", "expert", "champion")
BEST = "best.safetensors"
SNAPSHOTS = "snapshots"
_STAND_INS: ContextVar[dict[str, Path] | None] = ContextVar("stand_ins", default=None)


def load_agent(name: str | Path, game: str, seed: int | None = None, sample: bool = False) -> Agent:
    """`random`, `greedy`, `expert`, `champion`, a run folder, a checkpoint or `module:factory`.

    A trained agent takes its best move, unless `sample` is set.
    """
    spec, seed = game_spec(game), checked_seed(seed)
    path = checkpoint_path(name, spec.name)
    if path is not None:
        # Only networks need torch, which takes seconds to import.
        from kaartspel.agents.checkpoint import load_actor
        from kaartspel.agents.trained import TrainedAgent

        return TrainedAgent(load_actor(path, spec.name), seed, sample)
    if is_factory(str(name)):
        return _from_factory(str(name), spec.name, seed)
    if _plain(name) == "random":
        return RandomAgent(seed)
    return Heuristic(spec.name, GAME_AGENTS[spec.name].heuristics[_plain(name)])


def checkpoint_path(name: str | Path, game: str) -> Path | None:
    """The file that `name` stands for, or None for an agent without one."""
    if name in (stand_ins := _STAND_INS.get() or {}):
        return stand_ins[str(name)]
    if _plain(name) == "champion":
        return Path(__file__).parent / game / "champion.safetensors"
    if _plain(name) in NAMES or is_factory(str(name)):
        return None
    path = Path(name).expanduser()
    if path.is_dir() and not (path / BEST).is_file():
        raise KaartspelError(f"{name} is not a run folder with an agent: it has no {BEST}")
    if not path.exists():
        raise KaartspelError(f"no such file or folder, and {unknown('agent', str(name), NAMES)}")
    return path / BEST if path.is_dir() else path


@contextlib.contextmanager
def standing_in(copies: dict[str, Path]) -> Iterator[None]:
    """Let names stand for local copies, on a worker that lacks the files they name."""
    token = _STAND_INS.set(copies)
    try:
        yield
    finally:
        _STAND_INS.reset(token)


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
    if not hasattr(agent, "act"):
        raise KaartspelError(f"{name} must return an agent with a method act(observations, masks)")
    return agent
