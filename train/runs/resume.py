"""Everything that a run needs to go on exactly where it stood, in one file and by name."""

from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel

from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.checkpoint import Tensors
from kaartspel.arena.intervals import Estimate
from kaartspel.common.errors import KaartspelError, validated
from kaartspel.train.ppo import state
from kaartspel.train.ppo.learner import SelfPlayPPO
from kaartspel.train.ppo.rollout import Rollout
from kaartspel.train.runs import format_1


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


def save(path: Path, model: SelfPlayPPO, logbook: Logbook) -> None:
    tensors = state.tensors_of(model)
    for i, worker in enumerate(model.workers):
        states = worker.rollout.batch.states
        tensors[f"controllers/{i}"] = torch.from_numpy(worker.rollout.controllers)
        if (history := worker.rollout.batch.kept_moves) is not None:
            tensors[f"history/{i}"] = torch.from_numpy(history)
        for field in states.dtype.names or ():
            tensors[f"games/{i}/{field}"] = torch.from_numpy(states[field].copy())
    notes = logbook.model_dump() | {"inputs": state.input_names(model.policy)}
    checkpoint.write(path, checkpoint.RESUME, model.agent_actor.inputs, tensors, notes)


def restore(path: Path, model: SelfPlayPPO) -> Logbook:
    stored = checkpoint.read(path, checkpoint.RESUME, model.config.game)
    logbook = validated(Logbook, stored.header.notes, "header field")
    if stored.header.format == 1:
        tensors, inputs = format_1.migrated(stored, model.policy.actor)
    else:
        tensors, inputs = stored.tensors(), stored.header.notes.get("inputs", {})
    try:
        state.restore(model, tensors, inputs)
        parts = state.parts_of(tensors)
        if len(parts["controllers"]) != len(model.workers):
            raise ValueError("it has another number of threads")
        for i, worker in enumerate(model.workers):
            if worker.needs_games:  # Such an opponent's memory is lost, so it gets new matches.
                continue
            _restore_games(worker.rollout, parts[f"games/{i}"], parts["controllers"][str(i)])
            if (history := worker.rollout.batch.kept_moves) is not None:
                history[:] = parts["history"][str(i)].numpy()
    except (KeyError, ValueError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        raise KaartspelError(
            f"{path} is damaged, or belongs to a run with other settings: {reason}"
        ) from None
    model.num_timesteps, model.iterations = logbook.steps, logbook.iterations
    return logbook


def _restore_games(rollout: Rollout, fields: Tensors, controllers: torch.Tensor) -> None:
    """A field that is new, or what is new of one that grew, starts at zero."""
    batch, opponents = rollout.batch, 1 + len(rollout.config.opponents.agents)
    if controllers.shape != rollout.controllers.shape or len(fields["players"]) != len(batch):
        raise ValueError("it has other numbers of games and seats")
    batch.raw[:] = 0
    for name in fields.keys() & set(batch.states.dtype.names or ()):
        field, values = batch.states[name], fields[name].numpy()
        common = tuple(slice(min(sizes)) for sizes in zip(field.shape, values.shape, strict=True))
        field[common] = values[common]
    rollout.controllers[:] = controllers.numpy()
    fits = np.isin(rollout.controllers, range(1 + opponents)).all()
    if not fits or batch.states["players"].max() > batch.settings.players:
        raise ValueError("it has other opponents or table sizes")
    if not batch.observe()[1].any(axis=1).all():
        raise ValueError("it has a game with no legal move")
