"""All that learns: the actor, the critic that only training has, and their optimizer."""

import math

import torch
from torch import Tensor, nn

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.features.inputs import Inputs, places_of
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import perceptron, settled
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import PPOSettings
from kaartspel.train.ppo.hidden import HiddenInputs


class Policy(nn.Module):
    """Every weight is a view of the one vector `flat`, which makes an update only a few calls."""

    def __init__(self, actor: Actor, settings: PPOSettings, device: torch.device) -> None:
        super().__init__()
        self.actor, self.settings, self.device = actor, settings, device
        self.inputs: Inputs = actor.inputs
        self.hidden = HiddenInputs(self.inputs, settings.critic_sees_hidden)
        position, hidden = self.inputs.position, self.hidden.names
        self.critic_names = [*position.names, *hidden]
        self.critic_places = places_of(self.critic_names, [*position.computed, *hidden])
        self.critic = _critic(settings, len(self.critic_names))
        self.to(device)
        self.learned = {name: it for name, it in self.named_parameters() if it.requires_grad}
        self.flat = nn.utils.parameters_to_vector(self.learned.values()).detach()
        nn.utils.vector_to_parameters(self.flat, self.learned.values())
        betas = settings.momentum, 0.99
        self.optimizer = torch.optim.Adam([self.flat], eps=1e-5, betas=betas, fused=True)

    def descend(self, gradient: Tensor, rate: float, max_norm: float) -> bool:
        """Take one step of the optimizer, unless `gradient` is not finite. Says whether it did."""
        norm = gradient.norm().item()
        if math.isfinite(norm):
            self.flat.grad = gradient * min(max_norm / (norm + 1e-6), 1)
            self.optimizer.param_groups[0]["lr"] = rate
            self.optimizer.step()
        return math.isfinite(norm)

    def by_name(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of a vector that is laid out as `flat` is."""
        parts = flat.split([it.numel() for it in self.learned.values()])
        pairs = zip(self.learned.items(), parts, strict=True)
        return {name: part.view_as(weight) for (name, weight), part in pairs}


def _critic(settings: PPOSettings, inputs: int) -> nn.Module:
    if not (name := settings.critic_factory):
        return perceptron([inputs, *settings.critic_layers, 1], gain=0.1)
    factory = import_factory(name)
    with users_code(f"the critic {name}"):
        critic = settled(factory(inputs))
        values = critic(torch.zeros(3, inputs))
    if getattr(values, "shape", None) not in ((3,), (3, 1)):
        raise KaartspelError(f"the critic {name} must return one value for each row")
    return critic
