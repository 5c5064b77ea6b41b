"""Training a grid of settings over several seeds, and ranking the settings by a tournament."""

import itertools
import json
import math
import statistics
from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, ConfigDict, Field

from kaartspel.arena import Results, schedule, tournament
from kaartspel.arena.executors import open_workers
from kaartspel.envs.errors import KaartspelError, validated
from kaartspel.envs.files import write_atomically
from kaartspel.train import remote
from kaartspel.train.config import Config
from kaartspel.train.config_files import load_config, read_values, resolved
from kaartspel.train.folder import RunFolder, locked
from kaartspel.train.runs import train

FORMAT = 1


class Plan(BaseModel):
    """The `[sweep]` table of a config."""

    model_config = ConfigDict(extra="forbid")

    seeds: int = Field(3, ge=1, le=schedule.MAX_AGENTS)
    matches: int = Field(1000, ge=1, le=10_000)
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}


class Trial(NamedTuple):
    setting: str
    config: Config
    folder: Path


@dataclass(frozen=True)
class Ranked:
    setting: str
    win_rate: float  # The mean over seeds.
    spread: float | None  # The standard deviation between seeds.
    win_rates: list[float]
    runs: list[str]


@dataclass(frozen=True)
class Sweep:
    folder: Path
    ranking: list[Ranked]
    results: Results


def sweep(
    config: str | Path | Mapping[str, Any],
    out: str | Path | None = None,
    *,
    grid: Mapping[str, list[Any]] | None = None,
    seeds: int | None = None,
    matches: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    workers: int = 1,
    cluster: str | None = None,
    on_progress: Callable[[int, int], None] | None = None,
) -> Sweep:
    """`grid`, `seeds` and `matches` add to the config's `[sweep]`. Call it again to go on."""
    values = dict(config) if isinstance(config, Mapping) else read_values(config)
    plan = _plan(values.pop("sweep", {}), grid or {}, {"seeds": seeds, "matches": matches})
    name = "config" if isinstance(config, Mapping) else Path(config).stem
    folder = Path(out or Path("runs", f"sweep-{name}")).expanduser()
    trials = list(_trials(values, overrides or {}, plan, folder))
    first = trials[0].config
    rules = first.variants()[0]
    schedule.groups(len(trials), rules["players"])  # Refuse a field too large before training it.
    with locked(folder):
        _train_all(trials, workers, cluster, on_progress or (lambda done, total: None))
        agents = {trial.folder.name: trial.folder for trial in trials}
        options = {
            "matches": plan.matches,
            "seed": first.seed,
            "workers": workers,
            "cluster": cluster,
        }
        results = tournament(first.game, agents, rules=rules, **options)  # type: ignore[arg-type]
        ranking = _ranking(trials, results)
        summary = {"ranking": [asdict(row) for row in ranking], "tournament": results.as_dict()}
        write_atomically(folder / "sweep.json", json.dumps({"format": FORMAT, **summary}, indent=2))
    return Sweep(folder, ranking, results)


def _plan(table: Any, grid: Mapping[str, list[Any]], options: dict[str, int | None]) -> Plan:
    if not isinstance(table, dict):
        raise KaartspelError("sweep is a table, with seeds, matches and grid")
    given = {key: value for key, value in options.items() if value is not None}
    full_grid = dict(_dotted(table.get("grid", {}))) | dict(grid)
    plan = validated(Plan, table | given | {"grid": full_grid}, "sweep key")
    runs = plan.seeds * math.prod(map(len, plan.grid.values()))
    if not 2 <= runs <= schedule.MAX_AGENTS:
        raise KaartspelError(f"a sweep has 2 to {schedule.MAX_AGENTS} runs, not {runs:,}")
    if {"game", "seed"} & set(plan.grid):
        raise KaartspelError("a sweep's grid cannot vary game or seed; use seeds for the latter")
    return plan


def _dotted(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """TOML reads `ppo.keep = [...]` as nested tables."""
    if not isinstance(table, dict):
        yield prefix.removesuffix(".") or "grid", table
        return
    for key, value in table.items():
        yield from _dotted(value, f"{prefix}{key}.")


def _trials(
    values: dict[str, Any], overrides: Mapping[str, Any], plan: Plan, folder: Path
) -> Iterator[Trial]:
    for number, choice in enumerate(itertools.product(*plan.grid.values()), 1):
        setting = dict(zip(plan.grid, choice, strict=True))
        label = ", ".join(f"{key}={value}" for key, value in setting.items()) or "as configured"
        config = load_config(values, {**overrides, **setting})
        for seed in range(config.seed, config.seed + plan.seeds):
            seeded = load_config(values, {**overrides, **setting, "seed": seed})
            yield Trial(label, seeded, folder / f"setting-{number}-seed-{seed}")


def _is_finished(trial: Trial) -> bool:
    folder = RunFolder(trial.folder)
    folder.check(resolved(trial.config), resume=True)
    if not folder.summary.exists():
        return False
    summary = json.loads(folder.summary.read_text(encoding="utf-8"))
    spent = summary["steps" if trial.config.steps else "seconds"]
    return summary["finished"] and spent >= trial.config.budget


def _train_all(
    trials: list[Trial], workers: int, cluster: str | None, on_progress: Callable[[int, int], None]
) -> None:
    waiting = [trial for trial in trials if not _is_finished(trial)]
    on_progress(len(trials) - len(waiting), len(trials))
    with open_workers(workers, cluster) as pool:
        if cluster is None:
            outcomes = pool.map(_train_in_place, waiting)
        else:
            parcels = (remote.pack(trial.config, trial.folder) for trial in waiting)
            outcomes = pool.map(remote.train_parcel, parcels)
        for done, (trial, files) in enumerate(zip(waiting, outcomes, strict=True), 1):
            remote.unpack(files, trial.folder)
            on_progress(len(trials) - len(waiting) + done, len(trials))


def _train_in_place(trial: Trial) -> remote.Files:
    train(trial.config, trial.folder, resume=True)
    return {}


def _ranking(trials: list[Trial], results: Results) -> list[Ranked]:
    ranking = []
    pairs = zip(trials, results.agents, strict=True)
    for setting, group in itertools.groupby(pairs, key=lambda pair: pair[0].setting):
        agents = [agent for _, agent in group]
        rates, runs = [agent.win_rate for agent in agents], [agent.name for agent in agents]
        spread = statistics.stdev(rates) if len(rates) > 1 else None
        ranking.append(Ranked(setting, statistics.fmean(rates), spread, rates, runs))
    return sorted(ranking, key=lambda row: -row.win_rate)
