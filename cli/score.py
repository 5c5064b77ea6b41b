"""The command score."""

import json as json_text
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import progress_bar, say, table

if TYPE_CHECKING:
    from kaartspel.arena import Score


def score(
    agent: Annotated[str, typer.Argument(help="The agent to measure.", show_default=False)],
    game: options.GameOfAgent = None,
    json: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the score.")] = None,
    sample: options.Sample = None,
    fraction: Annotated[
        float, typer.Option(help="Play only this share of the matches, for a slow agent.")
    ] = 1.0,
    workers: options.Workers = 1,
) -> None:
    """Measure an agent against the frozen yardsticks, on fixed deals, in about two minutes.

    Example: kaartspel score runs/mine --json score.json
    """
    from kaartspel import arena
    from kaartspel.common import outputs
    from kaartspel.common.files import write_atomically

    json = outputs.check_outputs({outputs.SCORE: json}).get(outputs.SCORE)
    with progress_bar("scoring") as bar:
        found = arena.score(
            agent,
            game,
            sample=sample,
            fraction=fraction,
            workers=workers,
            on_progress=lambda done: bar(done, agent),
        )
    try:
        if json:
            write_atomically(json, json_text.dumps(found.as_dict(), indent=2) + "\n")
    finally:
        _print(found)


def _print(found: "Score") -> None:
    from kaartspel.arena.reports import margin_text, printable
    from kaartspel.arena.scores import PROTOCOL

    how = ", sampling its moves" * found.sampled
    part = f", {100 * found.fraction:g}% of its matches" * (found.fraction < 1)
    say(f"{printable(found.agent)} at {found.game.title()}{how}: protocol {PROTOCOL}{part}.")
    rows = [
        [
            f"{others} × {yardstick}",
            f"{it.value:.1%}",
            f"{it.low:.1%} to {it.high:.1%}",
            margin_text(it.margin),
            f"{it.matches:,}",
        ]
        for others, marks in ((1, found.against), (3, found.table_of_four))
        for yardstick, it in marks.items()
    ]
    table(("against", "win rate", "95% interval", "margin a round", "matches"), rows)
    say("Par is 50% heads-up, and 25% at a table of four. The rules are the default ones.")
