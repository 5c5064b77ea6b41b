"""Training as one call: from a config to a run folder."""

import contextlib
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import CallbackList, ProgressBarCallback
from stable_baselines3.common.type_aliases import MaybeCallback

from kaartspel.agents import Agent, load_agent
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.layers import seeded
from kaartspel.arena.intervals import Estimate
from kaartspel.common.errors import KaartspelError
from kaartspel.common.signals import Interrupts
from kaartspel.train.config import Config
from kaartspel.train.config_files import ConfigSource, load_config
from kaartspel.train.named import Given, run_code
from kaartspel.train.ppo.learner import Diverged, SelfPlayPPO
from kaartspel.train.ppo.machine import torch_settings
from kaartspel.train.runs import board, resume
from kaartspel.train.runs.evaluation import Evaluator
from kaartspel.train.runs.folder import CONFIG, RunFolder, locked
from kaartspel.train.runs.resume import Logbook
from kaartspel.train.runs.supervisor import Status, Supervisor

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

    @property
    def agent(self) -> Agent:
        """The run's best agent, ready to play."""
        return load_agent(self.folder, self.config.game)


class Paused(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run, which is saved in `folder`."""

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
    """Train an agent by self-play, into a run folder.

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
    source, folder = _locate(config, out, resume)
    overrides = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    settings = load_config(source, overrides)
    folder = folder or RunFolder(Path("runs", settings.game))
    _check_callback(callback, settings)
    folder.check(resume)
    with _ONE_RUN_AT_A_TIME, torch_settings(settings):
        # All that a config can get wrong shows here, before anything is written.
        model = _build(settings, folder, agents)
        evaluator = Evaluator(model.config, agents)
        with locked(folder.path), model.threads:
            folder.check(resume)  # Another process may have been here meanwhile.
            if folder.holds_run:
                folder.continued(model.config)
            book = _learn(model, folder, evaluator, callback, on_status)
    return Run(folder.path, model.config, book.steps, book.seconds, book.final)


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


def _check_callback(callback: MaybeCallback, config: Config) -> None:
    if isinstance(callback, list | CallbackList):
        for it in callback if isinstance(callback, list) else callback.callbacks:
            _check_callback(it, config)
    elif isinstance(callback, ProgressBarCallback) and not config.steps:
        raise KaartspelError(
            "ProgressBarCallback counts steps, and this budget is in minutes; give the budget as "
            "steps, or follow the run with on_status"
        )


def _build(config: Config, folder: RunFolder, agents: Given | None) -> SelfPlayPPO:
    if folder.holds_run:
        config = folder.continued(config)
    if not folder.resume.exists():
        return SelfPlayPPO(config, agents=agents)
    run_code(config)
    with seeded(config.seed):  # A saved run no longer needs the agent that it started from.
        return SelfPlayPPO(config, agents=agents, actor=Actor(config.game, config.network))


def _learn(
    model: SelfPlayPPO,
    folder: RunFolder,
    evaluator: Evaluator,
    callback: MaybeCallback,
    on_status: Callable[[Status], None] | None,
) -> Logbook:
    try:
        book = resume.restore(folder.resume, model) if folder.resume.exists() else Logbook()
    except KaartspelError as error:
        raise KaartspelError(f"{error}. {folder.fresh_start()}") from None
    with _explaining(folder), Interrupts() as interrupts:
        interrupts.hold()  # The iteration is finished and saved first.
        folder.begin(model.config)
        folder.drop_snapshots_after(book.steps)
        with board.open_log(folder.tensorboard, book.steps) as logger:
            model.set_logger(logger)
            supervisor = Supervisor(model, folder, book, evaluator, interrupts, on_status)
            supervisor.learn(callback)
            if supervisor.is_finished and not interrupts.is_pending:
                supervisor.finish()
        if interrupts.is_pending:
            raise Paused(folder.path)
    return book


@contextlib.contextmanager
def _explaining(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, Diverged) as error:
        cause = f"{error}; try a lower ppo.learning_rate" if isinstance(error, Diverged) else error
        kept = f"The last good checkpoint is in {folder.path}." * folder.latest.exists()
        raise KaartspelError(f"training stopped: {cause}. {kept}".strip()) from error
