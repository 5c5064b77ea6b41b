"""One thread's share of the games: playing a rollout on them, and paying the seats that learn."""

from collections import Counter
from collections.abc import Sequence
from time import perf_counter

import numpy as np
import torch

from kaartspel.agents.features import as_records
from kaartspel.agents.games import GAME_AGENTS
from kaartspel.agents.network import move_rows
from kaartspel.agents.picking import pick_sampled
from kaartspel.envs.agent import Agent, legal_actions
from kaartspel.envs.batch import Batch
from kaartspel.envs.errors import KaartspelError
from kaartspel.envs.learner import round_margins
from kaartspel.envs.seeds import SEEDS
from kaartspel.train.advantages import Chains
from kaartspel.train.buffer import RaggedBuffer
from kaartspel.train.config import Config
from kaartspel.train.policy import Policy

LEARNER = 0  # The other controllers are 1 + an index into the rollout's opponents.


class Stopwatch:
    """Adds up where the time goes."""

    def __init__(self) -> None:
        self.seconds: Counter[str] = Counter()
        self._since = perf_counter()

    def lap(self, name: str | None) -> None:
        """Charge the time since the last lap to `name`, or to nothing."""
        before, self._since = self._since, perf_counter()
        if name:
            self.seconds[name] += self._since - before  # type: ignore[assignment]


class Tables:
    def __init__(self, config: Config, games: int, generator: np.random.Generator) -> None:
        self.config, self.kit, self.generator = config, GAME_AGENTS[config.game], generator
        self.batch = Batch.mixed(config.game, np.zeros(games, np.int64), config.variants())
        self.seats = self.batch.settings.players
        self.controllers = np.zeros((games, self.seats), np.int64)
        self.buffer = RaggedBuffer(self.kit, games * config.ppo.n_steps)
        self.stopwatch = Stopwatch()
        self._rows = np.arange(games)
        self._restart(self._rows)

    def collect(self, policy: Policy, opponents: Sequence[Agent]) -> None:
        """Make `n_steps` unforced decisions in every game, whoever is to move."""
        shape = len(self.batch), self.seats, len(self.buffer.picks)
        self.rewards, self.results = Chains(*shape), Chains(*shape)
        self.buffer.size, self.finished_rounds = 0, [self.batch.raw[:0]]
        self._chances = self._estimate_chances(self._rows)
        self.stopwatch.lap(None)
        for _ in range(self.config.ppo.n_steps):
            movers = self.controllers[self._rows, self.batch.to_move]
            actions = np.empty(len(movers), np.int64)
            for controller in np.flatnonzero(np.bincount(movers)).tolist():
                rows = np.flatnonzero(movers == controller)
                if controller == LEARNER:
                    actions[rows] = self._decide(policy, rows)
                else:
                    actions[rows] = opponents[controller - 1].act(*self.batch.observe(rows))
                    self.stopwatch.lap("opponents")
            self._play(actions)

    def habits(self) -> dict[str, float]:
        """How the last rollout was played, in a card player's terms."""
        buffer, features = self.buffer, self.kit.features
        positions = as_records(buffer.positions[: buffer.size], features.position)
        moves = as_records(buffer.moves[buffer.picks[: buffer.size]], features.move)
        rounds = np.concatenate(self.finished_rounds).view(self.batch.spec.state)[:, 0]
        return self.kit.oracle.habits(positions, moves, rounds, self._learning_share())

    def _learning_share(self) -> float:
        seated = np.arange(self.seats) < self.batch.states["players"][:, None]
        return float((self.controllers[seated] == LEARNER).mean())

    def _decide(self, policy: Policy, rows: np.ndarray) -> np.ndarray:
        buffer, oracle = self.buffer, self.kit.oracle
        observations, masks = self.batch.observe(rows)
        span, choices = buffer.reserve(*legal_actions(masks))
        self.stopwatch.lap("games")
        self.kit.features.fill(observations, choices)
        oracle.reveal(self.batch.states, rows, as_records(buffer.hidden[span], oracle.hidden))
        self.stopwatch.lap("features")
        with torch.no_grad():
            logits = policy.logits(choices.positions, choices.moves, move_rows(choices.starts))
        picks, buffer.log_probs[span] = pick_sampled(
            logits.cpu().numpy(), choices.starts, self.generator.random(len(rows))
        )
        buffer.picks[span] = buffer.starts[span.start] + picks
        self.stopwatch.lap("acting")
        for chains in (self.rewards, self.results):
            chains.link(rows, self.batch.to_move[rows], np.arange(span.start, span.stop))
        wasted = as_records(choices.moves, self.kit.features.move)["wasteful"][picks]
        self.rewards.rewards[span] = -self.config.reward.waste * wasted
        return choices.actions[picks]

    def _play(self, actions: np.ndarray) -> None:
        played = self.batch.rounds_played.copy()
        if not self.batch.step(actions, skip_forced=True).all():
            raise KaartspelError("one of opponents.agents played an illegal action")
        ended = np.flatnonzero(self.batch.rounds_played != played)
        if len(ended):
            self._settle(ended)
        self.stopwatch.lap("games")

    def _settle(self, rows: np.ndarray) -> None:
        """Pay for the rounds that just ended in `rows`."""
        batch, weights = self.batch, self.config.reward
        is_over, payoffs = batch.is_over[rows, None], batch.payoffs[rows]
        chances = np.where(is_over, payoffs, self._estimate_chances(rows))
        rewards = weights.chance * (chances - self._chances[rows]) + weights.win * payoffs
        rewards += weights.margin * round_margins(batch, rows)
        is_done = is_over | batch.is_out[rows]
        self.rewards.pay(rows, rewards, is_done | (weights.win == 0))
        self.results.pay(rows, payoffs, is_done)
        self.finished_rounds.append(batch.raw[rows])
        self._restart(rows[is_over[:, 0]])
        self._chances[rows] = self._estimate_chances(rows)

    def _estimate_chances(self, rows: np.ndarray) -> np.ndarray:
        chances = np.zeros((len(rows), self.seats))
        self.kit.oracle.win_chances(self.batch.states, rows, chances)
        return chances

    def _restart(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        opponents = self.config.opponents
        weights = np.array([opponents.current, opponents.pool, *opponents.agents.values()])
        self.batch.reset(self.generator.integers(SEEDS, size=len(rows)), rows)
        self.controllers[rows] = self.generator.choice(
            len(weights), (len(rows), self.seats), p=weights / weights.sum()
        )
        self.controllers[rows, self.generator.integers(self.batch.states["players"][rows])] = (
            LEARNER
        )
