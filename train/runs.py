"""Training as one call: from a config to a run folder."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ConvertCallback
from stable_baselines3.common.type_aliases import MaybeCallback
from stable_baselines3.common.utils import get_device

from kaartspel.agents import Agent, load_agent, trust
from kaartspel.agents.network import one_thread
from kaartspel.arena.intervals import Estimate
from kaartspel.envs.errors import KaartspelError
from kaartspel.train import board, resume
from kaartspel.train.config import Config
from kaartspel.train.config_files import ConfigSource, load_config, resolved
from kaartspel.train.evaluation import Evaluator
from kaartspel.train.folder import CONFIG, RunFolder, locked
from kaartspel.train.ppo import Diverged, SelfPlayPPO, first_actor
from kaartspel.train.resume import Logbook
from kaartspel.train.supervisor import Status, Supervisor

NEVER = 2**62
_ONE_RUN_AT_A_TIME = threading.Lock()  # A run changes settings of torch that are process-wide.


@dataclass(frozen=True)
class Run:
    folder: Path
    config: Config
    steps: int
    seconds: float
    final: dict[str, Estimate]  # Win rates on fresh deals; empty if a callback ended the run.

    @property
    def agent(self) -> Agent:
        return load_agent(self.folder, self.config.game)


class Paused(KeyboardInterrupt):
    """Ctrl-C or SIGTERM stopped the run, which is saved in `folder`."""

    def __init__(self, folder: Path) -> None:
        super().__init__(f"stopped and saved in {folder}")
        self.folder = folder


def train(
    config: ConfigSource,
    out: str | Path | None = None,
    *,
    seed: int | None = None,
    overrides: Mapping[str, Any] | None = None,
    resume: bool = False,
    callback: MaybeCallback = None,
    on_status: Callable[[Status], None] | None = None,
) -> Run:
    """Train by `config`: a shipped name, a TOML file, a dict, or a run folder to resume.

    `overrides` has dotted keys, as in `{"minutes": 10, "ppo.keep": 1}`.
    """
    if isinstance(config, str | Path) and Path(config, CONFIG).is_file():
        config, out = Path(config, CONFIG), out or config
    overrides = {**(overrides or {}), **({} if seed is None else {"seed": seed})}
    settings = load_config(config, overrides)
    name = Path(config).stem if isinstance(config, str | Path) else settings.game
    folder = RunFolder(out or Path("runs", name))
    with _ONE_RUN_AT_A_TIME, _small_products(settings):
        model = _build(settings, folder, resume)
        evaluator = Evaluator(model.config)
        folder.check_is_ours()
        with locked(folder.path), model.threads:
            folder.check(model.config, resume)
            book = _learn(model, folder, evaluator, callback, on_status)
    return Run(folder.path, model.config, book.steps, book.seconds, book.final)


def _build(config: Config, folder: RunFolder, resuming: bool) -> SelfPlayPPO:
    """All that a config can get wrong shows here, before anything is written."""
    if config.network.factory:
        trust(config.network.factory)
    try:
        torch.zeros(1, device=get_device(config.device)).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0]
        raise KaartspelError(f"device = {config.device!r} cannot be used: {reason}") from None
    # A saved run no longer needs the agent that it started from.
    is_saved = resuming and folder.resume.exists() and config.start_from
    actor = first_actor(load_config(folder.config, {"start_from": ""}) if is_saved else config)
    if (
        config.network.model_fields_set
        and config.network.spelled_out(config.game) != actor.blueprint
    ):
        raise KaartspelError("start_from brings its own network; leave [network] out of the config")
    return SelfPlayPPO(resolved(config.model_copy(update={"network": actor.blueprint})), actor)


def _learn(
    model: SelfPlayPPO,
    folder: RunFolder,
    evaluator: Evaluator,
    callback: MaybeCallback,
    on_status: Callable[[Status], None] | None,
) -> Logbook:
    book = resume.restore(folder.resume, model) if folder.resume.exists() else Logbook()
    supervisor = Supervisor(folder, book, evaluator, on_status)
    with _explaining(folder), _stopping_on_signals(model) as caught:
        folder.begin(model.config)
        folder.drop_snapshots_after(book.steps)
        model.set_logger(board.open_log(folder.tensorboard, book.log_sizes))
        with contextlib.closing(model.logger):
            callbacks = CallbackList([supervisor, *_as_callbacks(callback)])
            # The supervisor ends the run and writes the log, so SB3's own bounds are out of reach.
            model.learn(NEVER, callbacks, log_interval=NEVER, reset_num_timesteps=False)
            if supervisor.is_finished and not caught:
                supervisor.finish()
    if caught:
        raise Paused(folder.path)
    return book


def _as_callbacks(callback: MaybeCallback) -> list[BaseCallback]:
    if isinstance(callback, list):
        return callback
    return [callback if isinstance(callback, BaseCallback) else ConvertCallback(callback)]


@contextlib.contextmanager
def _small_products(config: Config) -> Iterator[None]:
    """oneDNN sets itself up anew for each shape, and ragged batches never repeat one.

    Only bfloat16 needs it.
    """
    was_enabled = torch.backends.mkldnn.enabled
    torch.backends.mkldnn.enabled = config.ppo.precision == "bfloat16"  # type: ignore[assignment]
    try:
        with one_thread():
            yield
    finally:
        torch.backends.mkldnn.enabled = was_enabled


@contextlib.contextmanager
def _explaining(folder: RunFolder) -> Iterator[None]:
    try:
        yield
    except (OSError, Diverged) as error:
        cause = f"{error}; try a lower ppo.learning_rate" if isinstance(error, Diverged) else error
        kept = f"The last good checkpoint is in {folder.path}." * folder.resume.exists()
        raise KaartspelError(f"training stopped: {cause}. {kept}".strip()) from error


@contextlib.contextmanager
def _stopping_on_signals(model: SelfPlayPPO) -> Iterator[list[int]]:
    """Finish the iteration and save at a first signal; a second one acts at once."""
    caught: list[int] = []
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [signal.SIGINT, signal.SIGTERM] if is_main else []
    previous = {number: signal.getsignal(number) for number in numbers}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def stop(number: int, frame: object) -> None:
        caught.append(number)
        model.should_stop = True
        restore()

    for number in numbers:
        signal.signal(number, stop)
    try:
        yield caught
    finally:
        restore()
