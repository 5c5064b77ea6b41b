"""The commands tournament and replay."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import errors, progress_bar, say, table

if TYPE_CHECKING:
    from kaartspel.arena import Results


def tournament(
    game: options.Game,
    agents: Annotated[
        list[str],
        typer.Argument(
            help="random, greedy, expert, champion, run folders, checkpoints or module:factory.",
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
    sample: Annotated[bool, typer.Option("--sample", help="Trained agents sample moves.")] = False,
    snapshots: Annotated[bool, typer.Option("--snapshots", help="Enter runs' snapshots.")] = False,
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
    options.check_writable(json, csv, report, record)
    from kaartspel import arena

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
                on_progress=lambda done, total: bar(done / total, f"{done:,} matches"),
            )
    except (arena.Stopped, arena.Interrupted) as stop:
        if stop.results.matches:
            _publish(stop.results, json, csv, report)
        errors.print(f"stopped: {stop}", soft_wrap=True)
        raise typer.Exit(1 if isinstance(stop, arena.Stopped) else 130) from None
    _publish(results, json, csv, report)


def replay(
    file: Annotated[Path, typer.Argument(help="A file of records.", show_default=False)],
    match: Annotated[int, typer.Option(min=1, help="Which match of the file, from 1.")] = 1,
) -> None:
    """Print a recorded match as a readable game, with all hands open.

    Example: kaartspel replay games.jsonl --match 3
    """
    from kaartspel.arena import read_record
    from kaartspel.arena.transcript import transcript

    print("\n".join(transcript(read_record(file, match))))


def _publish(results: "Results", json: Path | None, csv: Path | None, report: Path | None) -> None:
    from kaartspel.arena import reports
    from kaartspel.envs.files import write_atomically

    _print(results)
    if json:
        write_atomically(json, reports.as_json(results))
    if csv:
        write_atomically(csv, reports.as_csv(results).encode("utf-8-sig"))  # As Excel needs it.
    if report:
        from kaartspel.arena.page import as_html

        write_atomically(report, as_html(results))


def _print(results: "Results") -> None:
    from kaartspel.arena import reports

    order = reports.ranked(results)
    say(*reports.conditions(results))
    table(reports.COLUMNS, [reports.cells(results.agents[i]) for i in order])
    if len(order) > 2:
        names = [
            f"{n}. {reports.printable(results.agents[i].name)}" for n, i in enumerate(order, 1)
        ]
        shares = [[results.head_to_head[i][j] for j in order] for i in order]
        rows = [[f"{it.value:.1%}" if it else "" for it in row] for row in shares]
        columns = ["head to head", *(f"v {n}" for n in range(1, len(order) + 1))]
        table(columns, [[name, *row] for name, row in zip(names, rows, strict=True)])
    say(*reports.remarks(results))
