"""From a config and its `[sweep]` table to the runs that are to be trained."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from kaartspel.agents.factories import name_of
from kaartspel.arena import schedule
from kaartspel.common.errors import KaartspelError, validated
from kaartspel.configs.reading import check_size
from kaartspel.envs.spec import Whole
from kaartspel.train.config import DEFAULT_MINUTES, Config
from kaartspel.train.config_files import BUDGETS, dotted, load_config, read_values

Source = str | Path | Mapping[str, Any]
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


class Entry(NamedTuple):
    """One config of a sweep."""

    name: str
    values: dict[str, Any]
    plan: Plan


def entries_of(
    configs: Sequence[Source], grid: Mapping[str, list[Any]], options: dict[str, int | None]
) -> list[Entry]:
    """Each config has its own grid. All get the seeds and matches of the first that says."""
    read = [dict(it) if isinstance(it, Mapping) else read_values(it) for it in configs]
    tables = [values.pop("sweep", {}) for values in read]
    plans = [_plan_of(table, grid, options) for table in tables]
    shared: dict[str, int] = {}
    for plan in reversed(plans):
        shared |= plan.model_dump(exclude={"grid"}, exclude_unset=True)
    plans = [plan.model_copy(update=shared) for plan in plans]
    runs = sum(it.seeds * math.prod(map(len, it.grid.values())) for it in plans)
    if not 2 <= runs <= MAX_RUNS:
        raise KaartspelError(f"a sweep has 2 to {MAX_RUNS:,} runs, not {runs:,}")
    names = ["config" if isinstance(it, Mapping) else Path(it).stem for it in configs]
    names = [f"{it} {i}" if names.count(it) > 1 else it for i, it in enumerate(names, 1)]
    return [*map(Entry, names, map(_in_steps, read, configs), plans)]


def _plan_of(table: Any, grid: Mapping[str, list[Any]], options: dict[str, int | None]) -> Plan:
    """The `[sweep]` table, with the caller's `grid` and `options` on top, if it can be run."""
    if not isinstance(table, dict):
        raise KaartspelError("sweep is a table, with seeds, matches and grid")
    check_size([table, dict(grid), options])
    given = {key: value for key, value in options.items() if value is not None}
    full_grid = {key or "grid": it for key, it in dotted(table.get("grid", {}))} | dict(grid)
    plan = validated(Plan, table | given | {"grid": full_grid}, "sweep key")
    if {"game", "seed"} & set(plan.grid):
        raise KaartspelError("a sweep's grid cannot vary game or seed; use seeds for the latter")
    for key, values in plan.grid.items():
        if len(set(map(_text, values))) < len(values):
            raise KaartspelError(f"the grid has a value twice for {key}")
    return plan


def _in_steps(values: dict[str, Any], source: Source) -> dict[str, Any]:
    """A config's `values` with the budget in steps, unless the user chose it.

    With minutes, a setting would be ranked by how busy the machine was during its runs.
    """
    is_shipped = not isinstance(source, Mapping) and not Path(source).expanduser().is_file()
    if "steps" in values or ("minutes" in values and not is_shipped):
        return values
    steps = round(STEPS_A_MINUTE * values.get("minutes", DEFAULT_MINUTES))
    return {key: it for key, it in values.items() if key not in BUDGETS} | {"steps": steps}


def fields_of(trials: list[Trial]) -> list[list[Trial]]:
    """Who meets in a tournament: all of `trials`, or if they are too many, those of each seed."""
    players = trials[0].config.first_rules()["players"]
    fields = [trials]
    if not schedule.fits(len(trials), players):
        seeds = len(trials) // len({it.setting for it in trials})
        fields = [trials[first::seeds] for first in range(seeds)]
    if not schedule.fits(len(fields[0]), players):
        raise KaartspelError(
            f"{len(fields[0])} settings are too many for a tournament at tables of {players}"
        )
    return [field for field in fields if len(field) > 1]


def trials_of(entries: list[Entry], overrides: Mapping[str, Any], folder: Path) -> list[Trial]:
    """A trial for each config, combination in its grid and seed, with its folder in `folder`."""
    trials = []
    for number, (label, values, changes) in enumerate(_settings(entries, overrides), 1):
        first = load_config(values, changes).seed
        for seed in range(first, first + entries[0].plan.seeds):
            seeded = load_config(values, {**changes, "seed": seed})
            trials.append(Trial(label, seeded, folder / f"setting-{number}-seed-{seed}"))
    if len(games := sorted({it.config.game for it in trials})) > 1:
        raise KaartspelError(f"a sweep's configs must be of one game, not of {' and '.join(games)}")
    return trials


def _settings(
    entries: list[Entry], overrides: Mapping[str, Any]
) -> Iterator[tuple[str, dict[str, Any], dict[str, Any]]]:
    """Each setting's label, its config's values, and the changes to those."""
    for name, values, plan in entries:
        if both := overrides.keys() & plan.grid.keys():
            raise KaartspelError(f"{min(both)} is both set and in the grid; leave one out")
        for choice in itertools.product(*plan.grid.values()):
            setting = dict(zip(plan.grid, choice, strict=True))
            words = [name] * (len(entries) > 1) + [f"{k}={_text(it)}" for k, it in setting.items()]
            yield ", ".join(words) or "as configured", values, {**overrides, **setting}


def _text(value: object) -> str:
    return str(name_of(value))
