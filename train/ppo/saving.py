"""SB3's `save` and `load`, on a checkpoint: the agent, and beside it what it takes to learn on."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import BaseModel

from kaartspel.agents.factories import trust
from kaartspel.agents.loading import BEST
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.actor import stored_actor
from kaartspel.agents.networks.checkpoint import TRAINING
from kaartspel.common.errors import KaartspelError, quoted, validated
from kaartspel.train.config_files import load_config
from kaartspel.train.named import code_in
from kaartspel.train.ppo import state

if TYPE_CHECKING:
    from kaartspel.train.ppo.learner import SelfPlayPPO

Model = TypeVar("Model", bound="SelfPlayPPO")
_OPTIONS = {"agents", "verbose", "tensorboard_log"}


class Notes(BaseModel):
    """A checkpoint that holds only an agent has no `config`."""

    steps: int = 0
    iterations: int = 0
    config: dict[str, Any] = {}
    inputs: dict[str, list[str]] = {}


def save(model: "SelfPlayPPO", path: str | Path) -> None:
    notes = Notes(
        steps=model.num_timesteps,
        iterations=model.iterations,
        config=model.config.model_dump(exclude_none=True),
        inputs=state.input_names(model.policy),
    )
    path, tensors = _file(path), {TRAINING + k: it for k, it in state.tensors_of(model).items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    actor = model.agent_actor
    checkpoint.write(
        path, checkpoint.AGENT, actor, actor.state_dict() | tensors, notes.model_dump()
    )


def load(
    kind: type[Model],
    path: str | Path,
    overrides: Mapping[str, Any] | None = None,
    device: object = None,
    **options: Any,
) -> Model:
    if unknown := options.keys() - _OPTIONS:
        raise KaartspelError(
            f"load takes no {', '.join(sorted(unknown))}; change the config's keys as in "
            "load(path, overrides={'ppo.learning_rate': 1e-3})"
        )
    file = _file(path)
    file = Path(path, BEST) if not file.exists() and os.path.isdir(path) else file
    stored = checkpoint.read(file, checkpoint.AGENT, None)
    notes = validated(Notes, stored.header.notes, "header field")
    config = load_config(notes.config or {"game": stored.header.game})
    changes = {**({"device": str(device)} if device else {}), **(overrides or {})}
    trust(*set(code_in(load_config(config, changes))) - set(code_in(config)))  # The caller's own.
    with stored.building(code_in(config)):
        model = kind(config, changes, actor=stored_actor(stored), **options)
    model.num_timesteps, model.iterations = notes.steps, notes.iterations
    if notes.config:
        try:
            state.restore(model, stored.tensors(TRAINING), notes.inputs)
        except ValueError as error:
            raise KaartspelError(f"{file}: {error}") from None
    return model


def _file(path: str | Path) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise KaartspelError(f"a model is saved under a path, not in {quoted(path)}")
    return Path(os.fspath(path).removesuffix(".zip").removesuffix(".safetensors") + ".safetensors")
