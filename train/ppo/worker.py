"""One thread's part in an iteration: its rollout, and its share of each minibatch's gradient."""

import numpy as np
import torch
from scipy.special import expit

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.portable import PortableAgent
from kaartspel.envs.seats.players import Player, fresh_copy
from kaartspel.train.config import Config
from kaartspel.train.ppo.advantages import targets_of
from kaartspel.train.ppo.backprop import AutogradBackprop, Backprop, CompiledBackprop, pieces
from kaartspel.train.ppo.buffer import RolloutBuffer
from kaartspel.train.ppo.loss import Coefficients, add_gradient
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.reading import add_reading_gradient
from kaartspel.train.ppo.rewards import rewards_of
from kaartspel.train.ppo.rollout import Rollout


class Worker:
    """All randomness of an iteration follows from the seed, the thread and the iteration's number.

    So a resumed run needs no generator states.
    """

    def __init__(
        self, config: Config, number: int, policy: Policy, opponents: list[PortableAgent]
    ) -> None:
        self.policy, self._seed = policy, (config.seed, 1 + number)
        self.reading_loss = np.nan  # In the latest minibatch.
        games = len(range(number, config.ppo.games, config.threads))
        buffer = RolloutBuffer(policy.inputs, len(policy.hidden), games * config.ppo.n_steps)
        self.rollout = Rollout(config, games, buffer, np.random.default_rng([*self._seed, 0]))
        self._backprop: Backprop = (CompiledBackprop if policy.is_compiled else AutogradBackprop)(
            policy
        )
        agents = [
            fresh_copy(it.load(0)) if it.is_object else it.load(config.seed) for it in opponents
        ]
        self._named = [Player(agent) for agent in agents]
        self.needs_games = any(player.needs_games for player in self._named)
        if self.needs_games:
            self.rollout.batch.keep_games()
            self.rollout.restart(np.arange(games))

    def collect(self, iteration: int, pool: list[Actor], gamma: float, gae_lambda: float) -> None:
        rollout = self.rollout
        rollout.generator = generator = np.random.default_rng([*self._seed, iteration])
        network = self.policy.network()
        # One past self at a time, because every extra network makes the batches smaller.
        past = pool[generator.integers(len(pool))].for_play() if pool else network
        opponents = [Player(TrainedAgent(past, 0, sample=True)), *self._named]
        for number, opponent in enumerate(opponents):
            opponent.seed(*self._seed, iteration, number)
        rollout.collect(network, opponents)
        self.rewards = rewards_of(rollout)
        self.targets = targets_of(rollout, self.rewards, *self._judge(), gamma, gae_lambda)
        rollout.stopwatch.lap("advantages")

    def minibatches(self, count: int) -> list[np.ndarray]:
        return np.array_split(self.rollout.generator.permutation(self.targets.usable), count)

    def gradient(
        self, decisions: np.ndarray, weight: float, coefficients: Coefficients
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `add_gradient`; gives the gradient and the figures."""
        backprop, rollout = self._backprop, self.rollout
        backprop.start()
        arguments = rollout.buffer, self.targets, decisions, weight, coefficients, rollout.generator
        figures = add_gradient(backprop, *arguments)
        gradient = backprop.gradient()
        if self.policy.inputs.reader:
            self._add_reading(decisions, weight, gradient)
        return gradient, figures

    def _add_reading(self, decisions: np.ndarray, weight: float, gradient: np.ndarray) -> None:
        weights, lineups = self.policy.actor.reader.detach().cpu(), self.rollout.buffer.lineups
        own = self.policy.by_name(torch.from_numpy(gradient))["actor.reader"].numpy()
        self.reading_loss = add_reading_gradient(weights.numpy(), lineups, decisions, weight, own)

    def _judge(self) -> tuple[np.ndarray, np.ndarray]:
        """Each decision's value, and its mover's chance of winning."""
        buffer = self.rollout.buffer
        decisions, outputs = np.arange(buffer.size), np.empty((2, buffer.size), np.float32)
        self._backprop.start()
        for piece in pieces(buffer.size):
            outputs[:, piece] = self._backprop.values(buffer.for_critic(decisions[piece]))[0]
        return outputs[0], expit(outputs[1])
