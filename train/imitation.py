"""Behavioural cloning: a network that learns to make the moves in a file of records."""

import copy
import math
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.features.named import DecisionInputs, move_rows
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.actor import Actor, save_actor
from kaartspel.agents.networks.layers import log_softmax, one_thread, seeded
from kaartspel.agents.picking import pick_best
from kaartspel.arena.decisions import Agents, decisions_by_match
from kaartspel.arena.intervals import Estimate, share
from kaartspel.common.errors import KaartspelError
from kaartspel.common.outputs import Kind, check_outputs
from kaartspel.envs.seats.agent import legal_actions
from kaartspel.train.config_files import ConfigSource, load_config
from kaartspel.train.named import first_actor, run_code

# The shares of the deals that are kept out of training: one to pick the best epoch, and one that
# does nothing but measure the result.
PICKING, HELD_OUT = 0.1, 0.15
EPOCHS, BATCH_SIZE, LEARNING_RATE = 30, 128, 3e-3
SETBACKS = 4  # An epoch that brings no gain halves the learning rate, and so many end the training.


@dataclass(frozen=True)
class Imitation:
    """A clone in the file `path`, and how often it makes the recorded move on held-out deals."""

    path: Path
    game: str
    agreement: Estimate
    by_chance: float  #: The agreement that a random player would have.
    decisions: int  #: How many it learned from. A move that was forced is no decision.
    held_out_decisions: int
    held_out_deals: int

    @property
    def agent(self) -> Agent:
        """The clone, ready to play."""
        return load_agent(self.path, self.game)


class _Example(NamedTuple):
    """One recorded decision."""

    observation: np.ndarray
    legal: np.ndarray
    action: int
    outcome: float
    history: np.ndarray


def imitate(
    records: str | Path,
    agent: Agents,
    out: str | Path,
    *,
    game: str | None = None,
    config: ConfigSource | None = None,
    overrides: Mapping[str, Any] | None = None,
    epochs: int = EPOCHS,
    on_progress: Callable[[int, float], None] = lambda epoch, loss: None,
) -> Imitation:
    """Train a network to make the moves of a recorded player.

    Args:
        records: A file of records.
        agent: Whose moves: a name in the records, a list of names, or `"people"`.
        out: The file for the clone.
        game: Picks one game from a file that has several.
        config: Gives the network, `start_from` and the seed; by default the game's own.
        overrides: Changes to that config.
        epochs: The most passes over the decisions.
        on_progress: Is called with each epoch's number, and its loss on deals that it does not
            learn from.

    Raises:
        KaartspelError: For bad records, no such agent, fewer than three deals, or an `out` that
            holds something other than a clone.
    """
    if epochs < 1:
        raise KaartspelError(f"epochs must be 1 or more, not {epochs}")
    path = _checked_path(out)
    first, _ = next(decisions_by_match(records, agent, game))
    settings = load_config(config or first.game, {**(overrides or {}), "game": first.game})
    run_code(settings)
    actor, generator = first_actor(settings), np.random.default_rng(settings.seed)
    deals = _read(records, agent, game, actor.blueprint.history)
    held_out, picking, learning = _split(deals, generator)
    with one_thread(), seeded(settings.seed):
        _fit(actor, _joined(learning), _joined(picking), epochs, generator, on_progress)
    save_actor(path, actor, imitates=agent, seed=settings.seed)
    agreed = np.array([_agreements(actor, deal) for deal in held_out])
    return Imitation(
        path=path,
        game=first.game,
        agreement=share(agreed, np.array([len(deal) for deal in held_out])),
        by_chance=float(np.mean([1 / len(it.legal) for it in _joined(held_out)])),
        decisions=sum(map(len, learning)),
        held_out_decisions=sum(map(len, held_out)),
        held_out_deals=len(held_out),
    )


def _checked_path(out: str | Path) -> Path:
    name = os.path.expanduser(out)
    if os.path.basename(name) and not os.path.isdir(name):  # The guard refuses a folder.
        name = name.removesuffix(".safetensors") + ".safetensors"
    check_outputs({Kind("a clone", _is_clone): name})
    return Path(name)


def _is_clone(path: Path) -> bool:
    try:
        return "imitates" in checkpoint.read(path, checkpoint.AGENT, None).header.notes
    except KaartspelError:
        return False


def _read(
    records: str | Path, agent: Agents, game: str | None, history: int
) -> list[list[_Example]]:
    """The decisions of each deal.

    A tournament plays each deal several times, so only a whole deal can be held out.
    """
    by_seed: dict[int, list[_Example]] = {}
    for record, moves in decisions_by_match(records, agent, game, history):
        actions, starts = legal_actions(moves.masks)
        legal = np.split(actions, starts[1:-1])
        columns = moves.observations, legal, moves.actions, moves.outcomes, moves.histories
        for row in zip(*columns, strict=True):
            if len((example := _Example(*row)).legal) > 1:
                by_seed.setdefault(record.seed, []).append(example)
    if len(by_seed) < 3:
        raise KaartspelError(
            f"{records} has such decisions on {len(by_seed)} deals; it takes at least three to "
            "learn, to pick an epoch and to measure"
        )
    return list(by_seed.values())


def _split(
    deals: list[list[_Example]], generator: np.random.Generator
) -> list[list[list[_Example]]]:
    """The deals that are held out, those for picking, and those to learn from."""
    shuffled = [deals[it] for it in generator.permutation(len(deals))]
    first, second = np.cumsum([math.ceil(it * len(deals)) for it in (HELD_OUT, PICKING)])
    return [shuffled[:first], shuffled[first:second], shuffled[second:]]


def _joined(deals: list[list[_Example]]) -> list[_Example]:
    return [example for deal in deals for example in deal]


def _fit(
    actor: Actor,
    learning: list[_Example],
    picking: list[_Example],
    epochs: int,
    generator: np.random.Generator,
    on_progress: Callable[[int, float], None],
) -> None:
    """Leave each part of `actor` as it was after the epoch in which it did best on `picking`.

    The chance of winning has only one outcome a match to learn from, so it overfits much sooner.
    """
    parts, optimizer = (actor.scorer, actor.chance), torch.optim.Adam(actor.parameters())
    best, setbacks = [(math.inf, part.state_dict()) for part in parts], 0
    for epoch in range(1, epochs + 1):
        optimizer.param_groups[0]["lr"] = LEARNING_RATE / 2**setbacks
        actor.train()
        for batch in _batches([learning[it] for it in generator.permutation(len(learning))]):
            optimizer.zero_grad()
            (_losses(actor, batch).sum() / BATCH_SIZE).backward()
            optimizer.step()
        actor.eval()
        with torch.no_grad():
            losses = torch.stack([_losses(actor, it) for it in _batches(picking)]).sum(0).tolist()
        if not all(map(math.isfinite, losses)):
            raise KaartspelError("the network's loss is no longer finite, so nothing was saved")
        setbacks += losses[0] >= best[0][0]
        for number, (part, loss) in enumerate(zip(parts, losses, strict=True)):
            if loss < best[number][0]:
                best[number] = loss, copy.deepcopy(part.state_dict())
        on_progress(epoch, losses[0] / len(picking))
        if setbacks == SETBACKS:
            break
    for part, (_, weights) in zip(parts, best, strict=True):
        part.load_state_dict(weights)


def _batches(examples: list[_Example]) -> Iterator[list[_Example]]:
    return (examples[it : it + BATCH_SIZE] for it in range(0, len(examples), BATCH_SIZE))


def _losses(actor: Actor, batch: list[_Example]) -> Tensor:
    """The summed cross-entropy of the recorded moves, and that of the outcomes that are known."""
    choices, was_made = _choices(actor, batch)
    positions, rows = (
        torch.from_numpy(choices.positions),
        torch.from_numpy(move_rows(choices.starts)),
    )
    log_probs = log_softmax(actor(positions, torch.from_numpy(choices.moves), rows), rows)
    outcomes = torch.tensor([it.outcome for it in batch], dtype=torch.float32)
    is_known = outcomes.isfinite()
    win_logits = actor.win_logits(positions)[is_known]
    win_loss = binary_cross_entropy_with_logits(win_logits, outcomes[is_known], reduction="sum")
    return torch.stack([-log_probs[was_made].sum(), win_loss])


def _agreements(actor: Actor, deal: list[_Example]) -> int:
    choices, was_made = _choices(actor, deal)
    return int(was_made[pick_best(actor.logits(choices), choices.starts)].sum())


def _choices(actor: Actor, batch: list[_Example]) -> tuple[DecisionInputs, np.ndarray]:
    """The network's inputs, and for each move whether it was made.

    They are computed anew each time, because they take many times the memory of an observation.
    """
    observations, legal, made, _, histories = zip(*batch, strict=True)
    actions, starts = np.concatenate(legal), np.cumsum([0, *map(len, legal)])
    choices = actor.inputs.of(np.array(observations), actions, starts, np.array(histories))
    return choices, actions == np.array(made)[move_rows(starts)]
