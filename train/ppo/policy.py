"""All that learns: the actor, the critic that only training has, and their optimizer."""

import torch
from torch import Tensor, nn

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.features.inputs import Inputs, places_of
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import perceptron
from kaartspel.agents.networks.perceptron import Places
from kaartspel.agents.networks.trained import Network
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import PPO
from kaartspel.train.ppo import compiled
from kaartspel.train.ppo.hidden import Onlooker


class Policy(nn.Module):
    """Every weight is a view of the one vector `flat`, which makes an update only a few calls."""

    def __init__(self, actor: Actor, settings: PPO, device: torch.device) -> None:
        super().__init__()
        self.actor, self.settings, self.device = actor, settings, device
        self.inputs: Inputs = actor.inputs
        self.onlooker = Onlooker(self.inputs, settings.critic_sees_hidden)
        position, hidden = self.inputs.position, self.onlooker.names
        self.critic_names = [*position.names, *hidden]
        self._critic_places = places_of(self.critic_names, [*position.computed, *hidden])
        self.critic = _critic(settings, len(self.critic_names))
        self._is_compiled = device.type == "cpu" and settings.precision == "float32"
        self.to(device)
        self.learned = {name: it for name, it in self.named_parameters() if it.requires_grad}
        self.flat = nn.utils.parameters_to_vector(self.learned.values()).detach()
        nn.utils.vector_to_parameters(self.flat, self.learned.values())
        betas = settings.momentum, 0.99
        self.optimizer = torch.optim.Adam([self.flat], eps=1e-5, betas=betas, fused=True)

    def logits(self, positions: Tensor, moves: Tensor, rows: Tensor) -> Tensor:
        """The actor's logit for each move."""
        if self._is_compiled and not self.actor.blueprint.factory:
            return compiled.scorer_logits(self.actor.scorer, self.inputs, positions, moves, rows)
        with self._precision():
            return self.actor(positions, moves, rows)

    def judge(self, inputs: Tensor) -> tuple[Tensor, Tensor]:
        """The critic's values and the actor's win logits, from a sample's `critic_inputs`."""
        is_ours = not self.settings.critic_factory
        values = self._outputs(self.critic, inputs, self._critic_places, is_ours)
        return values, self._outputs(self.actor.chance, inputs, self.inputs.position.places, True)

    def gradient(self, loss: Tensor) -> Tensor:
        """Laid out as `flat` is. It leaves `.grad` alone, as threads compute theirs at once."""
        parts = torch.autograd.grad(loss, list(self.learned.values()), materialize_grads=True)
        return torch.cat([part.reshape(-1) for part in parts])

    def descend(self, gradient: Tensor, max_norm: float) -> bool:
        """Take one step of the optimizer, unless `gradient` is not finite. Says whether it did."""
        self.flat.grad = gradient
        is_finite = bool(nn.utils.clip_grad_norm_(self.flat, max_norm, foreach=False).isfinite())
        if is_finite:
            self.optimizer.step()
        return is_finite

    def by_name(self, flat: Tensor) -> dict[str, Tensor]:
        """Views of a vector that is laid out as `flat` is."""
        parts = flat.split([it.numel() for it in self.learned.values()])
        pairs = zip(self.learned.items(), parts, strict=True)
        return {name: part.view_as(weight) for (name, weight), part in pairs}

    def network(self) -> Network:
        """What plays a rollout."""
        return self.actor.for_play() if self.device.type == "cpu" else self.actor

    def _outputs(self, layers: nn.Module, inputs: Tensor, columns: Places, is_ours: bool) -> Tensor:
        if self._is_compiled and is_ours:
            return compiled.perceptron_outputs(layers, inputs, columns).flatten()
        with self._precision():
            return layers(inputs[:, columns]).flatten().float()

    def _precision(self) -> torch.autocast:
        is_low = self.settings.precision == "bfloat16"
        return torch.autocast(self.device.type, torch.bfloat16, enabled=is_low)


def _critic(settings: PPO, inputs: int) -> nn.Module:
    if not (name := settings.critic_factory):
        return perceptron([inputs, *settings.critic_layers, 1], gain=0.1)
    factory = import_factory(name)
    with users_code(f"the critic {name}"):
        critic = factory(inputs).eval()
        values = critic(torch.zeros(3, inputs))
    if getattr(values, "shape", None) not in ((3,), (3, 1)):
        raise KaartspelError(f"the critic {name} must return one value for each row")
    return critic
