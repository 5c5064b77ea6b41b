"""One thread's part in an iteration: its rollout, and its share of each minibatch's gradient."""

import numpy as np
import torch

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.agents.portable import PortableAgent
from kaartspel.envs.seats.players import Player, fresh_copy
from kaartspel.train.config import Config
from kaartspel.train.ppo.advantages import targets_of
from kaartspel.train.ppo.buffer import Sample
from kaartspel.train.ppo.passes import Backward, Outputs, Passes
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.rewards import rewards_of
from kaartspel.train.ppo.rollout import Rollout

PIECE = 4096  # At most this many decisions go through the networks at once, to bound the memory.


class Worker:
    """All randomness of an iteration follows from the seed, the thread and the iteration's number.

    So a resumed run needs no generator states.
    """

    def __init__(
        self,
        config: Config,
        number: int,
        policy: Policy,
        passes: Passes,
        opponents: list[PortableAgent],
    ) -> None:
        self.policy, self.passes, self._seed = policy, passes, (config.seed, 1 + number)
        games = len(range(number, config.ppo.games, config.threads))
        generator = np.random.default_rng([*self._seed, 0])
        self.rollout = Rollout(config, games, policy.inputs, policy.onlooker, generator)
        agents = [
            fresh_copy(it.load(0)) if it.is_object else it.load(config.seed) for it in opponents
        ]
        self._named = [Player(agent) for agent in agents]
        self.rollout.batch.keep_history(max((it.history for it in self._named), default=0))
        self.needs_games = any(player.needs_games for player in self._named)
        if self.needs_games:
            self.rollout.batch.keep_games()
            self.rollout.restart(np.arange(games))

    def collect(
        self, iteration: int, pool: list[Actor], gamma: float, gae_lambda: float, share: float = 1
    ) -> None:
        """Play a `share` of the games on, and work out the `rewards` and the loss's `targets`."""
        rollout = self.rollout
        rollout.generator = generator = np.random.default_rng([*self._seed, iteration])
        network = self.policy.network()
        # One past self at a time, because every extra network makes the batches smaller.
        past = pool[generator.integers(len(pool))].for_play() if pool else network
        opponents = [Player(TrainedAgent(past, 0, sample=True)), *self._named]
        for number, opponent in enumerate(opponents):
            opponent.seed(*self._seed, iteration, number)
        rollout.collect(network, opponents, share)
        self.rewards = rewards_of(rollout.config.reward, rollout.rounds, *rollout.made())
        values, chances = self._judge()
        self.targets = targets_of(rollout, self.rewards, values, chances, gamma, gae_lambda)
        rollout.stopwatch.lap("advantages")

    def minibatches(self, count: int) -> list[np.ndarray]:
        return np.array_split(self.rollout.generator.permutation(self.targets.usable), count)

    def forward(self, decisions: np.ndarray) -> tuple[Sample, Outputs, Backward]:
        """Pass some of this thread's decisions through the networks."""
        rollout, keep = self.rollout, self.policy.settings.keep
        seen, sample = rollout.buffer.sample(decisions, self.targets, keep, rollout.generator)
        return sample, *self.passes.forward(seen)

    @torch.no_grad()
    def _judge(self) -> tuple[np.ndarray, np.ndarray]:
        """Each decision's value, and its mover's chance of winning."""
        buffer = self.rollout.buffer
        pieces = np.array_split(buffer.critic_inputs[: buffer.size], 1 + buffer.size // PIECE)
        judged = map(self.passes.judge, pieces)
        values, win_logits = (torch.cat(part).cpu() for part in zip(*judged, strict=True))
        return values.numpy(), win_logits.sigmoid().numpy()
