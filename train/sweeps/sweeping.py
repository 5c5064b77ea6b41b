"""Training a grid of settings over several seeds, and ranking the settings by a tournament."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kaartspel.arena import Results, tournament
from kaartspel.arena.executors import open_workers
from kaartspel.arena.reports import rules_text
from kaartspel.arena.results import Standing
from kaartspel.common.errors import KaartspelError
from kaartspel.common.signals import Interrupts
from kaartspel.envs.engine.registry import game_spec
from kaartspel.train.named import run_code
from kaartspel.train.runs.folder import RunFolder, Summary, locked
from kaartspel.train.runs.training import train
from kaartspel.train.sweeps import comparison, remote
from kaartspel.train.sweeps.comparison import Curve, Ranked
from kaartspel.train.sweeps.plan import Source, Trial, entries_of, fields_of, trials_of


@dataclass(frozen=True)
class Sweep:
    """What `sweep` gives."""

    folder: Path
    ranking: list[Ranked]  #: By rules, and then best first.
    curves: list[Curve]
    tournaments: list[Results]  #: One for each set of rules, or with very many runs for each seed.


def sweep(
    config: Source | Sequence[Source],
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
    """Train a config with each of many settings and seeds, and rank the settings.

    Calling it again goes on where it stopped.

    Args:
        config: A shipped config's name, a TOML file or a dict, or a list of those to compare. Each
            may have a `[sweep]` table.
        out: The folder for the runs and the reports.
        grid: The values to try, by their dotted keys.
        seeds: How many runs each setting gets.
        matches: How many each group of runs plays in the tournament that ranks them.
        overrides: Values that hold for all runs.
        workers: How many local processes train.
        cluster: The address of a Dask scheduler to train on.
        on_progress: Is called with the runs that are done, and those planned.

    Raises:
        KaartspelError: Before any training, for a bad config or if `out` holds other work.
    """
    from kaartspel.train.sweeps import reports  # matplotlib is slow to import.

    configs: Any = config if isinstance(config, list | tuple) else [config]
    entries = entries_of(configs, grid or {}, {"seeds": seeds, "matches": matches})
    name, matches = "-".join(it.name.replace(" ", "") for it in entries), entries[0].plan.matches
    folder = Path(out or Path("runs", f"sweep-{name}"[:100])).expanduser()
    trials = trials_of(entries, overrides or {}, folder)
    groups = _grouped(trials, lambda trial: rules_text(trial.config.first_rules()))
    for group in groups.values():
        fields_of(group)  # Refuses too many settings before they are trained.
    for trial in trials:
        run_code(trial.config)
    reports.check(folder)
    with locked(folder), Interrupts():
        _train_all(trials, workers, cluster, on_progress or (lambda done, total: None))
        outcome = Sweep(folder, [], [], [])
        for rules, group in groups.items():
            _compare(outcome, rules, group, matches=matches, workers=workers, cluster=cluster)
        reports.write(folder, outcome.ranking, outcome.curves, outcome.tournaments)
    return outcome


def _grouped(trials: Iterable[Trial], key: Callable[[Trial], str]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(key(trial), []).append(trial)
    return groups


def _is_finished(trial: Trial) -> bool:
    folder = RunFolder(trial.folder)
    if folder.holds_run:
        folder.continued(trial.config)
        if (summary := folder.read_summary()) and summary.finished:
            spent = summary.steps if trial.config.steps else summary.seconds
            if spent >= trial.config.budget:
                return True
    folder.check(resume=True)
    return False


def _train_all(
    trials: list[Trial], workers: int, cluster: str | None, on_progress: Callable[[int, int], None]
) -> None:
    waiting = [trial for trial in trials if not _is_finished(trial)]
    on_progress(len(trials) - len(waiting), len(trials))
    with open_workers(workers, cluster, [trials[0].config.game]) as pool:
        if cluster is None:
            outcomes = pool.map(_train_in_place, waiting)
        else:
            jobs = (remote.pack(trial.config, trial.folder) for trial in waiting)
            outcomes = pool.map(remote.train_job, jobs)
        for done, (trial, files) in enumerate(zip(waiting, outcomes, strict=True), 1):
            remote.unpack(files, trial.folder)
            on_progress(len(trials) - len(waiting) + done, len(trials))


def _train_in_place(trial: Trial) -> remote.Files:
    train(trial.config, trial.folder, resume=True)
    return {}


def _compare(outcome: Sweep, rules: str, trials: list[Trial], **options: Any) -> None:
    """Add the comparison of `trials`, which have the same rules, to `outcome`."""
    settings = _grouped(trials, lambda trial: trial.setting)
    standings: dict[str, Standing] = {}
    for field in fields_of(trials):
        first, agents = field[0].config, {trial.folder.name: trial.folder for trial in field}
        results = tournament(
            first.game, agents, rules=first.first_rules(), seed=first.seed, **options
        )
        outcome.tournaments.append(results)
        standings |= {agent.name: agent for agent in results.agents}
    runs = {setting: [it.folder.name for it in own] for setting, own in settings.items()}
    for_points = game_spec(trials[0].config.game).played_for == "points"
    outcome.ranking.extend(comparison.ranking(rules, runs, standings, for_points))
    for setting, own in settings.items():
        outcome.curves.extend(comparison.curves(setting, rules, [_summary(it) for it in own]))


def _summary(trial: Trial) -> Summary:
    folder = RunFolder(trial.folder)
    if (summary := folder.read_summary()) is None:
        raise KaartspelError(f"{folder.summary} is damaged; run the sweep again to rewrite it")
    return summary
