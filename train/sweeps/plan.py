"""From a config and its `[sweep]` table to the runs that are to be trained."""

import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from kaartspel.agents.factories import name_of
from kaartspel.arena import schedule
from kaartspel.common.errors import KaartspelError, validated
from kaartspel.configs.reading import check_size
from kaartspel.envs.spec import Whole
from kaartspel.train.config import DEFAULT_MINUTES, Config
from kaartspel.train.config_files import BUDGETS, load_config

MAX_RUNS = 1024
STEPS_A_MINUTE = 2_000_000  # Roughly what one core trains, to turn a default budget into steps.


class Plan(BaseModel):
    """The `[sweep]` table of a config."""

    model_config = ConfigDict(extra="forbid")

    seeds: Whole = Field(3, ge=1, le=schedule.MAX_AGENTS)
    matches: Whole = Field(1000, ge=1, le=10_000)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field({}, max_length=100)


class Trial(NamedTuple):
    """One run of a sweep: a setting with one seed."""

    setting: str
    config: Config
    folder: Path


def plan_of(table: Any, grid: Mapping[str, list[Any]], options: dict[str, int | None]) -> Plan:
    """The `[sweep]` table, with the caller's `grid` and `options` on top, if it can be run."""
    if not isinstance(table, dict):
        raise KaartspelError("sweep is a table, with seeds, matches and grid")
    check_size([table, dict(grid), options])
    given = {key: value for key, value in options.items() if value is not None}
    full_grid = dict(_dotted(table.get("grid", {}))) | dict(grid)
    plan = validated(Plan, table | given | {"grid": full_grid}, "sweep key")
    runs = plan.seeds * math.prod(map(len, plan.grid.values()))
    if not 2 <= runs <= MAX_RUNS:
        raise KaartspelError(f"a sweep has 2 to {MAX_RUNS:,} runs, not {runs:,}")
    if {"game", "seed"} & set(plan.grid):
        raise KaartspelError("a sweep's grid cannot vary game or seed; use seeds for the latter")
    for key, values in plan.grid.items():
        if len(set(map(_text, values))) < len(values):
            raise KaartspelError(f"the grid has a value twice for {key}")
    return plan


def in_steps(values: dict[str, Any], is_shipped: bool) -> dict[str, Any]:
    """A config's `values` with the budget in steps, unless the user chose it.

    With minutes, a setting would be ranked by how busy the machine was during its runs.
    """
    if "steps" in values or ("minutes" in values and not is_shipped):
        return values
    steps = round(STEPS_A_MINUTE * values.get("minutes", DEFAULT_MINUTES))
    return {key: it for key, it in values.items() if key not in BUDGETS} | {"steps": steps}


def fields_of(trials: list[Trial]) -> list[list[Trial]]:
    """Who meets in a tournament: all of `trials`, or if they are too many, those of each seed."""
    players, seeds = trials[0].config.first_rules()["players"], {it.config.seed for it in trials}
    fields = [trials]
    if not schedule.fits(len(trials), players):
        fields = [[it for it in trials if it.config.seed == seed] for seed in sorted(seeds)]
    if not schedule.fits(len(fields[0]), players):
        raise KaartspelError(
            f"{len(fields[0])} settings are too many for a tournament at tables of {players}"
        )
    return [field for field in fields if len(field) > 1]


def trials_of(
    values: dict[str, Any], overrides: Mapping[str, Any], plan: Plan, folder: Path
) -> Iterator[Trial]:
    """A trial for each combination in the grid and each seed, with its folder in `folder`."""
    if both := overrides.keys() & plan.grid.keys():
        raise KaartspelError(f"{min(both)} is both set and in the grid; leave one out")
    for number, choice in enumerate(itertools.product(*plan.grid.values()), 1):
        setting = dict(zip(plan.grid, choice, strict=True))
        label = ", ".join(f"{key}={_text(it)}" for key, it in setting.items()) or "as configured"
        config = load_config(values, {**overrides, **setting})
        for seed in range(config.seed, config.seed + plan.seeds):
            seeded = load_config(values, {**overrides, **setting, "seed": seed})
            yield Trial(label, seeded, folder / f"setting-{number}-seed-{seed}")


def _text(value: object) -> str:
    return str(name_of(value))


def _dotted(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of `table` by their dotted keys, which TOML has read as nested tables."""
    if not isinstance(table, dict):
        yield prefix.removesuffix(".") or "grid", table
        return
    for key, value in table.items():
        yield from _dotted(value, f"{prefix}{key}.")
