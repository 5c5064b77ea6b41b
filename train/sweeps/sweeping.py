"""Training a grid of settings over several seeds, and ranking the settings by a tournament."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kaartspel.arena import Results, schedule, tournament
from kaartspel.arena.executors import open_workers
from kaartspel.arena.reports import rules_text
from kaartspel.common.errors import KaartspelError
from kaartspel.common.files import write_atomically
from kaartspel.train.config_files import read_values
from kaartspel.train.named import run_code
from kaartspel.train.runs.folder import RunFolder, Summary, locked
from kaartspel.train.runs.training import train
from kaartspel.train.sweeps import comparison, remote
from kaartspel.train.sweeps.comparison import Curve, Ranked
from kaartspel.train.sweeps.plan import Trial, plan_of, trials_of

FORMAT = 1


@dataclass(frozen=True)
class Sweep:
    folder: Path
    ranking: list[Ranked]  # By rules, and then best first.
    curves: list[Curve]
    tournaments: list[Results]  # One for each set of rules that has two runs or more.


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
    plan = plan_of(values.pop("sweep", {}), grid or {}, {"seeds": seeds, "matches": matches})
    name = "config" if isinstance(config, Mapping) else Path(config).stem
    folder = Path(out or Path("runs", f"sweep-{name}")).expanduser()
    trials = list(trials_of(values, overrides or {}, plan, folder))
    groups = _grouped(trials, lambda trial: rules_text(trial.config.first_rules()))
    for group in groups.values():
        if len(group) > 1:  # Refuse a field too large before training it.
            schedule.groups(len(group), group[0].config.first_rules()["players"])
    for trial in trials:
        run_code(trial.config)
    with locked(folder):
        _train_all(trials, workers, cluster, on_progress or (lambda done, total: None))
        outcome = Sweep(folder, [], [], [])
        for rules, group in groups.items():
            _compare(outcome, rules, group, matches=plan.matches, workers=workers, cluster=cluster)
        _write(outcome)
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
    with open_workers(workers, cluster) as pool:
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
    first, settings, rates = trials[0].config, _grouped(trials, lambda trial: trial.setting), {}
    if len(trials) > 1:
        agents = {trial.folder.name: trial.folder for trial in trials}
        results = tournament(
            first.game, agents, rules=first.first_rules(), seed=first.seed, **options
        )
        outcome.tournaments.append(results)
        rates = {agent.name: agent.win_rate for agent in results.agents}
    runs = {setting: [it.folder.name for it in own] for setting, own in settings.items()}
    outcome.ranking.extend(comparison.ranking(rules, runs, rates))
    for setting, own in settings.items():
        outcome.curves.extend(comparison.curves(setting, rules, [_summary(it) for it in own]))


def _summary(trial: Trial) -> Summary:
    folder = RunFolder(trial.folder)
    if (summary := folder.read_summary()) is None:
        raise KaartspelError(f"{folder.summary} is damaged; run the sweep again to rewrite it")
    return summary


def _write(outcome: Sweep) -> None:
    from kaartspel.train.sweeps import reports  # matplotlib is slow to import.

    played = [results.as_dict() for results in outcome.tournaments]
    ranking = [
        asdict(row) | {"difference": row.difference and row.difference._asdict()}
        for row in outcome.ranking
    ]
    summary = {
        "ranking": ranking,
        "tournament": next(iter(played), None),
        "other_tournaments": played[1:],
    }
    write_atomically(
        outcome.folder / "sweep.json", json.dumps({"format": FORMAT, **summary}, indent=2)
    )
    reports.write(outcome.folder, outcome.ranking, outcome.curves)
