"""Checkpoint files: safetensors, with a JSON header that says what they hold."""

import contextlib
import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import safetensors.numpy
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open

from kaartspel.agents.blueprint import Blueprint
from kaartspel.agents.factories import named_by
from kaartspel.agents.features.inputs import Inputs
from kaartspel.agents.features.recipes import Recipe, before_format_4
from kaartspel.common.errors import KaartspelError, quoted, validated
from kaartspel.common.files import write_atomically
from kaartspel.envs.engine.registry import game_spec
from kaartspel.envs.engine.versions import check_versions

if TYPE_CHECKING:  # Playing our own networks needs no torch.
    import torch

FORMAT = 4
AGENT, RESUME = "agent", "resume state"
TRAINING = "training/"  # In a saved model, the tensors that only training needs start with this.
Tensors = dict[str, "torch.Tensor"]
_UNSIGNED = "0" * 64  # What stands in for the checksum while that is computed.
_LOST_SECTOR = bytes(512)


class Header(BaseModel):
    format: int
    checksum: str = ""  # SHA-256 of the file. Format 1 has none.
    kind: str
    game: str
    environment: int
    network: Blueprint
    recipe: Recipe | None = None  # From format 4 on.
    sample: bool = False  # Whether the agent is meant to draw its moves. From format 4 on.
    notes: dict[str, Any]


@dataclass(frozen=True)
class Checkpoint:
    """A file that has been read and checked. It can travel to a worker with no shared disk."""

    name: str
    header: Header
    content: bytes

    @property
    def recipe(self) -> Recipe:
        return self.header.recipe or before_format_4(self.header.game)

    def arrays(self, part: str = "") -> dict[str, np.ndarray]:
        try:
            return _within(part, safetensors.numpy.load(self.content))
        except KeyError as error:
            raise self.damaged(f"it has weights of type {error}") from None

    def tensors(self, part: str = "") -> Tensors:
        import safetensors.torch

        return _within(part, safetensors.torch.load(self.content))

    def weights(self, part: str = "") -> dict[str, np.ndarray]:
        """The arrays of an agent with our own network, if they can be right."""
        arrays = self.arrays(part)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise self.damaged("it has weights that are not finite")
        # Format 1 has no checksum. But matrices start at random, so a run of zeros is damage.
        matrices = (array for array in arrays.values() if array.ndim == 2)
        if not self.header.checksum and any(_LOST_SECTOR in it.tobytes() for it in matrices):
            raise self.damaged("a stretch of its weights is blank")
        return arrays

    @contextlib.contextmanager
    def building(self, code: Iterable[str] = ()) -> Iterator[None]:
        """Around all that is built from this file: only trusted code runs, and errors name it."""
        try:
            with named_by(self.name, [*self.header.network.code(), *code]):
                yield
        except KaartspelError as error:
            if str(error).startswith(self.name):
                raise
            raise KaartspelError(f"{self.name}: {error}") from None

    def damaged(self, how: str) -> KaartspelError:
        return KaartspelError(f"{self.name} is damaged: {how}")


@contextlib.contextmanager
def fitting(path: Path) -> Iterator[None]:
    """Blame the file at `path` if what it holds does not fit."""
    try:
        yield
    except KaartspelError:
        raise
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        reason = f"it has no {error}" if isinstance(error, KeyError) else error
        reason = "its weights do not fit" if isinstance(error, RuntimeError) else reason
        raise KaartspelError(
            f"{path} is damaged, or belongs to a run with other settings: {reason}"
        ) from None


def _within(part: str, named: dict[str, Any]) -> dict[str, Any]:
    found = {name.removeprefix(part): it for name, it in named.items() if name.startswith(part)}
    return {name: it for name, it in found.items() if not name.startswith(TRAINING)}


class Described(Protocol):
    """What a header says of an `Actor`."""

    sample: bool

    @property
    def inputs(self) -> Inputs: ...


def write(
    path: Path, kind: str, actor: Described, tensors: Mapping[str, Any], notes: dict[str, Any]
) -> None:
    write_atomically(path, made_of(kind, actor, tensors, notes).content)


def made_of(
    kind: str, actor: Described, tensors: Mapping[str, Any], notes: dict[str, Any]
) -> Checkpoint:
    """A checkpoint of `tensors`, with all that it takes to build `actor` again."""
    import safetensors.torch

    inputs = actor.inputs
    header = Header(
        format=FORMAT,
        checksum=_UNSIGNED,
        kind=kind,
        game=inputs.game,
        environment=game_spec(inputs.game).version,
        network=inputs.blueprint,
        recipe=inputs.recipe,
        sample=actor.sample,
        notes=notes,
    )
    # Cloned, because safetensors refuses tied weights.
    tensors = {name: it.detach().cpu().contiguous().clone() for name, it in tensors.items()}
    content = safetensors.torch.save(tensors, {"kaartspel": header.model_dump_json()})
    header.checksum = hashlib.sha256(content).hexdigest()
    content = content.replace(_UNSIGNED.encode(), header.checksum.encode(), 1)
    return Checkpoint(f"the {kind} in training", header, content)


def read(path: Path, kind: str, game: str | None) -> Checkpoint:
    """The file, or an error that says why it is not what was asked for."""
    try:
        with safe_open(path, framework="numpy"):  # Refuses other files without reading them.
            content = path.read_bytes()
        return Checkpoint(str(path), _header(content, kind, game), content)
    except SafetensorError as error:
        raise KaartspelError(f"{path} is truncated, or not a safetensors file ({error})") from None
    except KaartspelError as error:
        raise KaartspelError(f"{path}: {error}") from None


def _header(content: bytes, kind: str, game: str | None) -> Header:
    try:
        table = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
        fields = dict(json.loads(table["__metadata__"]["kaartspel"]))
    except (ValueError, TypeError, KeyError, RecursionError):
        raise KaartspelError("not a kaartspel checkpoint: it has no header of ours") from None
    check_versions(fields, FORMAT)
    header = validated(Header, fields, "header field")
    if header.format > 1 or header.checksum:
        unsigned = content.replace(header.checksum.encode(), _UNSIGNED.encode(), 1)
        if hashlib.sha256(unsigned).hexdigest() != header.checksum:
            raise KaartspelError("it is damaged: its content does not match its checksum")
    if header.kind != kind:
        raise KaartspelError(f"it holds a {quoted(header.kind)}, not the {kind} asked for")
    if game is None or header.game == game:
        return header
    if kind != AGENT or header.game not in game_spec(game).bases:
        raise KaartspelError(f"it plays {quoted(header.game)}, not {game}")
    return header.model_copy(update={"game": game})  # An agent also plays its game's variants.
