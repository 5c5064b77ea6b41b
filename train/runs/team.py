"""A learner in each process of a run, which the leading process uses as if they were one."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import cloudpickle

from kaartspel.agents.factories import adopt
from kaartspel.agents.networks.actor import Actor, checkpoint_of, stored_actor
from kaartspel.arena.blocks import Block, Played, play_block
from kaartspel.common.errors import KaartspelError, described
from kaartspel.common.signals import Interrupts
from kaartspel.train import machine, named, processes
from kaartspel.train.config import OUR_PPO, Config
from kaartspel.train.learners import Learner, OwnLearner, Progress
from kaartspel.train.named import Given, local_code, run_code
from kaartspel.train.ppo.learner import PPO


def learner_for(actor: Actor, config: Config, agents: Given | None) -> Learner:
    with machine.explaining_memory():
        is_ours = config.algorithm == OUR_PPO
        return PPO(actor, config, agents) if is_ours else OwnLearner(actor, config)


class Member:
    """One process's part of the run. The leader calls its methods in every process at once."""

    def __init__(self, learner: Learner, actor: Actor, config: Config) -> None:
        self.learner, self.actor, self.config = learner, actor, config

    def iterate(self, progress: Progress) -> int:
        with machine.explaining_memory():
            return self.learner.iterate(progress)

    def state_dict(self) -> Mapping[str, Any]:
        return self.learner.state_dict()

    def load_state_dict(self, stored: Mapping[str, Any], weights: Mapping[str, Any]) -> None:
        self.actor.load_state_dict(weights)
        self.learner.load_state_dict(stored)

    def play(self, blocks: Sequence[Block]) -> list[Played]:
        """Each thread plays a stretch of `blocks`."""
        size, workers = len(blocks), self.config.workers
        shares = [
            blocks[size * it // workers : size * (it + 1) // workers]
            for it in processes.own_workers(self.config)
        ]
        return [*itertools.chain(*machine.in_threads(lambda it: [*map(play_block, it)], shares))]


class Team:
    """The `Learner` that a run sees. With one process it only passes each call on to `learner`."""

    def __init__(
        self, learner: Learner, actor: Actor, config: Config, agents: Given | None
    ) -> None:
        self.member, self._size = Member(learner, actor, config), config.processes
        self._briefing = _briefing(actor, config, agents) if self._size > 1 else None
        self.has_signal = False  # Whether a signal has reached one of the other processes.

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        with processes.leading(self.member.config, follow):
            if self._size > 1:
                processes.broadcast(self._briefing)
            yield

    def iterate(self, progress: Progress) -> int:
        return self._everywhere(Member.iterate, progress)[0]

    def figures(self) -> Mapping[str, float]:
        return self.member.learner.figures()

    def state_dict(self) -> Mapping[str, Any]:
        return {k: it for own in self._everywhere(Member.state_dict) for k, it in own.items()}

    def load_state_dict(self, stored: Mapping[str, Any]) -> None:
        self._everywhere(Member.load_state_dict, stored, self.member.actor.state_dict())

    def play(self, blocks: Sequence[Block]) -> list[Played]:
        """The matches of an evaluation, shared out over all threads of all processes."""
        return [*itertools.chain(*self._everywhere(Member.play, blocks))]

    def dismiss(self, outcome: object) -> None:
        """Let the other processes end, with the run's `outcome`."""
        if self._size > 1:
            processes.broadcast((None, outcome))

    def _everywhere(self, method: Callable[..., Any], *arguments: Any) -> list[Any]:
        if self._size == 1:
            return [method(self.member, *arguments)]
        processes.broadcast((method, arguments))
        answers = processes.gathered((method(self.member, *arguments), False))
        self.has_signal |= any(has_signal for _, has_signal in answers)
        return [answer for answer, _ in answers]


class Patient(Interrupts):
    """A second signal does not hurry it, since a launcher passes on those that all have had."""

    def __call__(self, *signal_and_frame: object) -> None:
        self.is_pending = True


def follow() -> Any:
    """Do as the leading process says, until it dismisses this one with the run's outcome."""
    with Patient() as interrupts:
        start, config, agents, code = processes.broadcast()
        adopt(code)
        run_code(config)
        with machine.torch_settings(config):
            actor = stored_actor(start)
            member = Member(learner_for(actor, config, agents), actor, config)
            while (order := processes.broadcast())[0]:
                method, arguments = order
                processes.gathered((method(member, *arguments), interrupts.is_pending))
    return order[1]


def _briefing(actor: Actor, config: Config, given: Given | None) -> Any:
    """What a follower starts from. Whatever cannot be sent to it is refused by its name."""
    agents = named.packed(
        [*config.opponents.agents, *config.evaluation.against], config.game, given
    )
    code = local_code(config)
    for name, it in {**agents, **code}.items():
        try:
            cloudpickle.dumps(it)
        except Exception as error:
            raise KaartspelError(
                f"{name} does not work with several processes: {described(error)}"
            ) from None
    return checkpoint_of(actor), config, agents, code
