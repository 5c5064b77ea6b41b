"""The commands train, config, exploit and sweep."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.options import pairs
from kaartspel.cli.output import command, progress_bar, say, table

if TYPE_CHECKING:
    from kaartspel.arena.intervals import Estimate
    from kaartspel.train import Run
    from kaartspel.train.supervisor import Status

Config = Annotated[
    str,
    typer.Argument(help="A TOML file, or a shipped name such as duizenden.", show_default=False),
]


def train(
    config: Config,
    out: options.Out = None,
    seed: options.Seed = None,
    overrides: options.Overrides = None,
    resume: options.Resume = False,
) -> None:
    """Train an agent by self-play.

    Example: kaartspel train duizenden --set minutes=10 --out runs/mine
    """
    settings = pairs(overrides)
    from kaartspel import train as training

    with _watching() as on_status:
        run = training.train(
            config, out, seed=seed, overrides=settings, resume=resume, on_status=on_status
        )
    _report(run)
    factory = run.config.network.factory
    start = ["kaartspel", *(["--trust", factory] if factory else [])]
    say(
        "",
        "View it:  " + command("tensorboard", "--logdir", run.folder),
        "Test it:  " + command(*start, "tournament", run.config.game, run.folder, "greedy"),
        "Play it:  " + command(*start, "play", run.config.game, "--opponent", run.folder),
    )


def config(
    config: Config,
    file: Annotated[Path | None, typer.Argument(help="A new file; printed if left out.")] = None,
) -> None:
    """Write out a commented training config to start from.

    Example: kaartspel config duizenden mine.toml
    """
    from kaartspel.train.config_files import load_config, template

    text = template(load_config(config))
    if file is None:
        print(text, end="")
        return
    with file.open("x", encoding="utf-8") as new:
        new.write(text)
    say(f"Edit {file}, then run: {command('kaartspel', 'train', file)}")


def exploit(
    agent: Annotated[str, typer.Argument(help="The agent to attack.", show_default=False)],
    game: Annotated[str | None, typer.Option(help="Needed for agents such as champion.")] = None,
    out: options.Out = None,
    seed: options.Seed = None,
    overrides: options.Overrides = None,
    resume: options.Resume = False,
) -> None:
    """Train a fresh agent against a frozen one, for 10 minutes, and report how far it gets.

    Example: kaartspel exploit champion --game duizenden --set minutes=5
    """
    settings = pairs(overrides)
    from kaartspel import train as training

    with _watching() as on_status:
        run = training.exploit(
            agent, game, out, seed=seed, overrides=settings, resume=resume, on_status=on_status
        )
    _report(run)
    par = 1 / run.config.variants()[0]["players"]
    edge = next(iter(run.final.values())).low - par
    if edge > 0:
        say(f"{agent} can be exploited for at least {100 * edge:.1f} points over par ({par:.0%}).")
    else:
        say(f"This run found no way to beat par ({par:.0%}) against {agent}.")
    say("That is a lower bound: a longer run or another method may get further.")


def sweep(
    config: Config,
    grid: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=A,B", help="Values to try for a key; repeatable."),
    ] = None,
    seeds: Annotated[int | None, typer.Option(help="Runs for each setting; 3 if left out.")] = None,
    matches: Annotated[int | None, typer.Option(help="For each table; 1000 if left out.")] = None,
    out: options.Out = None,
    overrides: options.Overrides = None,
    workers: options.Workers = 1,
    cluster: options.Cluster = None,
) -> None:
    """Train a grid of settings over several seeds and rank them. Run it again to go on.

    Example: kaartspel sweep eenendertigen --grid ppo.gae_lambda=0.7,0.9 --set minutes=0.5
    """
    lists = {
        key: values if isinstance(values, list) else options.value_of(f"[{values}]")
        for key, values in pairs(grid).items()
    }
    from kaartspel import train as training
    from kaartspel.arena import reports

    with progress_bar("sweep") as bar:
        outcome = training.sweep(
            config,
            out,
            grid=lists,
            seeds=seeds,
            matches=matches,
            overrides=pairs(overrides),
            workers=workers,
            cluster=cluster,
            on_progress=lambda done, total: bar(done / total, f"{done} of {total} runs trained"),
        )
    say(*reports.conditions(outcome.results))
    rows = [
        [
            reports.printable(row.setting),
            f"{row.win_rate:.1%}",
            "" if row.spread is None else f"{100 * row.spread:.1f}",
            " ".join(f"{rate:.1%}" for rate in row.win_rates),
        ]
        for row in outcome.ranking
    ]
    table(("setting", "win rate", "deviation between seeds", "by seed"), rows)
    say(f"The runs and sweep.json, with each run's interval, are in {outcome.folder}.")


@contextlib.contextmanager
def _watching() -> Iterator[Callable[["Status"], None]]:
    from kaartspel.train import Paused

    try:
        with progress_bar("training") as bar:
            yield lambda status: bar(status.done, _note(status))
    except Paused as pause:
        say(
            "Stopped and saved. Go on with: "
            + command("kaartspel", "train", pause.folder, "--resume")
        )
        raise typer.Exit(130) from None


def _note(status: "Status") -> str:
    notes = [f"{status.steps:,} steps"]
    if math.isfinite(status.seconds_left):
        notes.insert(0, "{}:{:02} left".format(*divmod(round(status.seconds_left), 60)))
    notes += [f"wins {rate.value:.0%} against {name}" for name, rate in status.win_rates.items()]
    return ", ".join(notes)


def _report(run: "Run") -> None:
    say(f"Trained {run.steps:,} steps in {run.seconds:.0f} s; saved in {run.folder}.")
    say(*(f"Against {name}, on fresh deals: {_rate(rate)}." for name, rate in run.final.items()))


def _rate(rate: "Estimate") -> str:
    return f"wins {rate.value:.1%} (95% interval {rate.low:.1%} to {rate.high:.1%})"
