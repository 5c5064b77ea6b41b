"""Between iterations: keeping to the budget, logging, evaluating and saving."""

import math
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from stable_baselines3.common.logger import HParam
from stable_baselines3.common.type_aliases import MaybeCallback

from kaartspel.agents import load_agent
from kaartspel.agents.games import knowledge_of
from kaartspel.agents.loading import plain_name
from kaartspel.agents.networks.actor import save_actor
from kaartspel.agents.networks.trained import TrainedAgent
from kaartspel.arena.intervals import Estimate
from kaartspel.common.signals import Interrupts
from kaartspel.train.config_files import flattened
from kaartspel.train.ppo.learner import SelfPlayPPO
from kaartspel.train.runs import resume
from kaartspel.train.runs.calibration import calibrate
from kaartspel.train.runs.evaluation import DURING, FINAL, Evaluator
from kaartspel.train.runs.folder import RunFolder
from kaartspel.train.runs.resume import Logbook, Measurement

SAVE_SECONDS = 20
LOG_POINTS = 200  # Over the budget, but at least one every `LOG_ITERATIONS`.
LOG_ITERATIONS = 100
_LONG_LISTS = ("network.position_features", "network.move_features")


class Status(NamedTuple):
    done: float  # The share of the budget.
    steps: int
    seconds_left: float
    win_rates: dict[str, Estimate]


class Supervisor:
    """With a budget in steps, all it does that affects the result follows steps, not the clock."""

    def __init__(
        self,
        model: SelfPlayPPO,
        folder: RunFolder,
        book: Logbook,
        evaluator: Evaluator,
        interrupts: Interrupts,
        on_status: Callable[[Status], None] | None,
    ) -> None:
        self.folder, self.book, self.evaluator, self.on_status = folder, book, evaluator, on_status
        self.model, self.config, self.logger = model, model.config, model.logger
        self.interrupts = interrupts
        self.unit = "steps" if self.config.steps else "seconds"
        self._tick: float | None = None
        self._saved_at, self._logged = monotonic(), (book.steps, book.seconds)
        if book.budget != (self.unit, self.config.budget):
            book.budget, book.anchor = (self.unit, self.config.budget), (book.progress, self._spent)

    @property
    def is_finished(self) -> bool:
        return self._spent >= self.config.budget

    @property
    def _spent(self) -> float:
        return getattr(self.book, self.unit)

    def learn(self, callback: MaybeCallback) -> None:
        """Until the budget is spent, a callback says stop, or a signal comes."""
        model, book = self.model, self.book
        if not book.iterations:
            self._record_settings()
            # Before any agent, so that a folder with agents and no resume state has lost it.
            resume.save(self.folder.resume, model, book)
        model.progress, model.after_update = book.progress, self._after_update
        self._report()
        if not self.is_finished and not self.interrupts.is_pending:
            left: Any = self.config.steps - book.steps if self.config.steps else math.inf
            model.learn(left, callback, log_interval=None, reset_num_timesteps=False)
        self.save()

    def _after_update(self) -> None:
        before = self._spent
        self._catch_up()
        is_due = self._crossed(self._last_evaluated(), self.config.evaluation.times)
        if is_due:
            self._evaluate()
        elif self.book.iterations == 1 and not self.config.evaluation.matches:
            # Much is learned before the first evaluation, so a few matches show where curves start.
            self._record_rates("strength", self._measure(0))
        is_overdue = self.book.iterations % LOG_ITERATIONS == 1
        if is_due or is_overdue or self._crossed(before, LOG_POINTS):
            self._record_play()
            self.logger.dump(self.book.steps)
        if is_due or monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()
        self.model.progress = self.book.progress
        self._report()
        self.model.should_stop |= self.is_finished or self.interrupts.is_pending

    def save(self) -> None:
        """The resume state goes last: whatever is newer than it gets written again."""
        self._saved_at = monotonic()
        self._save_agent(self.folder.latest)
        if not self.book.evaluations:
            self._save_agent(self.folder.best)
        resume.save(self.folder.resume, self.model, self.book)
        self.folder.describe(self.config, self._figures())

    def finish(self) -> None:
        """Measure the best checkpoint on fresh deals."""
        if not self.book.final:
            calibrate(self.folder.best, self.config)
            best = load_agent(self.folder.best, self.config.game)
            self.book.final = self.evaluator.measure(
                best, FINAL, self.book.steps, self.model.threads
            )
            self._record_rates("final", self.book.final)
            self.logger.dump(self.book.steps)
            self.save()

    def _catch_up(self) -> None:
        """Bring the logbook up to date."""
        book, now = self.book, monotonic()
        # A sitting's first iteration is left out of the time, because it may have had to compile.
        book.seconds += now - (self._tick or now)
        book.steps, book.iterations = self.model.num_timesteps, self.model.iterations
        book.final = {}
        progress, spent = book.anchor
        book.progress = float(np.interp(self._spent, [spent, self.config.budget], [progress, 1]))
        self._tick = now

    def _last_evaluated(self) -> float:
        return getattr(self.book.evaluations[-1], self.unit) if self.book.evaluations else 0

    def _crossed(self, before: float, parts: int) -> bool:
        """Whether one of `parts` equal parts of the budget was completed since `before`."""
        then, now = (
            math.floor(parts * min(x / self.config.budget, 1)) for x in (before, self._spent)
        )
        return now > then

    def _evaluate(self) -> None:
        book, settings = self.book, self.config.evaluation
        if self._crossed(self._last_evaluated(), settings.snapshots):
            self._save_agent(self.folder.snapshot(book.steps))
        rates = self._measure(book.steps - (book.evaluations[-1].steps if book.evaluations else 0))
        book.evaluations.append(
            Measurement(steps=book.steps, seconds=book.seconds, win_rates=rates)
        )
        # Picking the highest rate would pick luck. The newest is best unless it is clearly worse.
        # Beating `random` more often is no sign of strength, so that yardstick picks nothing.
        first = next(iter(rates))
        record = max(it.win_rates[first].low for it in book.evaluations)
        if rates[first].high >= record or plain_name(first) == "random":
            book.best_steps = book.steps
            self._save_agent(self.folder.best)
        self._record_rates("strength", rates)
        self.model.workers[0].rollout.stopwatch.lap("evaluation")

    def _measure(self, steps: int) -> dict[str, Estimate]:
        agent = TrainedAgent(self.model.agent_actor.for_play())
        return self.evaluator.measure(agent, DURING, steps, self.model.threads)

    def _save_agent(self, path: Path) -> None:
        save_actor(path, self.model.agent_actor, steps=self.book.steps, seed=self.config.seed)

    def _record_settings(self) -> None:
        settings = {
            key: value if isinstance(value, int | float | str) else str(value)
            for key, value in flattened(self.config).items()
            if value is not None and key not in _LONG_LISTS
        }
        metrics = {f"final/{name}": 0.0 for name in self.config.evaluation.against}
        self.logger.record("hparams", HParam(settings, metrics))
        self.logger.dump(0)

    def _record_rates(self, section: str, rates: dict[str, Estimate]) -> None:
        for name, rate in rates.items():
            for suffix, value in zip(("", "_low", "_high"), rate, strict=True):
                self.logger.record(f"{section}/{name}{suffix}", value)

    def _record_play(self) -> None:
        rollout, record = self.model.workers[0].rollout, self.logger.record
        with np.errstate(all="ignore"):  # A short rollout may have nothing to divide by.
            habits = rollout.habits()
        for name, value in habits.items():
            if np.isfinite(value):
                record(f"play/{name}", float(value))
        if len(endings := rollout.rounds.endings):
            for number, name in enumerate(knowledge_of(self.config.game).oracle.endings):
                record(f"endings/{name}", float((endings == number).mean()))
        (steps, seconds), self._logged = self._logged, (self.book.steps, self.book.seconds)
        if self.book.seconds > seconds:
            record("time/steps_a_second", (self.book.steps - steps) / (self.book.seconds - seconds))
            for name, spent in rollout.stopwatch.seconds.items():
                record(f"time/share_{name}", spent / rollout.stopwatch.seconds.total())
        record("time/minutes", self.book.seconds / 60)
        rollout.stopwatch.seconds.clear()

    def _figures(self) -> dict[str, object]:
        def spelled(rates: dict[str, Estimate]) -> dict[str, object]:
            return {name: rate._asdict() for name, rate in rates.items()}

        return {
            **self.book.model_dump(include={"steps", "seconds", "best_steps"}),
            "device": str(self.model.device),
            "finished": bool(self.book.final),
            "final": spelled(self.book.final),
            "evaluations": [
                it.model_dump() | {"win_rates": spelled(it.win_rates)}
                for it in self.book.evaluations
            ],
        }

    def _report(self) -> None:
        if self.on_status is not None:
            book, done = self.book, min(self._spent / self.config.budget, 1)
            left = book.seconds * (1 - done) / done if done and book.seconds else math.nan
            rates = book.evaluations[-1].win_rates if book.evaluations else {}
            self.on_status(Status(done, book.steps, left, rates))
