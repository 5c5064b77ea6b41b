"""Self-play PPO. An iteration collects rollouts, estimates their advantages, and updates."""

import copy
import operator
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import seeded
from kaartspel.train.config import Config, scheduled
from kaartspel.train.learners import Diverged, Progress
from kaartspel.train.machine import check_memory, checked_device, in_threads
from kaartspel.train.named import Given, packed
from kaartspel.train.ppo import state
from kaartspel.train.ppo.advantages import targets_of
from kaartspel.train.ppo.buffer import LossInputs, Targets
from kaartspel.train.ppo.loss import Coefficients, Decisions, named_loss, total_loss
from kaartspel.train.ppo.passes import Outputs, passes_for
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.rollout import Rollout
from kaartspel.train.processes import own_workers, summed

FIRST_GAMES = 64  # A warm-up starts with this many games in each thread.
PIECE = 4096  # At most this many decisions go through the networks at once, to bound the memory.


class PPO:
    """Our own `Learner`. Each thread plays its own games, and learns from its own decisions.

    Args:
        actor: The agent that is saved. It is kept at a running average of the policy's weights.
        config: The run's config.
        agents: Objects for names that the config uses among its opponents.
    """

    def __init__(self, actor: Actor, config: Config, agents: Given | None = None) -> None:
        self.actor, self.config, self.settings = actor, config, config.ppo
        check_memory(config, actor.inputs)
        with seeded(config.seed + 1):
            self.policy = Policy(copy.deepcopy(actor), config.ppo, checked_device(config))
        self.passes, self._policy_loss = passes_for(self.policy), named_loss(config.ppo.own_loss)
        opponents = [*packed(config.opponents.agents, config.game, agents).values()]
        self.rollouts = [Rollout(config, it, self.policy, opponents) for it in own_workers(config)]
        self.pool = [copy.deepcopy(actor)] if config.opponents.pool else []  # Its past selves.
        self._figures: defaultdict[str, list[float]] = defaultdict(list)

    def iterate(self, progress: Progress) -> int:
        steps = self.collect(progress)
        self.estimate_advantages()
        self.update(progress)
        return steps

    def collect(self, progress: Progress) -> int:
        """Play on in every thread's games, and give the number of steps that this took."""
        self.passes.refresh()  # The weights may have been loaded since the last update.
        arguments = self.passes.network, self.pool, progress.iteration, self._in_play(progress)
        in_threads(lambda rollout: rollout.collect(*arguments), self.rollouts)
        steps = self._count(sum(rollout.buffer.size for rollout in self.rollouts))
        every = self.config.opponents.pool_every
        if self.pool and progress.steps // every < (progress.steps + steps) // every:
            self.pool.append(copy.deepcopy(self.policy.actor).cpu())
            del self.pool[: -self.config.opponents.pool_size]
        return steps

    def estimate_advantages(self) -> None:
        """Let the critic judge each decision, and work out the `targets` of each rollout."""

        @torch.no_grad()
        def estimate(rollout: Rollout) -> Targets:
            inputs = rollout.buffer.critic_inputs[: rollout.buffer.size]
            judged = map(self.passes.judge, np.array_split(inputs, 1 + len(inputs) // PIECE))
            values, win_logits = (torch.cat(part).cpu() for part in zip(*judged, strict=True))
            discounts = self.settings.gamma, self.settings.gae_lambda
            return targets_of(rollout, values.numpy(), win_logits.sigmoid().numpy(), *discounts)

        self.targets = in_threads(estimate, self.rollouts)
        self.rollouts[0].stopwatch.lap("advantages")

    def update(self, progress: Progress) -> None:
        """Learn from the rollouts, in `n_epochs` passes of shuffled minibatches."""
        settings, done = self.settings, progress.done
        rate = settings.rate_scale * scheduled(settings.learning_rate, done)
        clip, entropy = scheduled(settings.clip_range, done), scheduled(settings.ent_coef, done)
        coefficients = Coefficients(clip, entropy, settings.vf_coef, done)
        usable = self._count(sum(len(it.usable) for it in self.targets))
        # In a warm-up a minibatch shrinks less than the rollout, as each has a fixed cost.
        count = max(round(usable / (settings.batch_size * self._in_play(progress) ** 0.75)), 1)
        for _ in range(settings.n_epochs if usable else 0):
            pairs = zip(self.rollouts, self.targets, strict=True)
            shuffled = [rollout.generator.permutation(it.usable) for rollout, it in pairs]
            for minibatch in zip(*(np.array_split(it, count) for it in shuffled), strict=True):
                gradient, figures = self.gradient(minibatch, coefficients)
                gradient = summed(gradient, self.config) * (count / usable)
                if not self.policy.descend(gradient, rate, settings.max_grad_norm):
                    raise Diverged(progress, self.config)
                self.passes.refresh()
                self._note(figures, sum(map(len, minibatch)))
        self._average(progress.iteration)
        self._note({"learning_rate": rate, "ent_coef": entropy, "clip_range": clip})
        self.rollouts[0].stopwatch.lap("learning")

    def gradient(
        self, minibatch: Sequence[np.ndarray], coefficients: Coefficients
    ) -> tuple[Tensor, Counter[str]]:
        """The loss's gradient and its figures, summed over each thread's part of `minibatch`."""

        def forward(rollout: Rollout, targets: Targets, decisions: np.ndarray) -> tuple[Any, ...]:
            keep, generator = self.settings.keep, rollout.generator
            inputs, for_loss = rollout.buffer.sample(decisions, targets, keep, generator)
            return inputs, for_loss, *self.passes.forward(inputs)

        gradient, figures = torch.zeros_like(self.policy.flat), Counter[str]()
        for first in range(0, max(map(len, minibatch)), PIECE):
            shares = zip(self.rollouts, self.targets, minibatch, strict=True)
            pieces = [(*own, it[first : first + PIECE]) for *own, it in shares if len(it) > first]
            passed = in_threads(forward, *zip(*pieces, strict=True))
            inputs, for_loss, outputs, backwards = zip(*passed, strict=True)

            # The loss is computed once for all threads, which could only take turns at it.
            by_output = list(zip(*outputs, strict=True))
            joined = Outputs(*(torch.cat(it).detach().requires_grad_() for it in by_output))
            for_loss = LossInputs(*map(np.concatenate, zip(*for_loss, strict=True)))
            decisions = Decisions(inputs, for_loss, self.actor)
            loss, found = total_loss(joined, decisions, coefficients, self._policy_loss)
            deltas = torch.autograd.grad(loss, joined, materialize_grads=True)
            figures.update({name: it.item() for name, it in found.items()})

            pairs = zip(deltas, by_output, strict=True)
            split = (it.detach().contiguous().split([*map(len, parts)]) for it, parts in pairs)
            gradient += sum(in_threads(operator.call, backwards, map(Outputs, *split)))
        return gradient, figures

    def figures(self) -> dict[str, float]:
        figures = {f"train/{name}": float(np.mean(it)) for name, it in self._figures.items()}
        self._figures.clear()
        usable, _, values, returns, _ = self.targets[0]
        if len(usable) > 1:
            figures["train/explained_variance"] = explained_variance(
                values[usable], returns[usable]
            )
        return figures | self.rollouts[0].figures()

    def state_dict(self) -> dict[str, Any]:
        is_first = self.rollouts[0].number == 0  # The other processes have the same networks.
        networks = state.of_networks(self.policy, self.pool) if is_first else {}
        return networks | state.of_games(self.rollouts)

    def load_state_dict(self, stored: Mapping[str, Any]) -> None:
        self.pool = state.restore_networks(self.policy, stored)
        state.restore_games(self.rollouts, stored)

    def _count(self, number: int) -> int:
        """`number`, summed over all processes."""
        return int(summed(torch.tensor(number), self.config))

    def _in_play(self, progress: Progress) -> float:
        """The share of the games that is in play. A new network gains most from quick updates."""
        config, warm_up = self.config, self.settings.warm_up
        if not warm_up or config.start_from:
            return 1
        fewest = FIRST_GAMES * config.workers / config.ppo.games
        return min(max(progress.iteration / warm_up, fewest), 1)

    def _average(self, iteration: int) -> None:
        """Move the saved agent's weights towards the policy's; early on, most of the way."""
        share = max(1 - self.settings.averaging, 10 / (9 + iteration))
        latest = self.policy.actor.state_dict()
        averaged = {  # All before any is written, because weights may be tied.
            name: it.lerp(latest[name].cpu(), share) if it.is_floating_point() else latest[name]
            for name, it in self.actor.state_dict().items()
        }
        self.actor.load_state_dict(averaged)

    def _note(self, totals: Mapping[str, float], decisions: int = 1) -> None:
        for name in totals if decisions else ():
            self._figures[name].append(totals[name] / decisions)
