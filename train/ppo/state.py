"""What PPO has learned and is playing, by name, so that it still fits when the code changes."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.checkpoint import Tensors
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.batch import Batch
from kaartspel.envs.seats.agent import checked_inputs
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.rollout import Rollout

MOMENTS = ("exp_avg", "exp_avg_sq")
CRITIC = "critic.0.weight"  # Its rows are stored with the names of the inputs that they read.
TRIAL_MOVES = "trial_moves"  # For how many moves to try the games of a file without a checksum.


def of_networks(policy: Policy, pool: list[Actor]) -> dict[str, Any]:
    parts = {"policy": policy.state_dict()}
    parts |= {f"pool/{i}": actor.state_dict() for i, actor in enumerate(pool)}
    if adam := policy.optimizer.state.get(policy.flat):
        parts |= {f"adam/{moment}": policy.by_name(adam[moment]) for moment in MOMENTS}
        parts["adam"] = {"step": adam["step"]}
    tensors = {f"{part}/{name}": it for part, named in parts.items() for name, it in named.items()}
    return {**tensors, "inputs": {CRITIC: policy.critic_names}}


def of_games(rollouts: Sequence[Rollout]) -> dict[str, np.ndarray]:
    arrays: dict[str, np.ndarray] = {}
    for rollout in rollouts:
        number, states = rollout.number, rollout.batch.states
        arrays |= {f"games/{number}/{it}": states[it] for it in states.dtype.names or ()}
        arrays[f"controllers/{number}"] = rollout.controllers
        if rollout.batch.kept_moves is not None:
            arrays[f"history/{number}"] = rollout.batch.kept_moves
    return arrays


def parts_of(stored: Mapping[str, Any]) -> dict[str, Tensors]:
    parts: dict[str, Tensors] = {}
    for key, tensor in stored.items():
        part, _, name = key.rpartition("/")
        parts.setdefault(part, {})[name] = tensor
    return parts


def restore_networks(policy: Policy, stored: Mapping[str, Any]) -> list[Actor]:
    """Give the pool. A new input of the critic starts with no weight."""
    if not all(it.isfinite().all() for it in stored.values() if isinstance(it, Tensor)):
        raise ValueError("it has numbers that are not finite")
    parts = parts_of(stored)
    for part in parts.values():
        if CRITIC in part and not policy.settings.critic_factory:
            rows = dict(zip(stored["inputs"][CRITIC], part[CRITIC], strict=True))
            zeros = torch.zeros_like(part[CRITIC][0])
            part[CRITIC] = torch.stack([rows.get(it, zeros) for it in policy.critic_names])
    policy.load_state_dict(parts["policy"])
    if "adam" in parts:
        adam = {moment: _flat(policy, parts[f"adam/{moment}"]) for moment in MOMENTS}
        state = {0: adam | {"step": parts["adam"]["step"].reshape(())}}
        policy.optimizer.load_state_dict(policy.optimizer.state_dict() | {"state": state})
    pool = [copy.deepcopy(policy.actor).cpu() for it in parts if it.startswith("pool/")]
    for i, actor in enumerate(pool):
        actor.load_state_dict(parts[f"pool/{i}"])
    return pool


def restore_games(rollouts: Sequence[Rollout], stored: Mapping[str, Any]) -> None:
    """The games are shared out anew, so the numbers of threads and processes may have changed."""
    config, parts = rollouts[0].config, parts_of(stored)

    def own(pattern: str, rollout: Rollout) -> np.ndarray:
        every = np.concatenate(
            [stored[pattern.format(i)] for i in range(len(parts["controllers"]))]
        )
        if len(every) != config.ppo.games:
            raise ValueError("it has another number of games")
        return np.array_split(every, config.workers)[rollout.number]

    # An opponent that needs whole games has lost its memory of them, so it gets new matches.
    for rollout in (it for it in rollouts if not it.needs_games):
        batch = rollout.batch
        batch.raw[:] = 0  # A field that is new, or what is new of one that grew, starts at zero.
        for name in parts["games/0"].keys() & set(batch.states.dtype.names or ()):
            field, values = batch.states[name], own("games/{}/" + name, rollout)
            common = tuple(slice(min(it)) for it in zip(field.shape, values.shape, strict=True))
            field[common] = values[common]
        rollout.controllers[:] = own("controllers/{}", rollout)
        if batch.kept_moves is not None:
            batch.kept_moves[:] = own("history/{}", rollout)
        fits = np.isin(rollout.controllers, range(2 + len(config.opponents.agents))).all()
        if not fits or batch.states["players"].max() > batch.settings.players:
            raise ValueError("it has other opponents or table sizes")
        _try_out(batch.take(np.arange(len(batch))), stored.get(TRIAL_MOVES, 1))


def _try_out(batch: Batch, moves: int) -> None:
    """Kernels trust a state, so raise `ValueError` if random play meets one that is unsound."""
    rows, generator = np.arange(len(batch)), np.random.default_rng(0)
    for _ in range(moves):
        try:
            checked_inputs(batch.spec, *batch.observe(rows))
        except KaartspelError:
            raise ValueError("it has a game that cannot be played on") from None
        batch.step(batch.random_actions(rows, generator.random(len(rows))), rows)
        rows = rows[~batch.is_over[rows]]


def _flat(policy: Policy, named: Tensors) -> Tensor:
    return torch.cat([named[name].reshape(it.numel()) for name, it in policy.learned.items()])
