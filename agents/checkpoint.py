"""Checkpoint files: safetensors, with a JSON header that says what they hold."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open

from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.factories import trusted
from kaartspel.agents.network import Actor, seeded
from kaartspel.envs.errors import KaartspelError, quoted, validated
from kaartspel.envs.files import write_atomically
from kaartspel.envs.registry import game_spec

FORMAT = 1
AGENT, RESUME = "agent", "resume state"
Tensors = dict[str, torch.Tensor]


class Header(BaseModel):
    format: int
    kind: str
    game: str
    environment: int
    network: Blueprint
    notes: dict[str, Any]


def write(path: Path, kind: str, actor: Actor, tensors: Tensors, notes: dict[str, Any]) -> None:
    header = Header(
        format=FORMAT,
        kind=kind,
        game=actor.game,
        environment=game_spec(actor.game).version,
        network=actor.blueprint,
        notes=notes,
    )
    tensors = {name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}
    write_atomically(path, safetensors.torch.save(tensors, {"kaartspel": header.model_dump_json()}))


def read(path: Path, kind: str, game: str | None) -> tuple[Header, Tensors]:
    """A file's header and tensors, or an error that says why it is not what was asked for."""
    try:
        with safe_open(path, framework="pt") as file:
            header = _header((file.metadata() or {}).get("kaartspel"), kind, game)
            names = file.keys()
            # Cloned, so that the file is not left mapped and can be replaced.
            return header, {name: file.get_tensor(name).clone() for name in names}
    except SafetensorError as error:
        raise KaartspelError(f"{path} is truncated, or not a safetensors file ({error})") from None
    except KaartspelError as error:
        raise KaartspelError(f"{path}: {error}") from None


def _header(text: str | None, kind: str, game: str | None) -> Header:
    try:
        fields = json.loads(text or "")
        is_newer = fields["format"] > FORMAT
    except (ValueError, TypeError, KeyError, RecursionError):
        raise KaartspelError("not a kaartspel checkpoint: it has no header of ours") from None
    if is_newer:
        raise KaartspelError(f"format {fields['format']} is from a newer kaartspel; please upgrade")
    header = validated(Header, fields, "header field")
    if header.kind != kind:
        raise KaartspelError(f"it holds a {quoted(header.kind)}, not the {kind} asked for")
    if game is not None and header.game != game:
        raise KaartspelError(f"it plays {quoted(header.game)}, not {game}")
    if header.environment > game_spec(header.game).version:
        raise KaartspelError("it was made for a newer version of the game; please upgrade")
    return header


def save_actor(path: Path, actor: Actor, **notes: Any) -> None:
    write(path, AGENT, actor, actor.state_dict(), notes)


def load_actor(path: Path, game: str | None = None) -> Actor:
    header, tensors = read(path, AGENT, game)
    factory = header.network.factory
    if factory and factory not in trusted():
        raise KaartspelError(
            f"{path} is built by the code {factory}, which a file may not run by itself. Allow it "
            f"with `kaartspel --trust {factory} ...` or kaartspel.agents.trust({factory!r})"
        )
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise KaartspelError(f"{path} is damaged: it has weights that are not finite")
    try:
        with seeded(0):
            actor = Actor(header.game, header.network)
        actor.load_state_dict(tensors)
    except RuntimeError:
        raise KaartspelError(f"{path} is damaged: its weights do not fit its network") from None
    except KaartspelError as error:
        raise KaartspelError(f"{path}: {error}") from None
    return actor.eval()
