"""The command sweep."""

import itertools
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import progress_bar, say, table

if TYPE_CHECKING:
    from kaartspel.train.sweeps.sweeping import Sweep


def sweep(
    configs: Annotated[
        list[str], typer.Argument(help="TOML files or shipped names.", show_default=False)
    ],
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
    """Train configs or a grid of settings over several seeds, and rank them. Run it again to go on.

    Example: kaartspel sweep eenendertigen --grid ppo.gae_lambda=0.7,0.9 --set steps=1000000
    """
    lists, settings = options.lists(grid), options.pairs(overrides)
    from kaartspel import train as training

    try:
        with progress_bar("sweep") as bar:
            outcome = training.sweep(
                configs,
                out,
                grid=lists,
                seeds=seeds,
                matches=matches,
                overrides=settings,
                workers=workers,
                cluster=cluster,
                on_progress=lambda done, total: bar(
                    done / total, f"{done} of {total} runs trained"
                ),
            )
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from the runs' last saves.")
        raise typer.Exit(130) from None
    _print(outcome)


def _print(outcome: "Sweep") -> None:
    from kaartspel.arena.reports import conditions, printable, rules_text

    finals = {curve.setting: curve for curve in reversed(outcome.curves)}
    for rules, ranking in itertools.groupby(outcome.ranking, key=lambda row: row.rules):
        played = [it for it in outcome.tournaments if rules_text(it.rules) == rules]
        say(*(conditions(played[0]) if len(played) == 1 else [f"Rules: {rules}."]))
        if len(played) > 1:
            say(f"The runs of each seed met in a tournament of {played[0].matches:,} matches.")
        ranked = list(ranking)
        measure, form = ("margin a round", ".3f") if ranked[0].margin else ("win rate", ".1%")
        rows = [
            [
                printable(row.setting),
                _mean(*row.margin or (row.win_rate, row.low, row.high), form=form),
                _mean(*row.difference, form=f"+{form}") if row.difference else "",
                f"{printable(finals[row.setting].against)} {_mean(*finals[row.setting].final)}",
            ]
            for row in ranked
        ]
        table(("setting", measure, "from the best", "against"), rows)
    say(
        "Intervals are 95%, over seeds. Only settings with the same rules meet each other.",
        f"The runs, sweep.png, sweep.pdf, sweep.csv and curves.csv are in {outcome.folder}.",
    )


def _mean(value: float | None, low: float | None, high: float | None, form: str = ".1%") -> str:
    if value is None:
        return ""
    interval = "" if low is None or high is None else f" ({low:{form}} to {high:{form}})"
    return f"{value:{form}}{interval.replace('%', '')}"
