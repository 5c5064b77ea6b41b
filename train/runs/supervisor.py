"""Between iterations: keeping to the budget, logging, evaluating and saving."""

import math
from collections.abc import Callable
from pathlib import Path
from time import monotonic
from typing import NamedTuple

import numpy as np
from stable_baselines3.common.logger import HParam, Logger

from kaartspel.agents.factories import trusted
from kaartspel.agents.loading import plain_name
from kaartspel.agents.networks.actor import Actor, checkpoint_of, save_actor
from kaartspel.agents.portable import PortableAgent
from kaartspel.arena.entrants import Entrant
from kaartspel.arena.intervals import Estimate
from kaartspel.envs.engine.registry import game_spec
from kaartspel.train.config_files import flattened
from kaartspel.train.learners import Diverged, Learner, Progress
from kaartspel.train.machine import checked_device
from kaartspel.train.runs import resume
from kaartspel.train.runs.calibration import calibrate
from kaartspel.train.runs.evaluation import DURING, FINAL, Evaluator
from kaartspel.train.runs.folder import Measurement, RunFolder
from kaartspel.train.runs.resume import Logbook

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
        actor: Actor,
        learner: Learner,
        evaluator: Evaluator,
        folder: RunFolder,
        book: Logbook,
        logger: Logger,
        on_status: Callable[[Status], None] | None,
    ) -> None:
        self.actor, self.learner = actor, learner
        self.evaluator, self.config = evaluator, evaluator.config
        self.folder, self.book, self.logger, self.on_status = folder, book, logger, on_status
        self._evaluating = 0.0  # The seconds that this has taken in this sitting.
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

    def learn(self, should_stop: Callable[[], bool]) -> None:
        """Iterate until the budget is spent, or until `should_stop` says so."""
        book = self.book
        if not book.iterations:
            self._record_settings()
            # Before any agent, so that a folder with agents and no resume state has lost it.
            resume.save(self.folder.resume, self.actor, self.learner, book)
            if self.config.start_from:
                self._save_agent(self.folder.start)
                self._save_agent(self.folder.best)
        self._report()
        while not self.is_finished and not should_stop():
            self._iterate()
            self._report()
        self.save()

    def _iterate(self) -> None:
        book, before = self.book, self._spent
        steps = self.learner.iterate(
            progress := Progress(book.iterations + 1, book.steps, book.progress)
        )
        if not all(it.isfinite().all() for it in self.actor.parameters()):
            raise Diverged(progress, self.config)
        self._catch_up(steps)
        is_due = self._crossed(self._last_evaluated(), self.config.evaluation.times)
        if is_due:
            self._evaluate()
        elif self.book.iterations == 1 and not self.config.evaluation.matches:
            # Much is learned before the first evaluation, so a few matches show where curves start.
            self._record_rates("strength", self.evaluator.measure(self._agent(), DURING, 0))
        is_overdue = self.book.iterations % LOG_ITERATIONS == 1
        if is_due or is_overdue or self._crossed(before, LOG_POINTS):
            self._record_figures()
            self.logger.dump(self.book.steps)
        if is_due or monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        """The resume state goes last: whatever is newer than it gets written again."""
        self._saved_at = monotonic()
        self._save_agent(self.folder.latest)
        if not self.book.evaluations and not self.folder.start.exists():
            self._save_agent(self.folder.best)
        resume.save(self.folder.resume, self.actor, self.learner, self.book)
        self.folder.describe(self.config, self._figures())

    def finish(self) -> None:
        """Measure the best checkpoint on fresh deals, also against the agent that it came from."""
        book, folder, game = self.book, self.folder, self.config.game
        if not book.final:
            calibrate(folder.best, self.config)
            best = PortableAgent.pack(folder.best, game)
            if folder.start.exists() and book.best_steps:
                start = Entrant("the start of this run", PortableAgent.pack(folder.start, game))
                book.against_start, margin = self.evaluator.against(start, best, FINAL, book.steps)
                book.loss_to_start = -margin.value if margin.high < 0 else 0
            book.final = self.evaluator.measure(best, FINAL, book.steps)
            self._record_rates("final", self.book.final)
            self.logger.dump(self.book.steps)
            self.save()

    def _catch_up(self, steps: int) -> None:
        """Bring the logbook up to date."""
        book, now = self.book, monotonic()
        # A sitting's first iteration is left out of the time, because it may have had to compile.
        book.seconds += now - (self._tick or now)
        book.steps, book.iterations = book.steps + steps, book.iterations + 1
        book.final, book.against_start, book.loss_to_start = {}, None, 0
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
        book, settings, began = self.book, self.config.evaluation, monotonic()
        if self._crossed(self._last_evaluated(), settings.snapshots):
            self._save_agent(self.folder.snapshot(book.steps))
        steps = book.steps - (book.evaluations[-1].steps if book.evaluations else 0)
        if not book.evaluations and self.folder.start.exists():
            # The start can be the best too. Only now is it known how many matches to give it.
            start = PortableAgent.pack(self.folder.start, self.config.game)
            rates = self.evaluator.measure(start, DURING, steps)
            book.evaluations.append(Measurement(steps=0, seconds=0, win_rates=rates))
        rates = self.evaluator.measure(self._agent(), DURING, steps)
        book.evaluations.append(
            Measurement(steps=book.steps, seconds=book.seconds, win_rates=rates)
        )
        # Picking the highest rate would pick luck. The newest is best unless it is clearly worse.
        # Winning more often is no sign of strength against `random`, or in a game for points.
        first = next(iter(rates))
        record = max(it.win_rates[first].low for it in book.evaluations)
        for_points = game_spec(self.config.game).played_for == "points"
        if rates[first].high >= record or plain_name(first) == "random" or for_points:
            book.best_steps = book.steps
            self._save_agent(self.folder.best)
        self._record_rates("strength", rates)
        self._evaluating += monotonic() - began

    def _agent(self) -> PortableAgent:
        stored = checkpoint_of(self.actor)
        return PortableAgent(self.config.game, stored, self.actor.sample, tuple(trusted()))

    def _save_agent(self, path: Path) -> None:
        save_actor(path, self.actor, steps=self.book.steps, seed=self.config.seed)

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

    def _record_figures(self) -> None:
        record = self.logger.record
        for name, value in self.learner.figures().items():
            record(name, value)
        (steps, seconds), self._logged = self._logged, (self.book.steps, self.book.seconds)
        if (passed := self.book.seconds - seconds) > 0:
            record("time/steps_a_second", (self.book.steps - steps) / passed)
        record("time/minutes", self.book.seconds / 60)
        record("time/minutes_evaluating", self._evaluating / 60)

    def _figures(self) -> dict[str, object]:
        def spelled(rates: dict[str, Estimate]) -> dict[str, object]:
            return {name: rate._asdict() for name, rate in rates.items()}

        return {
            **self.book.model_dump(include={"steps", "seconds", "best_steps"}),
            "device": str(checked_device(self.config)),
            "finished": bool(self.book.final),
            "final": spelled(self.book.final),
            "against_start": (rate := self.book.against_start) and rate._asdict(),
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
