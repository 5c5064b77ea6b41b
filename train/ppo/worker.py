"""One thread's part in an iteration: its rollout, and its share of each minibatch's gradient."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor

from kaartspel.agents.factories import import_factory, users_code
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.portable import PortableAgent
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.seats.players import Player, fresh_copy
from kaartspel.train.config import PPO_LOSS, Config
from kaartspel.train.ppo.advantages import targets_of
from kaartspel.train.ppo.loss import Coefficients, Minibatch, PolicyLoss, ppo_loss, total_loss
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.rewards import rewards_of
from kaartspel.train.ppo.rollout import Rollout

PIECE = 4096  # At most this many decisions go through the networks at once, to bound the memory.


class Worker:
    """All randomness of an iteration follows from the seed, the thread and the iteration's number.

    So a resumed run needs no generator states.
    """

    def __init__(
        self, config: Config, number: int, policy: Policy, opponents: list[PortableAgent]
    ) -> None:
        self.policy, self._seed = policy, (config.seed, 1 + number)
        games = len(range(number, config.ppo.games, config.threads))
        generator = np.random.default_rng([*self._seed, 0])
        self.rollout = Rollout(config, games, policy.inputs, policy.onlooker, generator)
        self._policy_loss = _policy_loss(config.ppo.policy_loss)
        agents = [
            fresh_copy(it.load(0)) if it.is_object else it.load(config.seed) for it in opponents
        ]
        self._named = [Player(agent) for agent in agents]
        self.rollout.batch.keep_history(max((it.history for it in self._named), default=0))
        self.needs_games = any(player.needs_games for player in self._named)
        if self.needs_games:
            self.rollout.batch.keep_games()
            self.rollout.restart(np.arange(games))

    def collect(self, iteration: int, pool: list[Actor], gamma: float, gae_lambda: float) -> None:
        """Play a rollout, and work out its `rewards` and the `targets` of the loss."""
        rollout = self.rollout
        rollout.generator = generator = np.random.default_rng([*self._seed, iteration])
        network = self.policy.network()
        # One past self at a time, because every extra network makes the batches smaller.
        past = pool[generator.integers(len(pool))].for_play() if pool else network
        opponents = [Player(TrainedAgent(past, 0, sample=True)), *self._named]
        for number, opponent in enumerate(opponents):
            opponent.seed(*self._seed, iteration, number)
        rollout.collect(network, opponents)
        self.rewards = rewards_of(rollout.config.reward, rollout.rounds, *rollout.made())
        values, chances = self._judge()
        self.targets = targets_of(rollout, self.rewards, values, chances, gamma, gae_lambda)
        rollout.stopwatch.lap("advantages")

    def minibatches(self, count: int) -> list[np.ndarray]:
        return np.array_split(self.rollout.generator.permutation(self.targets.usable), count)

    def gradient(
        self, decisions: np.ndarray, coefficients: Coefficients
    ) -> tuple[Tensor, Counter[str]]:
        """The gradient of the loss and the figures for the log, both summed over `decisions`."""
        policy, rollout = self.policy, self.rollout
        gradient, figures = torch.zeros_like(policy.flat), Counter[str]()
        for first in range(0, len(decisions), PIECE):
            some, keep = decisions[first : first + PIECE], policy.settings.keep
            sample = rollout.buffer.sample(
                some, self.targets, keep, rollout.generator, policy.device
            )
            loss, found = total_loss(policy, sample, coefficients, self._policy_loss)
            gradient += policy.gradient(loss)
            figures.update({name: it.item() for name, it in found.items()})
        return gradient, figures

    @torch.no_grad()
    def _judge(self) -> tuple[np.ndarray, np.ndarray]:
        """Each decision's value, and its mover's chance of winning."""
        buffer, policy = self.rollout.buffer, self.policy
        pieces = torch.from_numpy(buffer.critic_inputs[: buffer.size]).split(PIECE)
        judged = [policy.judge(piece.to(policy.device)) for piece in pieces]
        values, win_logits = (torch.cat(part).cpu() for part in zip(*judged, strict=True))
        return values.numpy(), win_logits.sigmoid().numpy()


def _policy_loss(name: str) -> PolicyLoss:
    """The function of that name. A user's own is checked, so that a mistake in it is named."""
    if name == PPO_LOSS:
        return ppo_loss
    own = import_factory(name)

    def checked(batch: Minibatch) -> Tensor:
        with users_code(name):
            losses = own(batch)
        if not isinstance(losses, Tensor) or losses.shape != batch.advantages.shape:
            raise KaartspelError(f"{name} must give a tensor with one loss for each decision")
        return losses.float()

    return checked
