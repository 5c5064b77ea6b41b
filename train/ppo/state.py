"""What a learner has learned, as tensors by name, so that it still fits when the code changes."""

import copy
from collections.abc import Mapping
from typing import Protocol

import torch
from torch import Tensor

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.checkpoint import Tensors
from kaartspel.train.config import Config
from kaartspel.train.ppo.policy import Policy

MOMENTS = ("exp_avg", "exp_avg_sq")
InputNames = Mapping[str, list[str]]  # For each first layer, what the rows of its weights read.


class Learner(Protocol):
    """The parts of a `SelfPlayPPO` that are stored."""

    config: Config
    policy: Policy
    agent_actor: Actor
    pool: list[Actor]  # Its past selves.
    num_timesteps: int
    iterations: int


def input_names(policy: Policy) -> dict[str, list[str]]:
    position, move = policy.inputs.position.names, policy.inputs.move.names
    names = {"actor.chance.0.weight": position}
    if not policy.settings.critic_factory:
        names["critic.0.weight"] = policy.critic_names
    if not policy.actor.blueprint.factory:
        names |= {"actor.scorer.summary.0.weight": position, "actor.scorer.move.weight": move}
    return names


def tensors_of(model: Learner) -> Tensors:
    policy = model.policy
    parts = {"agent": model.agent_actor.state_dict(), "policy": policy.state_dict()}
    parts |= {f"pool/{i}": actor.state_dict() for i, actor in enumerate(model.pool)}
    if adam := policy.optimizer.state.get(policy.flat):
        parts |= {f"adam/{moment}": policy.by_name(adam[moment]) for moment in MOMENTS}
        parts["adam"] = {"step": adam["step"]}
    return {f"{part}/{name}": it for part, named in parts.items() for name, it in named.items()}


def parts_of(tensors: Tensors) -> dict[str, Tensors]:
    parts: dict[str, Tensors] = {}
    for key, tensor in tensors.items():
        part, _, name = key.rpartition("/")
        parts.setdefault(part, {})[name] = tensor
    return parts


def restore(model: Learner, tensors: Tensors, stored_inputs: InputNames) -> None:
    """An input that is new starts with no weight. Raises `ValueError` if the rest does not fit."""
    if not all(tensor.isfinite().all() for tensor in tensors.values()):
        raise ValueError("it has numbers that are not finite")
    policy, parts, inputs = model.policy, parts_of(tensors), input_names(model.policy)

    def part(name: str, prefix: str = "") -> Tensors:
        return {
            key: _rows(it, stored_inputs[prefix + key], inputs[prefix + key])
            if prefix + key in inputs
            else it
            for key, it in parts[name].items()
        }

    try:
        model.agent_actor.load_state_dict(part("agent", "actor."))
        policy.load_state_dict(part("policy"))
        model.pool = [copy.deepcopy(model.agent_actor) for it in parts if it.startswith("pool/")]
        for i, actor in enumerate(model.pool):
            actor.load_state_dict(part(f"pool/{i}", "actor."))
        if "adam" in parts:
            adam = {moment: _flat(policy, part(f"adam/{moment}")) for moment in MOMENTS}
            state = {0: adam | {"step": parts["adam"]["step"].reshape(())}}
            policy.optimizer.load_state_dict(policy.optimizer.state_dict() | {"state": state})
    except (KeyError, IndexError, RuntimeError):
        raise ValueError("its weights do not fit the config's networks") from None


def _rows(weights: Tensor, stored: list[str], wanted: list[str]) -> Tensor:
    rows = dict(zip(stored, weights, strict=True))
    return torch.stack([rows.get(name, torch.zeros_like(weights[0])) for name in wanted])


def _flat(policy: Policy, named: Tensors) -> Tensor:
    return torch.cat([named[name].reshape(it.numel()) for name, it in policy.learned.items()])
