"""The commands tournament and replay."""

import contextlib
import functools
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import Bar, errors, progress_bar, say, table
from kaartspel.common.signals import Interrupts

if TYPE_CHECKING:
    from kaartspel.arena import Results
    from kaartspel.common.outputs import Kind


def tournament(
    game: options.Game,
    agents: Annotated[
        list[str],
        typer.Argument(
            help="random, greedy, expert, champion, champion-2, master, run folders, checkpoints "
            "or module:factory.",
            show_default=False,
        ),
    ],
    players: options.Players = None,
    matches: Annotated[int, typer.Option(help="For each group of agents.")] = 1000,
    precision: Annotated[
        float | None,
        typer.Option(help="Play on until intervals are this narrow: 0.01 is ±1 point."),
    ] = None,
    seed: Annotated[int, typer.Option(help="Decides the deals.")] = 0,
    rules: options.Rules = None,
    sample: options.Sample = None,
    snapshots: Annotated[bool, typer.Option("--snapshots", help="Enter runs' snapshots.")] = False,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Withdraw an agent that fails, and rank the rest.")
    ] = False,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="The most for one call of an agent.")
    ] = None,
    workers: options.Workers = 1,
    cluster: options.Cluster = None,
    json: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write results as JSON.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(metavar="FILE", help="Write results as CSV.")] = None,
    report: Annotated[Path | None, typer.Option(metavar="FILE", help="Write an HTML page.")] = None,
    record: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the matches.")] = None,
) -> None:
    """Play agents on the same deals, seats rotated, and give win rates with 95% intervals.

    Example: kaartspel tournament duizenden champion expert greedy --report results.html
    """
    settings = options.pairs(rules)
    from kaartspel import arena
    from kaartspel.common import outputs

    files = outputs.check_outputs(
        {outputs.JSON: json, outputs.CSV: csv, outputs.PAGE: report, outputs.RECORDS: record}
    )
    record = files.pop(outputs.RECORDS, None)
    try:
        with progress_bar("tournament") as bar:
            results = arena.tournament(
                game,
                agents,
                players=players,
                matches=matches,
                precision=precision,
                seed=seed,
                rules=settings,
                sample=sample,
                snapshots=snapshots,
                workers=workers,
                cluster=cluster,
                record=record,
                keep_going=keep_going,
                time_limit=time_limit,
                on_progress=functools.partial(_show_progress, bar),
            )
    except (arena.Stopped, arena.Interrupted) as stop:
        try:
            if stop.results.matches:
                _publish(stop.results, files)
        finally:
            errors.print(f"stopped: {stop}", soft_wrap=True)
        raise typer.Exit(1 if isinstance(stop, arena.Stopped) else 130) from None
    _publish(results, files)


def replay(
    file: Annotated[Path, typer.Argument(help="A file of records.", show_default=False)],
    match: Annotated[int, typer.Option(min=1, help="Which match of the file, from 1.")] = 1,
    analyse: Annotated[bool, typer.Option("--analyse", help="Mark the costly moves.")] = False,
    effort: Annotated[float, typer.Option(help="About the seconds for each move analysed.")] = 0.5,
) -> None:
    """Print a recorded match as a readable game, with all hands open.

    Example: kaartspel replay games.jsonl --match 3
    """
    from kaartspel.arena import read_record
    from kaartspel.arena.mistakes import costly_moves
    from kaartspel.arena.transcript import transcript

    record, marks = read_record(file, match), {}
    if analyse:
        with progress_bar("analysing") as bar:
            marks = costly_moves(record, effort, lambda done, of: bar(done / of, f"move {done}"))
    print("\n".join(transcript(record, marks)))
    if analyse:
        print(f"Clearly costly moves, marked with ?: {len(marks)}.")


def _show_progress(bar: Bar, done: int, total: int) -> None:
    with contextlib.suppress(SystemExit):  # rich raises this once nobody reads the pipe.
        bar(done / total, f"{done:,} matches")


def _publish(results: "Results", files: "dict[Kind, Path]") -> None:
    """Write the files and then print. A failure in one place does not stop the others."""
    from kaartspel.arena import reports
    from kaartspel.common import outputs
    from kaartspel.common.files import write_atomically

    def as_html(results: "Results") -> str:
        from kaartspel.arena import page  # Slow to import.

        return page.as_html(results)

    forms = {
        outputs.JSON: reports.as_json,
        outputs.CSV: lambda it: "\ufeff" + reports.as_csv(it),  # Excel needs this BOM.
        outputs.PAGE: as_html,
    }
    failures = []
    with Interrupts() as interrupts:
        interrupts.hold()
        for kind, path in files.items():
            try:
                write_atomically(path, forms[kind](results))
            except OSError as error:
                failures.append(error)
        _print(results)
    if failures:
        raise failures[0]


def _print(results: "Results") -> None:
    from kaartspel.arena import reports

    order, (duels, _) = results.ranking, results.duels
    say(*reports.conditions(results))
    table(reports.COLUMNS, [reports.cells(results.agents[i]) for i in order])
    if len(order) > 2:
        names = [
            f"{n}. {reports.printable(results.agents[i].name)}" for n, i in enumerate(order, 1)
        ]
        rows = [[reports.versus(results, duels[i][j], True) for j in order] for i in order]
        columns = ["head to head", *(f"v {n}" for n in range(1, len(order) + 1))]
        table(columns, [[name, *row] for name, row in zip(names, rows, strict=True)])
    say(*reports.remarks(results))
