"""Behavioural cloning: a network that learns to make the moves in a file of records."""

import copy
import logging
import math
import os
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.decisions import DecisionInputs, move_rows
from kaartspel.agents.networks import checkpoint
from kaartspel.agents.networks.actor import Actor, save_actor
from kaartspel.agents.networks.layers import check_gradient, log_softmax, one_thread, seeded
from kaartspel.agents.picking import pick_best
from kaartspel.arena.decisions import Agents, decisions_by_match
from kaartspel.arena.intervals import Estimate, share
from kaartspel.common.errors import KaartspelError
from kaartspel.common.outputs import Kind, check_outputs
from kaartspel.common.signals import Interrupts
from kaartspel.envs.seats.agent import legal_actions
from kaartspel.train.config import Config, scheduled
from kaartspel.train.config_files import ConfigSource, dotted, load_config
from kaartspel.train.machine import checked_device
from kaartspel.train.named import first_actor, run_code
from kaartspel.train.runs.training import Paused

# The shares of the deals that are kept out of training: one to pick the best epoch, and one that
# does nothing but measure the result.
PICKING, HELD_OUT = 0.1, 0.15
EPOCHS, BATCH_SIZE, LEARNING_RATE = 30, 128, 3e-3
SETBACKS = 4  # An epoch that brings no gain halves the learning rate, and so many end the training.
_USED = ("game", "seed", "start_from", "network", "device", "minutes", "ppo.learning_rate")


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


class _Plan(NamedTuple):
    """How long and how fast to learn."""

    epochs: int
    learning_rate: list[float]  # A schedule over the epochs.
    deadline: float  # By `time.monotonic`.
    device: torch.device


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
        config: Gives the network, `start_from`, the seed and the device; by default the game's own.
        overrides: Changes to those. `minutes` and `ppo.learning_rate` count too if they are here.
        epochs: The most passes over the decisions.
        on_progress: Is called with each epoch's number, and its loss on deals that it does not
            learn from.

    Raises:
        KaartspelError: For bad records, no such agent, fewer than three deals, or an `out` that
            holds something other than a clone.
        Paused: On Ctrl-C or SIGTERM, once the best of the finished epochs is saved.
    """
    if epochs < 1:
        raise KaartspelError(f"epochs must be 1 or more, not {epochs}")
    path = _checked_path(out)
    first, _ = next(decisions_by_match(records, agent, game))
    settings = load_config(config or first.game, {**(overrides or {}), "game": first.game})
    plan = _plan(settings, overrides or {}, epochs)
    run_code(settings)
    actor, generator = first_actor(settings), np.random.default_rng(settings.seed)
    deals = _read(records, agent, game, actor.blueprint.history)
    held_out, picking, learning = _split(deals, generator)
    with Interrupts() as interrupts, one_thread(), seeded(settings.seed):
        is_whole = _fit(actor, _joined(learning), _joined(picking), plan, generator, on_progress)
        with interrupts.held():
            save_actor(path, actor, imitates=agent, seed=settings.seed)
    if not is_whole:
        raise Paused(path)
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
    (path,) = check_outputs({Kind("a clone", _is_clone): name}).values()
    return path


def _plan(config: Config, overrides: Mapping[str, Any], epochs: int) -> _Plan:
    """A config's own budget and learning rate are meant for PPO, so only overrides count."""
    given = [key.strip() for key, _ in dotted(dict(overrides))]
    if unused := [it for it in given if it not in _USED and not it.startswith("network.")]:
        warn = logging.getLogger("kaartspel").warning
        warn("imitate has no use for %s; it takes %s.", ", ".join(unused), ", ".join(_USED))
    rate = config.ppo.learning_rate if "ppo.learning_rate" in given else [LEARNING_RATE]
    seconds = 60 * config.minutes if "minutes" in given and config.minutes else math.inf
    return _Plan(epochs, rate, time.monotonic() + seconds, checked_device(config))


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
    plan: _Plan,
    generator: np.random.Generator,
    on_progress: Callable[[int, float], None],
) -> bool:
    """Leave each part of `actor` as it was after the epoch in which it did best on `picking`.

    The chance of winning has only one outcome a match to learn from, so it overfits much sooner.
    It gives false if it was interrupted after an epoch.
    """
    optimizer = torch.optim.Adam(actor.to(plan.device).parameters())
    parts, setbacks, is_whole = (actor.scorer, actor.chance), 0, True
    best = [(math.inf, part.state_dict()) for part in parts]
    try:
        for epoch in range(plan.epochs):
            rate = scheduled(plan.learning_rate, epoch / plan.epochs)
            optimizer.param_groups[0]["lr"] = rate / 2**setbacks
            shuffled = [learning[it] for it in generator.permutation(len(learning))]
            _learn(actor, optimizer, shuffled, plan.deadline)
            losses = _judge(actor, picking)
            setbacks += losses[0] >= best[0][0]
            best = [
                (loss, copy.deepcopy(part.state_dict())) if loss < before[0] else before
                for part, loss, before in zip(parts, losses, best, strict=True)
            ]
            on_progress(epoch + 1, losses[0] / len(picking))
            if setbacks == SETBACKS or time.monotonic() > plan.deadline:
                break
    except KeyboardInterrupt:
        if best[0][0] == math.inf:
            raise
        is_whole = False
    for part, (_, weights) in zip(parts, best, strict=True):
        part.load_state_dict(weights)
    return is_whole


def _learn(
    actor: Actor, optimizer: torch.optim.Optimizer, examples: list[_Example], deadline: float
) -> None:
    for batch in _batches(examples):
        optimizer.zero_grad()
        move_loss, win_loss = _losses(actor, batch)
        check_gradient(move_loss, f"the network {actor.blueprint.factory}")
        ((move_loss + win_loss) / BATCH_SIZE).backward()
        for weight in actor.parameters():  # An embedding can give Adam a sparse gradient.
            weight.grad = None if weight.grad is None else weight.grad.to_dense()
        optimizer.step()
        if time.monotonic() > deadline:
            break


@torch.no_grad()
def _judge(actor: Actor, examples: list[_Example]) -> list[float]:
    losses = torch.tensor([_losses(actor, it) for it in _batches(examples)]).sum(0)
    if not losses.isfinite().all():
        raise KaartspelError("the network's loss is no longer finite, so nothing was saved")
    return losses.tolist()


def _batches(examples: list[_Example]) -> Iterator[list[_Example]]:
    return (examples[it : it + BATCH_SIZE] for it in range(0, len(examples), BATCH_SIZE))


def _losses(actor: Actor, batch: list[_Example]) -> tuple[Tensor, Tensor]:
    """The summed cross-entropy of the recorded moves, and that of the outcomes that are known."""
    choices, was_made = _choices(actor, batch)
    outcomes = np.array([it.outcome for it in batch], np.float32)
    arrays = choices.positions, choices.moves, move_rows(choices.starts), outcomes
    positions, moves, rows, wins = map(actor.tensor, arrays)
    log_probs, is_known = log_softmax(actor(positions, moves, rows), rows), wins.isfinite()
    win_logits = actor.win_logits(positions)[is_known]
    win_loss = binary_cross_entropy_with_logits(win_logits, wins[is_known], reduction="sum")
    return -log_probs[was_made].sum(), win_loss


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
