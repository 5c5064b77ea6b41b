import csv
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import COMMAND, TINY, as_arguments
from scipy import stats

from kaartspel.arena import schedule
from kaartspel.arena.intervals import Estimate
from kaartspel.arena.results import Standing
from kaartspel.envs import KaartspelError
from kaartspel.train import sweep
from kaartspel.train.runs.folder import Summary, locked
from kaartspel.train.sweeps import comparison, plan, reports, sweeping

GAME = "eenendertigen"


def table(path):
    return list(csv.DictReader(Path(path).read_text(encoding="utf-8-sig").splitlines()))


@pytest.mark.slow
def test_a_sweep_ranks_settings_and_picks_up_where_it_stopped(tmp_path):
    (tmp_path / "grid.toml").write_text(
        f'game = "{GAME}"\n[sweep]\nseeds = 2\nmatches = 200\ngrid.ppo.learning_rate = [0, 0.01]\n'
    )

    def interrupt(done, total):
        if done == 3:
            raise KeyboardInterrupt

    options = {"overrides": TINY | {"steps": 25_000}}
    with pytest.raises(KeyboardInterrupt):
        sweep("grid.toml", "out", on_progress=interrupt, **options)
    cut, *others = sorted(Path("out").glob("*/run.json"))
    finished, whole = {file: file.stat().st_mtime_ns for file in others}, cut.read_text()
    cut.write_text(whole[:100])
    outcome = sweep("grid.toml", "out", **options)
    best, worst = outcome.ranking
    assert len(finished) == 2 and cut.read_text() == whole
    assert finished == {file: file.stat().st_mtime_ns for file in finished}
    assert (best.setting, worst.setting) == ("ppo.learning_rate=0.01", "ppo.learning_rate=0")
    assert best.spread == pytest.approx(abs(best.win_rates[0] - best.win_rates[1]) / 2**0.5)

    first, second = table("out/sweep.csv")
    assert (first["setting"], first["difference"], first["against"]) == (best.setting, "", "greedy")
    assert float(second["difference"]) == pytest.approx(worst.win_rate - best.win_rate, abs=1e-6)
    assert {it["setting"] for it in table("out/curves.csv")} == {best.setting, worst.setting}
    assert Path("out/sweep.png").read_bytes().startswith(b"\x89PNG")
    assert Path("out/sweep.pdf").read_bytes().startswith(b"%PDF")
    curves = reports.figure(outcome.ranking, outcome.curves).axes[0]
    assert len(curves.lines) == len(curves.collections) == 2  # Each has its band.

    reports.check(Path("out"))  # Its own files may be replaced.
    Path("out/sweep.pdf").write_bytes(b"%PDF-1.7 as edited for the paper")
    with pytest.raises(KaartspelError, match=r"sweep\.pdf holds something other"):
        sweep("grid.toml", "out", **options)
    Path("out/sweep.pdf").unlink()
    with pytest.raises(KaartspelError, match="other settings"):
        sweep("grid.toml", "out", grid={"ppo.learning_rate": [0.5]}, **options)
    cut.write_text(json.dumps({"format": 2}))
    with pytest.raises(KaartspelError, match=r"run\.json: format 2 is from a newer"):
        sweep("grid.toml", "out", **options)


@pytest.mark.slow
def test_settings_that_meet_by_seed_are_ranked_by_all_their_seeds(monkeypatch):
    monkeypatch.setattr(schedule, "MAX_AGENTS", 3)
    options = {"seeds": 2, "matches": 8, "overrides": TINY | {"steps": 1}}
    outcome = sweep(GAME, grid={"ppo.keep": [0.5, 1]}, **options)
    assert [len(it.agents) for it in outcome.tournaments] == [2, 2]
    assert np.add(*(row.win_rates for row in outcome.ranking)) == pytest.approx([1, 1])


@pytest.mark.slow
def test_only_settings_with_the_same_rules_meet():
    grid = {"rules.players": [2, 4], "ppo.keep": [0.5, 1]}
    outcome = sweep(GAME, "out", grid=grid, seeds=1, matches=8, overrides=TINY | {"steps": 1})
    assert [(it.rules["players"], len(it.agents)) for it in outcome.tournaments] == [(2, 2), (4, 2)]
    assert [row.rules[:9] for row in outcome.ranking] == ["players=2"] * 2 + ["players=4"] * 2
    assert [row.difference is None for row in outcome.ranking] == [True, False] * 2
    assert all(f"rules.{row.rules[:9]}" in row.setting for row in outcome.ranking)


@pytest.mark.parametrize(
    "file", ["sweep.csv", "curves.csv", "sweep.pdf", "sweep.png", "sweep.json"]
)
def test_a_users_own_file_is_not_replaced(file, tmp_path):
    (tmp_path / file).write_text("My own, made with Matplotlib.")
    with pytest.raises(KaartspelError, match=f"{file} holds something other"):
        sweep(GAME, tmp_path, overrides=TINY)
    assert [it.read_text() for it in tmp_path.iterdir()] == ["My own, made with Matplotlib."]


@pytest.fixture
def planned(monkeypatch):
    """Gives the trials that a sweep would train."""

    def stop(trials, *_):
        raise StopIteration(trials)

    def trials(*arguments, **options):
        with pytest.raises(StopIteration) as stopped:
            sweep(*arguments, **options)
        return stopped.value.value

    monkeypatch.setattr(sweeping, "_train_all", stop)
    return trials


def test_the_budget_is_in_steps_unless_the_user_asks_for_minutes(planned):
    for config in GAME, {"game": GAME}:
        assert all(it.config.steps for it in planned(config))
    Path("own.toml").write_text(f'game = "{GAME}"\nminutes = 3')
    for trials in planned("own.toml"), planned(GAME, overrides={"minutes": 3}):
        assert {it.config.minutes for it in trials} == {3}


def test_too_many_runs_for_one_tournament_meet_by_seed(planned):
    grid = {"ppo.gae_lambda": [it / 15 for it in range(15)]}
    fields = plan.fields_of(planned(GAME, grid=grid, seeds=5))
    assert [[it.config.seed for it in field] for field in fields] == [[it] * 15 for it in range(5)]
    assert [len(field) for field in plan.fields_of(planned(GAME, grid=grid, seeds=4))] == [60]


def test_intervals_over_seeds():
    # Student's t for 2 degrees of freedom is 4.303, and the standard error is 0.02 / √3.
    assert comparison.mean([0.48, 0.5, 0.52]) == pytest.approx([0.5, 0.4503, 0.5497], abs=1e-4)
    assert comparison.mean([0.4]) == (0.4, None, None)
    rates, best = [0.41, 0.45, 0.44], [0.5, 0.58, 0.55, 0.61]
    welch = stats.ttest_ind(rates, best, equal_var=False).confidence_interval()
    assert comparison.difference(rates, best) == pytest.approx([1.3 / 3 - 0.56, *welch])


def test_in_a_game_for_points_earning_more_ranks_above_winning_more_often():
    figures = {"a1": (0.6, -3), "a2": (0.7, -1), "b1": (0.4, 1), "b2": (0.3, 3)}
    standings = {
        run: Standing(run, rate, 0, 1, 10, Estimate(margin, -9, 9), None, True)
        for run, (rate, margin) in figures.items()
    }
    runs = {"a": ["a1", "a2"], "b": ["b1", "b2"]}
    assert [it.setting for it in comparison.ranking("", runs, standings, False)] == ["a", "b"]
    best, worst = comparison.ranking("", runs, standings, True)
    assert (best.setting, best.win_rate, worst.difference.value) == ("b", 0.35, -4)
    # Student's t for 1 degree of freedom is 12.706, and the standard error is 1.
    assert best.margin == pytest.approx([2, 2 - 12.706, 2 + 12.706], abs=1e-3)


def test_curves_of_seeds_are_compared_at_the_same_steps():
    def summary(*points):
        rates = [{"greedy": {"value": rate, "low": 0, "high": 1}} for _, rate in points]
        evaluations = [
            {"steps": steps, "seconds": 0, "win_rates": it}
            for (steps, _), it in zip(points, rates, strict=True)
        ]
        return Summary(steps=0, seconds=0, finished=True, final=rates[-1], evaluations=evaluations)

    runs = [summary((100, 0.1), (300, 0.3), (500, 0.5)), summary((200, 0.4), (400, 0.8))]
    (curve,) = comparison.curves("a", "", runs)
    assert curve.steps == [200, 300, 400]
    assert [it.value for it in curve.win_rates] == pytest.approx([0.3, 0.45, 0.6])


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"grid": {"ppo.keep": [1, 1]}}, "a value twice"),
        ({"grid": {"ppo.keep": [1]}, "overrides": {"ppo.keep": 1}}, "both set and in the grid"),
        ({"config": "deep.toml"}, "more than 16 parts"),
        ({"config": "newer.toml"}, "please upgrade"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_work(options, reason):
    Path("deep.toml").write_text(f'game = "{GAME}"\n[sweep]\ngrid{".a" * 2000} = [1]\n')
    Path("newer.toml").write_text(f'format = 2\ngame = "{GAME}"\n[sweep]\nnovelty = 1\n')
    with pytest.raises(KaartspelError, match=reason):
        sweep(**{"config": GAME, "out": "out"} | options)
    assert not Path("out").exists()


@pytest.mark.skipif(os.name == "nt", reason="this signal is POSIX")
@pytest.mark.slow
def test_a_killed_sweep_leaves_no_run_locked():
    overrides = as_arguments(TINY | {"steps": 10**9, "threads": 1})
    process = subprocess.Popen(
        [*COMMAND, "sweep", GAME, "--out", "out", "--workers", "2", *overrides]
    )
    try:
        while process.poll() is None and not (begun := list(Path("out").glob("*/resume.*"))):
            time.sleep(0.05)
        workers = psutil.Process(process.pid).children()
    finally:
        process.kill()
        process.wait()
    deadline = time.monotonic() + 60
    while True:
        try:
            with locked(begun[0].parent):
                break
        except KaartspelError:
            if time.monotonic() > deadline:
                for worker in workers:
                    worker.kill()
                raise
            time.sleep(0.1)
