"""Training as one call: from a config to a run folder."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from stable_baselines3.common.type_aliases import MaybeCallback

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.networks.actor import Actor
from kaartspel.arena.intervals import Estimate
from kaartspel.common.errors import KaartspelError
from kaartspel.common.signals import Interrupts
from kaartspel.envs.checking import check_briefly
from kaartspel.envs.engine.registry import game_spec
from kaartspel.train import machine, processes
from kaartspel.train.config import Config
from kaartspel.train.config_files import ConfigSource, load_config, with_network
from kaartspel.train.learners import Diverged
from kaartspel.train.named import Given, first_actor, run_code
from kaartspel.train.runs import board, resume
from kaartspel.train.runs.evaluation import Evaluator
from kaartspel.train.runs.folder import CONFIG, RunFolder, locked
from kaartspel.train.runs.resume import Logbook
from kaartspel.train.runs.supervisor import Status, Supervisor
from kaartspel.train.runs.team import Patient, Team, follow, learner_for
from kaartspel.train.sb3.model import WithCallback, check_callback

_ONE_RUN_AT_A_TIME = threading.Lock()  # A run changes settings of torch that are process-wide.


@dataclass(frozen=True)
class Run:
    """What `train` gives. `steps` and `seconds` include those before a resume."""

    folder: Path
    config: Config
    steps: int
    seconds: float
    #: By yardstick, the best agent's win rate on fresh deals. It is empty if a callback ended the
    #: run.
    final: dict[str, Estimate]
    #: With `start_from`, the same against that agent. It is None if that is still the best.
    against_start: Estimate | None = field(default=None, kw_only=True)

    @property
    def agent(self) -> Agent:
        """The run's best agent, ready to play."""
        return load_agent(self.folder, self.config.game)


class Paused(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the work. `folder` has the run, or is the file of the clone."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"stopped and saved in {folder}")
        self.folder = folder

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Paused, (self.folder,)


def train(
    config: ConfigSource,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    agents: Given | None = None,
    callback: MaybeCallback = None,
    on_status: Callable[[Status], None] | None = None,
) -> Run:
    """Train an agent by self-play, into a run folder. Under torchrun, every process calls this.

    Args:
        config: A shipped config's name, a TOML file, a dict, or a run folder to resume.
        out: The run folder; by default `runs/` and the config's name.
        seed: In place of the config's.
        overrides: Values by their dotted keys, as in `{"minutes": 10, "ppo.keep": 1}`.
        resume: Go on with the run that is in the folder.
        agents: Objects for names that the config uses among its opponents and yardsticks.
        callback: A Stable-Baselines3 callback, or a list of them.
        on_status: Is called after each update with the progress and the latest win rates.

    Raises:
        KaartspelError: For a bad config, a folder that is taken, or a run that diverges.
        Paused: On Ctrl-C or SIGTERM, once the run is saved.
    """
    if processes.is_follower():
        processes.join_launched()
        outcome = follow()
    else:
        source, folder = _locate(config, out, resume)
        overrides = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
        launched = {"processes": processes.launched()} if processes.launched() else {}
        settings = load_config(source, overrides | launched)
        folder = folder or RunFolder(Path("runs", settings.game))
        check_callback(callback, settings)
        folder.check(resume)
        with _ONE_RUN_AT_A_TIME, machine.torch_settings(settings):
            outcome = _lead(settings, folder, resume, agents, callback, on_status)
    if isinstance(outcome, Paused):
        raise outcome
    return outcome


def _locate(
    config: ConfigSource, out: str | Path | None, resuming: bool
) -> tuple[ConfigSource, RunFolder | None]:
    """Where the config is, and the run's folder unless that is named after the game."""
    if not isinstance(config, str | Path):
        return config, RunFolder(out) if out else None
    path = Path(config).expanduser()
    if (path / CONFIG).is_file():
        config, folder = path / CONFIG, RunFolder(out or path)
    else:
        folder = RunFolder(out or Path("runs", path.stem))
    home = RunFolder(Path(config).expanduser().parent)
    if resuming and Path(config).name == CONFIG and home.holds_run and not folder.holds_run:
        raise KaartspelError(
            f"the run in {home.path} resumes in its own folder, or in a copy of that, and there is "
            f"none in {folder.path}. {home.fresh_start()}"
        )
    return config, folder


def _lead(
    config: Config,
    folder: RunFolder,
    resuming: bool,
    agents: Given | None,
    callback: MaybeCallback,
    on_status: Callable[[Status], None] | None,
) -> Run | Paused:
    # All that a config can get wrong shows here, before anything is written or started.
    config, actor = _first_agent(config, folder, agents)
    learner: Any = learner_for(actor, config, agents)
    listener = WithCallback(learner, callback) if callback else None
    team = Team(listener or learner, actor, config, agents)
    evaluator = Evaluator(config, agents, team.play)

    with locked(folder.path), _explaining(folder), team.together(), contextlib.ExitStack() as stack:
        folder.check(resuming)  # Another process may have been here meanwhile.
        book = _restored(folder, config, actor, team)
        interrupts = stack.enter_context(Patient() if processes.launched() else Interrupts())
        interrupts.hold()  # The iteration is finished and saved first.

        def has_signal() -> bool:
            return interrupts.is_pending or team.has_signal

        folder.begin(config)
        folder.drop_snapshots_after(book.steps)
        with board.open_log(folder.tensorboard, book.steps) as logger:
            supervisor = Supervisor(actor, team, evaluator, folder, book, logger, on_status)
            with listener.training(logger, book.steps) if listener else contextlib.nullcontext():
                supervisor.learn(lambda: has_signal() or bool(listener and listener.says_stop))
            if supervisor.is_finished and not has_signal():
                supervisor.finish()
        team.dismiss(outcome := Paused(folder.path) if has_signal() else _run(folder, config, book))
        interrupts.is_pending = False  # `Paused` tells of it, also to a sweep around this run.
    return outcome


def _first_agent(config: Config, folder: RunFolder, agents: Given | None) -> tuple[Config, Actor]:
    """A saved run no longer needs the agent that it started from."""
    if folder.holds_run:
        config = folder.continued(config)
    machine.checked_device(config)
    check_briefly(game_spec(config.game), config.mix().first)
    run_code(config)
    with machine.explaining_memory():
        if folder.resume.exists():
            with _advising_a_fresh_start(folder):
                actor = resume.blank_actor(folder.resume, config)
        else:
            actor = first_actor(config, agents)
    return with_network(config, actor.blueprint), actor


def _restored(folder: RunFolder, config: Config, actor: Actor, team: Team) -> Logbook:
    if folder.holds_run:
        folder.continued(config)
    with _advising_a_fresh_start(folder):
        return resume.restore(folder.resume, actor, team) if folder.resume.exists() else Logbook()


def _run(folder: RunFolder, config: Config, book: Logbook) -> Run:
    """It also says so if training on from an agent has not kept its strength."""
    warn = logging.getLogger("kaartspel").warning
    if shortfall := _shortfall(config, book):
        warn(
            f"The new agent is weaker than the one that it started from: {shortfall}. The start is "
            f"kept as {folder.start}. A lower learning rate keeps more of what an agent knows."
        )
    elif book.final and folder.start.exists() and not book.best_steps:
        warn(
            "Every agent of this run was clearly weaker than its start, so that is still its best."
        )
    rate = book.against_start
    return Run(folder.path, config, book.steps, book.seconds, book.final, against_start=rate)


def _shortfall(config: Config, book: Logbook) -> str:
    """How the best agent clearly loses to its start, in what the game is played for, if it does."""
    if game_spec(config.game).played_for == "points":
        return f"it loses {book.loss_to_start:.3g} a round to that" if book.loss_to_start else ""
    rate, par = book.against_start, 1 / config.mix().first.players
    if rate and rate.high < par:
        return f"it wins {rate.value:.1%} against that, where par is {par:.0%}"
    return ""


@contextlib.contextmanager
def _advising_a_fresh_start(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except processes.Lost:
        raise
    except KaartspelError as error:
        raise KaartspelError(f"{error}. {folder.fresh_start()}") from None


@contextlib.contextmanager
def _explaining(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, Diverged, processes.Lost) as error:
        kept = f"The last good checkpoint is in {folder.path}." * folder.latest.exists()
        raise KaartspelError(f"training stopped: {error}. {kept}".strip()) from error
