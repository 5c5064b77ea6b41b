"""The schema of a training config. Every field's description ends up in the template."""

import math
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from kaartspel.agents.blueprint import Blueprint, Layers
from kaartspel.agents.factories import Code
from kaartspel.agents.game_knowledge import Knowledge
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import as_name
from kaartspel.common.errors import KaartspelError, unknown
from kaartspel.envs.engine.registry import GAMES, game_spec
from kaartspel.envs.spec import AnyCase, Whole
from kaartspel.train.mixing import RuleMix

FORMAT = 1
MAX_GAMES, MAX_ROLLOUT = 65_536, 1_048_576
MOVES_A_DECISION = 16  # A rollout has room for this many at first, and grows if it must.
DEFAULT_MINUTES = 2.0
WASTEFUL = "wasteful"  # A move feature that is charged for, from 0 to 1, if it is computed.
# For a game that we know nothing of. Where good play is a mix, as in poker, self-play runs in
# circles unless its steps are small, have no momentum, and keep some entropy.
STEADY = {
    "sizes": [128, 2048],
    "learning_rate": [1e-3, 2e-5],
    "momentum": 0.0,
    "ent_coef": [0.2, 0.06],
    "gae_lambda": 0.9,
    "averaging": 0.98,
}
OUR_PPO, PPO_LOSS = "kaartspel.train:PPO", "kaartspel.train:ppo_loss"
# Unless they are given, these settings of PPO follow from the numbers of threads and processes.
SCALED = ("games", "batch_size", "rate_scale")


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


def _not_thousands(value: object) -> object:
    if isinstance(value, str) and re.fullmatch(r"[1-9]\d*\.\d\d0", value):
        raise ValueError(f"write {value.replace('.', '')} or {float(value):g}, whichever is meant")
    return value


AgentName = Annotated[str, BeforeValidator(lambda it: as_name(it) if isinstance(it, Path) else it)]
Schedule = Annotated[
    list[Annotated[float, Field(ge=0, le=10)]],
    BeforeValidator(_as_list),
    Field(min_length=1, max_length=100),
]
Weight = Annotated[float, Field(ge=0, le=1000)]


def scheduled(values: list[float], done: float) -> float:
    """The value of a schedule when the share `done` of the budget is spent."""
    return float(np.interp(done, np.linspace(0, 1, len(values)), values))


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


AnySection = TypeVar("AnySection", bound=Section)


def _with_defaults(section: AnySection, **defaults: object) -> AnySection:
    """A copy of `section` with these values where none was given. They do not count as given."""
    unset = {key: it for key, it in defaults.items() if key not in section.model_fields_set}
    vars(section := section.model_copy()).update(unset)
    return section


class PPOSettings(Section):
    """A schedule is one number, or a list that is followed linearly over the budget."""

    games: Whole = Field(1024, ge=1, le=MAX_GAMES, description="Games played side by side.")
    n_steps: Whole = Field(32, ge=2, le=4096, description="Moves in each game per rollout.")
    n_epochs: Whole = Field(1, ge=1, le=100, description="Passes over each rollout.")
    batch_size: Whole = Field(2048, ge=16, le=MAX_ROLLOUT, description="Decisions a minibatch.")
    sizes: list[Annotated[Whole, Field(ge=16, le=MAX_GAMES)]] = Field(
        [1024, 2048],
        min_length=2,
        max_length=2,
        description="The defaults of games and batch_size, which grow with the cores.",
    )
    warm_up: Whole = Field(
        0,
        ge=0,
        le=1_000_000,
        description="Start with few games, and reach all after so many rollouts.",
    )
    learning_rate: Schedule = Field([4e-3, 1e-3], description="Adam's step size; a schedule.")
    rate_scale: float = Field(
        1.0, gt=0, le=100, description="Multiplies the learning rate; it grows with processes."
    )
    momentum: float = Field(0.9, ge=0, lt=1, description="Adam's beta 1; lower it if play cycles.")
    ent_coef: Schedule = Field([0.05, 0.01], description="The entropy bonus; a schedule.")
    clip_range: Schedule = Field([0.2], description="PPO's clipping; a schedule.")
    gamma: float = Field(1.0, gt=0, le=1, description="The discount for each own decision.")
    gae_lambda: float = Field(0.6, ge=0, le=1, description="GAE's trade of bias for variance.")
    policy_loss: Code = Field(
        PPO_LOSS, min_length=1, description="The policy's loss, as module:function."
    )
    vf_coef: float = Field(0.5, ge=0, le=100, description="The weight of the critic's loss.")
    max_grad_norm: float = Field(0.5, gt=0, description="Longer gradients are scaled down.")
    keep: float = Field(
        0.4,
        gt=0,
        le=1,
        description="The share of decisions the policy learns from, picked by their advantage.",
    )
    averaging: float = Field(
        0.9, ge=0, lt=1, description="The saved agent averages past weights, with this decay."
    )
    critic_layers: Layers = Field([96, 32], description="The hidden layers of the critic.")
    critic_factory: Code = Field(
        "", description="Your own critic in place of ours, as module:factory."
    )
    critic_sees_hidden: bool = Field(True, description="If false, it sees what the actor sees.")
    precision: Annotated[Literal["float32", "bfloat16"], AnyCase] = Field(
        "float32", description='"bfloat16" can pay for wide networks, on hardware that has it.'
    )

    @property
    def own_loss(self) -> str:
        return "" if self.policy_loss == PPO_LOSS else self.policy_loss


class Reward(Section):
    """The reward is the weighted sum of these."""

    chance: Weight = Field(2.0, description="A round's change in the chance of winning the match.")
    margin: Weight = Field(0.5, description="A round's points or lives, less the others' average.")
    win: Weight = Field(0.0, description="The match's payoff. If 0, each round is an episode.")
    charges: dict[str, Weight] = Field(
        {WASTEFUL: 0.2},
        description="Taken off for a move, by its features. A wasteful one misses a sure win, or "
        "swaps in circles; that charge holds until you set it.",
    )
    per_round: Code = Field("", description="Your own reward for rounds, as module:function.")
    per_move: Code = Field("", description="Your own reward for moves, as module:function.")

    @model_validator(mode="before")
    @classmethod
    def _charging_waste(cls, values: Any) -> Any:
        """Configs from before release 0.4.0 have that charge apart, as `waste`."""
        if not isinstance(values, dict) or not isinstance(values.get("charges", {}), dict):
            return values
        values, charges = dict(values), {WASTEFUL: 0.2} | values.get("charges", {})
        if isinstance(values.get("waste"), int | float):
            charges[WASTEFUL] = values.pop("waste") + values.get("charges", {}).get(WASTEFUL, 0)
        return values | {"charges": charges}

    def check_charges(self, network: Blueprint) -> None:
        """Features that the network does not read may not even be computed."""
        for name in self.charges.keys() - {WASTEFUL, *network.move_features}:
            problem = unknown(
                "move feature of this network in reward.charges", name, network.move_features
            )
            raise KaartspelError(problem)


class Opponents(Section):
    """One seat always learns. Each other seat is drawn for a match by these weights."""

    current: Weight = Field(1.0, description="The weight of the policy itself, which learns there.")
    pool: Weight = Field(0.0, description="The weight of its past selves.")
    agents: dict[AgentName, Weight] = Field(
        {}, max_length=32, description='Named agents and checkpoints: { "runs/old" = 0.5 }.'
    )
    pool_size: Whole = Field(8, ge=1, le=100, description="How many past selves are kept.")
    pool_every: Whole = Field(500_000, ge=1, description="Steps between additions to the pool.")


class Evaluation(Section):
    """Played at the first table size and rules, on deals that training never sees."""

    against: Annotated[list[AgentName], BeforeValidator(_as_list)] = Field(
        ["champion-2", "greedy"],
        min_length=1,
        max_length=16,
        description="The yardsticks. The first one decides which agent is best.",
    )
    times: Whole = Field(8, ge=1, le=1000, description="Evaluations over the budget.")
    matches: Whole = Field(
        0, ge=0, le=1_000_000, description="Matches against each yardstick. With 0, effort decides."
    )
    final_matches: Whole = Field(
        0, ge=0, le=1_000_000, description="Matches for the final figure. With 0, effort decides."
    )
    effort: float = Field(
        0.09, gt=0, le=100, description="Evaluating plays this many moves for each training step."
    )
    snapshots: Whole = Field(
        4, ge=0, le=1000, description="How many agents are kept along the way."
    )
    calibration_matches: Whole = Field(
        0, ge=0, le=100_000, description="Matches at the end that refit the estimate of winning."
    )


class Config(Section):
    # For suggestions, when a game's setting is given outside `rules`.
    other_keys: ClassVar = [
        f"rules.{key}" for it in GAMES.values() for key in it.settings.model_fields
    ]

    format: Whole = Field(FORMAT, ge=1, description="The version of this file's format.")
    game: Annotated[str, AnyCase] = Field(
        description="duizenden, eenendertigen, or a game of your own."
    )
    seed: Whole = Field(0, ge=0, lt=2**63, description="Decides the weights, deals and moves.")
    minutes: Annotated[float, BeforeValidator(_not_thousands)] | None = Field(
        None, gt=0, le=1e6, description="The budget by the clock. Give this or steps."
    )
    steps: Whole | None = Field(
        None, ge=1, le=10**15, description="The budget in decisions, which makes a run repeatable."
    )
    start_from: AgentName = Field(
        "", description="An agent whose network and weights to start from."
    )
    algorithm: Code = Field(OUR_PPO, min_length=1, description="The learner, as module:Class.")
    processes: Whole = Field(1, ge=1, le=1024, description="Processes that share the work.")
    threads: Whole = Field(
        2, ge=1, le=64, description="Threads in each process. With several processes it is 1."
    )
    device: Annotated[str, AnyCase] = Field("cpu", description='"cpu", "cuda", "mps" or "auto".')
    rules: dict[str, Any] = Field(
        {}, description="The game's settings. A list, as in players = [2, 2, 4], trains on a mix."
    )
    options: dict[str, Any] = Field({}, description="The settings of an algorithm of your own.")
    network: Blueprint = Blueprint()
    ppo: PPOSettings = PPOSettings()
    reward: Reward = Reward()
    opponents: Opponents = Opponents()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give the budget as minutes or as steps, not both")
        if self.minutes is None and self.steps is None:
            self.minutes = DEFAULT_MINUTES
        self._fit_defaults(knowledge_of(game_spec(self.game).name))
        self._scale()
        if not self.workers <= self.ppo.games <= MAX_ROLLOUT // self.ppo.n_steps:
            most = f"{MAX_ROLLOUT:,} / ppo.n_steps"
            raise ValueError(f"ppo.games must be from threads times processes to {most}")
        if self.algorithm == OUR_PPO and self.options:
            raise ValueError("options are for an algorithm of your own; ours has the section ppo")
        if self.algorithm != OUR_PPO and self.processes > 1:
            raise ValueError(f"{self.algorithm} runs in one process; only our PPO shares its work")
        if not any(self.reward.model_dump(exclude={"charges"}).values()):
            raise ValueError("reward: chance, margin and win are all 0, and none is your own")
        if not self.opponents.current + self.opponents.pool + sum(self.opponents.agents.values()):
            raise ValueError("opponents: all weights are 0")
        network = self.network.spelled_out(game_spec(self.game).name)
        if not self.start_from:  # That brings its own network.
            self.reward.check_charges(network)
        self.mix()
        return self

    def _fit_defaults(self, known: Knowledge) -> None:
        """Replace the defaults that depend on what this game has brought."""
        has = {"champion-2": known.champion, "greedy": "greedy" in known.heuristics}
        shipped = [name for name in has if has[name]]
        if len(shipped) < 2:
            self.evaluation = _with_defaults(self.evaluation, against=shipped or ["random"])
        if known.oracle.win_chances is None:
            self.reward = _with_defaults(self.reward, chance=0.0, margin=1.0)
        if known.features is None:
            self.ppo = _with_defaults(self.ppo, **STEADY)

    def _scale(self) -> None:
        """Give each thread the work that it has with two, or they would mostly wait.

        Processes wait longer for each other than threads, so two already get twice the work.
        """
        if self.processes > 1 and "threads" not in self.model_fields_set:
            vars(self)["threads"] = 1
        ppo, most = self.ppo, min(MAX_ROLLOUT // self.ppo.n_steps, MAX_GAMES)
        wanted = max(self.workers / 2, min(self.processes, 2))
        games, batch_size = ppo.sizes
        growth = max(min(wanted, most / games), 1)
        scaled: dict[str, float] = {
            "games": int(games * growth),
            "batch_size": int(batch_size * growth),
        }
        if self.processes > 1 and "batch_size" not in ppo.model_fields_set:
            scaled["rate_scale"] = math.sqrt(growth)
        self.ppo = _with_defaults(ppo, **scaled)

    @property
    def workers(self) -> int:
        """The threads of all processes together."""
        return self.threads * self.processes

    @property
    def budget(self) -> float:
        """In steps or in seconds."""
        return self.steps or 60 * (self.minutes or 0)

    def mix(self) -> RuleMix:
        return RuleMix(self.game, self.rules)

    def first_rules(self) -> dict[str, Any]:
        """The first playable combination of the listed rules, which evaluations use."""
        return self.mix().first.model_dump()
