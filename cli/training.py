"""The commands train and config."""

import contextlib
import math
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kaartspel.cli import options
from kaartspel.cli.options import pairs
from kaartspel.cli.output import progress_bar, say
from kaartspel.common.commands import TRUSTED, command, keeping, our_command

if TYPE_CHECKING:
    from kaartspel.arena.intervals import Estimate
    from kaartspel.train import Run
    from kaartspel.train.runs.supervisor import Status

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
    from kaartspel.agents import trust
    from kaartspel.agents.loading import as_name
    from kaartspel.play.games import page_of
    from kaartspel.train.processes import is_follower

    with watching(resume) as on_status:
        run = training.train(
            config, out, seed=seed, overrides=settings, resume=resume, on_status=on_status
        )
    if is_follower():
        return
    report(run)
    trust(*run.config.network.code())  # Playing needs this code, and none of the rest.
    game, agent, rules = run.config.game, as_name(run.folder), _rules(run)
    yardstick = run.config.evaluation.against[0]
    where = [] if page_of(game) else ["--terminal"]
    say(
        "",
        "View it:  " + command("tensorboard", "--logdir", agent),
        "Test it:  " + our_command("tournament", game, agent, yardstick, *rules),
        "Play it:  " + our_command("play", game, "--opponent", agent, *rules, *where),
    )


def config(
    config: Config,
    file: Annotated[Path | None, typer.Argument(help="A new file; printed if left out.")] = None,
) -> None:
    """Write out a commented training config to start from.

    Example: kaartspel config duizenden mine.toml
    """
    from kaartspel.agents.loading import as_name
    from kaartspel.common.errors import KaartspelError
    from kaartspel.common.files import write_atomically
    from kaartspel.common.outputs import given_path
    from kaartspel.train.config_files import load_config, template

    text = template(load_config(config))
    if file is None:
        print(text, end="")
        return
    if (path := given_path(file)).exists():
        raise KaartspelError(f"{file} exists; name a new file")
    write_atomically(path, text)
    say(f"Edit {file}, then run: {our_command('train', as_name(file))}")


@contextlib.contextmanager
def watching(resume: bool) -> Iterator[Callable[["Status"], None]]:
    """Show a run's progress, and how to go on if it is stopped."""
    from kaartspel.agents.loading import as_name
    from kaartspel.train import Paused
    from kaartspel.train.processes import is_follower

    def on_status(status: "Status") -> None:
        if resume and not status.steps:
            say("There is nothing to resume in this folder yet, so the run starts at step 0.")
        bar(status.done, _note(status))

    try:
        with progress_bar("training") as bar, keeping(TRUSTED):
            yield on_status
    except Paused as pause:
        going_on = our_command("train", as_name(pause.folder), "--resume")
        if not is_follower():
            say(f"Stopped and saved. Go on with: {going_on}")
        raise typer.Exit(130) from None


def _rules(run: "Run") -> list[str]:
    """The options for the rules that `run` was evaluated under."""
    from kaartspel.envs import game_spec

    defaults = game_spec(run.config.game).settings.model_validate({}).model_dump()
    changed = {key: it for key, it in run.config.first_rules().items() if it != defaults[key]}
    words = ["--players", changed.pop("players")] if "players" in changed else []
    return words + [
        it for key, value in changed.items() for it in ("--rule", f"{key}={value}".lower())
    ]


def _note(status: "Status") -> str:
    notes = [f"{status.steps:,} steps"]
    if math.isfinite(status.seconds_left):
        notes.insert(0, "{}:{:02} left".format(*divmod(round(status.seconds_left), 60)))
    notes += [f"wins {rate.value:.0%} against {name}" for name, rate in status.win_rates.items()]
    return ", ".join(notes)


def report(run: "Run") -> None:
    say(f"Trained {run.steps:,} steps in {run.seconds:.0f} s; saved in {run.folder}.")
    say(*(f"Against {name}, on fresh deals: {_rate(rate)}." for name, rate in run.final.items()))
    if run.against_start:
        say(f"Against the agent that it started from: {_rate(run.against_start)}.")


def _rate(rate: "Estimate") -> str:
    return f"wins {rate.value:.1%} (95% interval {rate.low:.1%} to {rate.high:.1%})"
