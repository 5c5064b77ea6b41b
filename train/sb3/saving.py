"""SB3's `save` and `load`, on a checkpoint: the agent, and beside it what it takes to learn on."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from kaartspel.agents.factories import trust
from kaartspel.agents.loading import BEST, SNAPSHOTS
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.actor import stored_actor
from kaartspel.agents.networks.checkpoint import TRAINING, fitting
from kaartspel.common.errors import KaartspelError, quoted, validated
from kaartspel.common.outputs import Kind, check_outputs
from kaartspel.train.config import OUR_PPO, Config
from kaartspel.train.config_files import CONFIG, load_config
from kaartspel.train.named import check_network, code_in
from kaartspel.train.ppo import state
from kaartspel.train.ppo.learner import PPO

_OPTIONS = {"agents", "verbose", "tensorboard_log"}


class Notes(BaseModel):
    """A checkpoint that holds only an agent has no `config`."""

    steps: int = 0
    iterations: int = 0
    config: dict[str, Any] = {}
    inputs: dict[str, list[str]] = {}


def save(ppo: PPO, path: str | Path, steps: int, iterations: int) -> None:
    file, actor, learned = _file(path), ppo.actor, state.of_networks(ppo.policy, ppo.pool)
    is_folder = not os.path.basename(path)  # It ends in a slash, which the guard refuses.
    check_outputs({Kind("a saved model", _is_saved_model): path if is_folder else file})
    notes = Notes(
        steps=steps,
        iterations=iterations,
        config=ppo.config.model_dump(exclude_none=True),
        inputs=learned.pop("inputs"),
    )
    tensors = actor.state_dict() | {TRAINING + k: it for k, it in learned.items()}
    checkpoint.write(file, checkpoint.AGENT, actor, tensors, notes.model_dump())


def load(
    build: Callable[..., Any],
    path: str | Path,
    overrides: Mapping[str, Any] | None = None,
    device: object = None,
    **options: Any,
) -> Any:
    if unknown := options.keys() - _OPTIONS:
        raise KaartspelError(
            f"load takes no {', '.join(sorted(unknown))}; change the config's keys as in "
            "load(path, overrides={'ppo.learning_rate': 1e-3})"
        )
    file = _file(path)
    file = Path(path, BEST) if not file.exists() and os.path.isdir(path) else file
    stored = checkpoint.read(file, checkpoint.AGENT, None)
    notes = validated(Notes, stored.header.notes, "header field")
    saved = load_config(notes.config) if notes.config else _config_around(file, stored.header)
    config = load_config(
        saved, {**({"device": str(device)} if device else {}), **(overrides or {})}
    )
    if config.start_from != saved.start_from:
        raise KaartspelError(f"{file} brings its own weights, so start_from cannot be set")
    check_network(config, stored.header.network, str(file))
    trust(*set(code_in(config)) - set(code_in(saved)))  # These are the caller's own.
    with stored.building(code_in(config)):
        model = build(config, actor=stored_actor(stored), **options)
    model.num_timesteps, model.iterations = notes.steps, notes.iterations
    if notes.config:
        with fitting(file):
            learned = {**stored.tensors(TRAINING), "inputs": notes.inputs}
            model.ppo.pool = state.restore_networks(model.policy, learned)
    return model


def _is_saved_model(file: Path) -> bool:
    """A run's own agents and its resume state are not, so `save` cannot replace those."""
    try:
        return "config" in checkpoint.read(file, checkpoint.AGENT, None).header.notes
    except KaartspelError:
        return False


def _config_around(file: Path, header: checkpoint.Header) -> Config:
    """The config of the run that an agent's `file` belongs to, or else the game's defaults."""
    folder = file.parent.parent if file.parent.name == SNAPSHOTS else file.parent
    network = {"network": header.network.model_dump()}
    if (folder / CONFIG).is_file() and (folder / BEST).is_file():
        ours = {"algorithm": OUR_PPO, "options": {}, "processes": 1}
        return load_config(folder / CONFIG, network | ours | {"ppo.warm_up": 0})  # It is not new.
    return load_config({"game": header.game}, network)


def _file(path: str | Path) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise KaartspelError(f"a model is saved under a path, not in {quoted(path)}")
    name = os.fspath(Path(path).expanduser())
    return Path(name.removesuffix(".zip").removesuffix(".safetensors") + ".safetensors")
