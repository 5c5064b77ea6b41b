"""The command imitate."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.output import progress_bar, say
from kaartspel.common.commands import TRUSTED, keeping, our_command

if TYPE_CHECKING:
    from kaartspel.train.imitation import Imitation


def imitate(
    records: Annotated[Path, typer.Argument(help="A file of records.", show_default=False)],
    agents: Annotated[
        list[str],
        typer.Option("--agent", metavar="NAME", help="Whose moves, or people; repeatable."),
    ],
    out: Annotated[str, typer.Option(metavar="FILE", help="Where the clone is saved.")] = "clone",
    game: Annotated[str | None, typer.Option(help="Needed if the file has several.")] = None,
    config: Annotated[
        str | None, typer.Option(help="A config whose network to use; the game's own if left out.")
    ] = None,
    overrides: options.Overrides = None,
    seed: options.Seed = None,
    epochs: Annotated[int, typer.Option(help="The most passes over the decisions.")] = 30,
) -> None:
    """Train a network to make the moves of a recorded player, and measure how often it does.

    Example: kaartspel imitate games.jsonl --agent expert --out clone
    """
    settings = options.pairs(overrides) | ({} if seed is None else {"seed": seed})
    from kaartspel import train as training

    try:
        with progress_bar("imitating") as bar, keeping(TRUSTED):
            clone = training.imitate(
                records,
                agents,
                out,
                game=game,
                config=config,
                overrides=settings,
                epochs=epochs,
                on_progress=lambda done, loss: bar(done / epochs, f"epoch {done}, loss {loss:.3f}"),
            )
    except training.Paused as pause:
        say(f"Stopped. The best of the finished epochs is saved as {pause.folder}.")
        raise typer.Exit(130) from None
    _print(clone, config)


def _print(clone: "Imitation", config: str | None) -> None:
    from kaartspel.agents import trust
    from kaartspel.agents.loading import as_name
    from kaartspel.agents.networks import checkpoint

    # Playing needs the network's code, and none of the rest that the config names.
    trust(*checkpoint.read(clone.path, checkpoint.AGENT, None).header.network.code())
    rate, name = clone.agreement, as_name(clone.path)
    source = [config, "--set", f"game={clone.game}"] if config else [clone.game]
    say(
        f"Learned from {clone.decisions:,} decisions; saved as {clone.path}.",
        f"On {clone.held_out_deals:,} held-out deals it makes the recorded move in "
        f"{rate.value:.1%} of {clone.held_out_decisions:,} decisions (95% interval {rate.low:.1%} "
        f"to {rate.high:.1%}). A random player would make {clone.by_chance:.1%}.",
        "",
        "Test it:   " + our_command("tournament", clone.game, name, "random"),
        "Train on:  " + our_command("train", *source, "--set", f"start_from={name}"),
    )
