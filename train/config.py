"""The schema of a training config. Every field's description ends up in the template."""

import itertools
import math
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from kaartspel.agents.blueprint import Blueprint, Layers
from kaartspel.envs.errors import KaartspelError, validated
from kaartspel.envs.registry import GAMES, game_spec
from kaartspel.envs.spec import AnyCase, Settings, Whole

FORMAT = 1
MAX_VARIANTS = 1024
MAX_ROLLOUT = 1_048_576
DEFAULT_MINUTES = 2.0


def _as_list(value: object) -> object:
    return value if isinstance(value, list | tuple) else [value]


Schedule = Annotated[
    list[Annotated[float, Field(ge=0, le=10)]],
    BeforeValidator(_as_list),
    Field(min_length=1, max_length=100),
]
Weight = Annotated[float, Field(ge=0, le=1000)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class PPO(Section):
    """A schedule is one number, or a list that is followed linearly over the budget."""

    games: Whole = Field(1024, ge=1, le=65_536, description="Games played side by side.")
    n_steps: Whole = Field(32, ge=2, le=4096, description="Decisions a game between updates.")
    n_epochs: Whole = Field(1, ge=1, le=100, description="Passes over each rollout.")
    batch_size: Whole = Field(2048, ge=16, le=MAX_ROLLOUT, description="Decisions a minibatch.")
    learning_rate: Schedule = Field([4e-3, 1e-3], description="Adam's step size; a schedule.")
    ent_coef: Schedule = Field([0.05, 0.01], description="The entropy bonus; a schedule.")
    clip_range: Schedule = Field([0.2], description="PPO's clipping; a schedule.")
    gamma: float = Field(1.0, gt=0, le=1, description="The discount for each own decision.")
    gae_lambda: float = Field(0.6, ge=0, le=1, description="GAE's trade of bias for variance.")
    vf_coef: float = Field(0.5, ge=0, le=100, description="The weight of the critic's loss.")
    max_grad_norm: float = Field(0.5, gt=0, description="Longer gradients are scaled down.")
    keep: float = Field(
        0.4,
        gt=0,
        le=1,
        description="The share of decisions the policy learns from, picked by their advantage.",
    )
    averaging: float = Field(
        0.9, ge=0, lt=1, description="How much of the saved agent's weights each update leaves."
    )
    critic_layers: Layers = Field([96, 32], description="The critic, which sees the hidden cards.")
    precision: Annotated[Literal["float32", "bfloat16"], AnyCase] = Field(
        "float32", description='"bfloat16" can pay for wide networks, on hardware that has it.'
    )


class Reward(Section):
    """The reward is the weighted sum of these."""

    chance: Weight = Field(2.0, description="A round's change in the chance of winning the match.")
    margin: Weight = Field(0.5, description="A round's points or lives, less the others' average.")
    win: Weight = Field(0.0, description="The match's payoff. If 0, each round is an episode.")
    waste: Weight = Field(0.2, description="Taken off for a missed win, or swapping in circles.")


class Opponents(Section):
    """One seat always learns. Each other seat is drawn for a match by these weights."""

    current: Weight = Field(1.0, description="The policy itself; these seats learn too.")
    pool: Weight = Field(0.0, description="A past self.")
    agents: dict[str, Weight] = Field(
        {}, max_length=32, description='Named agents and checkpoints: { "runs/old" = 0.5 }.'
    )
    pool_size: Whole = Field(8, ge=1, le=100, description="How many past selves are kept.")
    pool_every: Whole = Field(500_000, ge=1, description="Steps between additions to the pool.")


class Evaluation(Section):
    """Played at the first table size and rules, on deals that training never sees."""

    against: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        ["greedy"], min_length=1, max_length=16, description="Yardsticks; the first picks `best`."
    )
    times: Whole = Field(8, ge=1, le=1000, description="Evaluations over the budget.")
    matches: Whole = Field(200, ge=2, le=1_000_000, description="Matches a yardstick each time.")
    final_matches: Whole = Field(
        2000, ge=2, le=1_000_000, description="Matches a yardstick for the final figure."
    )
    snapshots: Whole = Field(4, ge=0, le=1000, description="Evaluated agents that are kept.")
    calibration_matches: Whole = Field(
        0, ge=0, le=100_000, description="Self-play at the end, to refit `best`'s winning chance."
    )


class Config(Section):
    # For suggestions, when a game's setting is given outside `rules`.
    other_keys: ClassVar = [
        f"rules.{key}" for it in GAMES.values() for key in it.settings.model_fields
    ]

    format: Whole = Field(FORMAT, ge=1, description="The version of this file's format.")
    game: Annotated[str, AnyCase] = Field(description="duizenden or eenendertigen.")
    seed: Whole = Field(0, ge=0, lt=2**63, description="Decides the weights, deals and moves.")
    minutes: float | None = Field(
        None, gt=0, le=1e6, description="The budget by the clock. Give this or steps."
    )
    steps: Whole | None = Field(
        None, ge=1, le=10**15, description="The budget in decisions, which makes a run repeatable."
    )
    start_from: str = Field("", description="An agent whose network and weights to start from.")
    threads: Whole = Field(2, ge=1, le=64, description="Each plays and learns its share of games.")
    device: str = Field("cpu", description='As in Stable-Baselines3: "cpu", "cuda" or "auto".')
    rules: dict[str, Any] = Field(
        {}, description="The game's settings. A list, as in players = [2, 2, 4], trains on a mix."
    )
    network: Blueprint = Blueprint()
    ppo: PPO = PPO()
    reward: Reward = Reward()
    opponents: Opponents = Opponents()
    evaluation: Evaluation = Evaluation()

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.format > FORMAT:
            raise ValueError(f"format {self.format} is from a newer kaartspel; please upgrade")
        if self.minutes is not None and self.steps is not None:
            raise ValueError("give the budget as minutes or as steps, not both")
        if self.minutes is None and self.steps is None:
            self.minutes = DEFAULT_MINUTES
        if not self.threads <= self.ppo.games <= MAX_ROLLOUT // self.ppo.n_steps:
            raise ValueError(f"ppo.games must be from threads to {MAX_ROLLOUT:,} / ppo.n_steps")
        if not self.reward.chance + self.reward.margin + self.reward.win:
            raise ValueError("reward: chance, margin and win are all 0")
        if not self.opponents.current + self.opponents.pool + sum(self.opponents.agents.values()):
            raise ValueError("opponents: all weights are 0")
        self.network.spelled_out(game_spec(self.game).name)
        self.variants()
        return self

    @property
    def budget(self) -> float:
        """In steps or in seconds."""
        return self.steps or 60 * (self.minutes or 0)

    def variants(self) -> list[dict[str, Any]]:
        """Every playable combination of the listed rules; the first is used for evaluation."""
        lists: list[Any] = [_as_list(values) for values in self.rules.values()]
        if not 1 <= math.prod(map(len, lists)) <= min(MAX_VARIANTS, self.ppo.games // self.threads):
            raise ValueError(
                f"rules: the lists must give 1 to {MAX_VARIANTS} combinations, "
                "and no more than each thread has games"
            )
        return _playable(game_spec(self.game).settings, dict(zip(self.rules, lists, strict=True)))


def _playable(settings: type[Settings], lists: dict[str, list[Any]]) -> list[dict[str, Any]]:
    """Leave out combinations that cannot be played, unless a listed value then goes unused."""
    variants, used = [], set()
    errors: dict[tuple[str, int], KaartspelError] = {}
    for picks in itertools.product(*(range(len(values)) for values in lists.values())):
        choice = list(zip(lists, picks, strict=True))
        try:
            rules = validated(settings, {key: lists[key][i] for key, i in choice}, "rule")
        except KaartspelError as error:
            errors |= dict.fromkeys(choice, error)
        else:
            variants.append(rules.model_dump())
            used.update(choice)
    if unused := errors.keys() - used:
        raise errors[min(unused)]
    return variants
