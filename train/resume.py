"""Everything that a run needs to go on exactly where it stood, in one file."""

import copy
from pathlib import Path
from typing import Any

import torch
from pydantic import BaseModel

from kaartspel.agents import checkpoint
from kaartspel.agents.checkpoint import Tensors
from kaartspel.arena.intervals import Estimate
from kaartspel.envs.errors import KaartspelError, validated
from kaartspel.train.ppo import SelfPlayPPO


class Measurement(BaseModel):
    steps: int
    seconds: float
    win_rates: dict[str, Estimate]


class Logbook(BaseModel):
    """How far a run has come."""

    steps: int = 0
    seconds: float = 0.0
    iterations: int = 0
    progress: float = 0.0
    # Schedules run from this progress, at this much of the budget spent, to 1 at the budget.
    anchor: tuple[float, float] = (0.0, 0.0)
    budget: tuple[str, float] = ("", 0.0)
    evaluations: list[Measurement] = []
    best_steps: int = 0
    final: dict[str, Estimate] = {}
    log_sizes: dict[str, int] = {}


def save(path: Path, model: SelfPlayPPO, logbook: Logbook) -> None:
    parts: dict[str, Any] = {
        "agent": model.agent_actor.state_dict(),
        "policy": model.policy.state_dict(),
    }
    parts |= {f"pool/{i}": actor.state_dict() for i, actor in enumerate(model.pool)}
    parts |= {f"adam/{i}": it for i, it in model.policy.optimizer.state_dict()["state"].items()}
    for i, tables in enumerate(model.tables):
        arrays = {"states": tables.batch.raw, "controllers": tables.controllers}
        parts[f"tables/{i}"] = {name: torch.from_numpy(array) for name, array in arrays.items()}
    tensors = {f"{part}/{name}": it for part, named in parts.items() for name, it in named.items()}
    checkpoint.write(path, checkpoint.RESUME, model.agent_actor, tensors, logbook.model_dump())


def restore(path: Path, model: SelfPlayPPO) -> Logbook:
    stored = checkpoint.read(path, checkpoint.RESUME, model.config.game)
    header, tensors = stored.header, stored.tensors()
    parts: dict[str, Tensors] = {}
    for key, tensor in tensors.items():
        part, _, name = key.rpartition("/")
        parts.setdefault(part, {})[name] = tensor
    try:
        _restore_parts(model, parts)
    except (KeyError, RuntimeError, ValueError):
        raise KaartspelError(
            f"{path} is damaged, or belongs to a run with other settings"
        ) from None
    logbook = validated(Logbook, header.notes, "header field")
    model.num_timesteps, model.iterations = logbook.steps, logbook.iterations
    return logbook


def _restore_parts(model: SelfPlayPPO, parts: dict[str, Tensors]) -> None:
    model.agent_actor.load_state_dict(parts["agent"])
    model.policy.load_state_dict(parts["policy"])
    model.pool = [copy.deepcopy(model.agent_actor) for part in parts if part.startswith("pool/")]
    for i, actor in enumerate(model.pool):
        actor.load_state_dict(parts[f"pool/{i}"])
    optimizer = model.policy.optimizer
    moments = {int(part[5:]): it for part, it in parts.items() if part.startswith("adam/")}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    for i, tables in enumerate(model.tables):
        tables.batch.raw[:] = parts[f"tables/{i}"]["states"].numpy()
        tables.controllers[:] = parts[f"tables/{i}"]["controllers"].numpy()
