"""Everything that a run needs to go on exactly where it stood, in one file and by name."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import BaseModel

from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.checkpoint import Checkpoint, Tensors, fitting
from kaartspel.agents.networks.layers import seeded
from kaartspel.arena.intervals import Estimate
from kaartspel.common.errors import KaartspelError, validated
from kaartspel.train.config import Config
from kaartspel.train.learners import Learner
from kaartspel.train.runs import format_1
from kaartspel.train.runs.folder import Measurement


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
    against_start: Estimate | None = None
    loss_to_start: float = 0  # The points a round that it loses to that agent, if that is clear.


def save(path: Path, actor: Actor, learner: Learner, logbook: Logbook) -> None:
    tensors = {f"agent/{name}": it for name, it in actor.state_dict().items()}
    outline = json.dumps(_outline(learner.state_dict(), "learner", tensors))
    notes = logbook.model_dump() | {"learner": outline}
    checkpoint.write(path, checkpoint.RESUME, actor, tensors, notes)


def blank_actor(path: Path, config: Config) -> Actor:
    """The run's agent, with the inputs that it was stored with but not yet with its weights."""
    stored = checkpoint.read(path, checkpoint.RESUME, config.game)
    with seeded(config.seed):
        return Actor(config.game, config.network, stored.recipe)


def restore(path: Path, actor: Actor, learner: Learner) -> Logbook:
    stored = checkpoint.read(path, checkpoint.RESUME, actor.game)
    logbook = validated(Logbook, stored.header.notes, "header field")
    with fitting(path):
        if actor.blueprint != stored.header.network.spelled_out(actor.game):
            raise ValueError("it has another network")
        state = _state(stored, actor)
        actor.load_state_dict(stored.tensors("agent/"))
        learner.load_state_dict(state)
    return logbook


def _state(stored: Checkpoint, actor: Actor) -> Mapping[str, Any]:
    """Before format 4 the learner was always PPO, and its tensors lay beside the agent's."""
    notes = stored.header.notes
    if stored.header.format >= 4:
        return _filled(json.loads(notes["learner"]), stored.tensors())
    if stored.header.format == 1:
        old = format_1.migrated(stored, actor)
    else:
        old = {**stored.tensors(), "inputs": notes["inputs"]}
    return {name: it.numpy() if name.startswith("games/") else it for name, it in old.items()}


def _outline(value: Any, name: str, tensors: Tensors) -> Any:
    """`value` as JSON, with only the name of each tensor or array. Those are added to `tensors`."""
    if isinstance(value, torch.Tensor):
        tensors[name] = value
        return {"tensor": name}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        tensors[name] = torch.from_numpy(value.copy())
        return {"array": name}
    if isinstance(value, Mapping):  # JSON would turn each key into text.
        keys = _outline(list(value), name, tensors)
        return {
            "keys": keys,
            "values": [_outline(value[it], f"{name}/{it}", tensors) for it in value],
        }
    if isinstance(value, list | tuple):
        items = [_outline(it, f"{name}/{i}", tensors) for i, it in enumerate(value)]
        return items if isinstance(value, list) else {"tuple": items}
    if value is None or isinstance(value, int | float | str | np.number | np.bool_):
        return value.item() if isinstance(value, np.generic) else value
    raise KaartspelError(
        f"the state of {name} is a {type(value).__name__}, which cannot be saved; state_dict may "
        "give tensors, arrays of numbers, numbers, text, lists and dicts"
    )


def _filled(outline: Any, tensors: Tensors) -> Any:
    """The value that `_outline` was given."""
    match outline:
        case {"tensor": name}:
            return tensors[name]
        case {"array": name}:
            return tensors[name].numpy()
        case {"keys": keys, "values": values}:
            return dict(zip(_filled(keys, tensors), _filled(values, tensors), strict=True))
        case {"tuple": items}:
            return tuple(_filled(items, tensors))
    return [_filled(it, tensors) for it in outline] if isinstance(outline, list) else outline
