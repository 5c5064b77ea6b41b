"""The rollout: one thread's share of the games, played by the policy and its opponents."""

import math
from collections import Counter
from collections.abc import Sequence
from time import perf_counter

import numpy as np

from kaartspel.agents.games import knowledge_of
from kaartspel.agents.named_features import as_records
from kaartspel.agents.networks.actor import Actor
from kaartspel.agents.networks.trained import Network, TrainedAgent
from kaartspel.agents.picking import pick_sampled
from kaartspel.agents.portable import PortableAgent
from kaartspel.common.errors import KaartspelError
from kaartspel.envs.batch import Batch
from kaartspel.envs.loops import NO_ACTION
from kaartspel.envs.seats.players import Player, fresh_copy
from kaartspel.envs.seeds import SEEDS
from kaartspel.train.config import Config
from kaartspel.train.ppo.buffer import RolloutBuffer
from kaartspel.train.ppo.policy import Policy
from kaartspel.train.ppo.rewards import Rounds, rewards_of

# A seat's controller says who plays it: the learner, or 1 + a place in the list of opponents.
LEARNER = 0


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


class Rollout:
    """After `collect`, `buffer` has the decisions, `rounds` the rounds that ended, and `rewards`.

    `sizes[i]` is the number of decisions that had been made before step `i`. All randomness follows
    from the seed, the thread's `number` and the iteration, so a resume needs no generator states.
    """

    def __init__(
        self, config: Config, number: int, policy: Policy, opponents: Sequence[PortableAgent]
    ) -> None:
        self.config, self.number = config, number
        self._hidden, inputs = policy.hidden, policy.inputs
        self.generator = np.random.default_rng([config.seed, 1 + number, 0])
        games = len(range(number, config.ppo.games, config.workers))
        self.buffer = RolloutBuffer(inputs, policy.hidden, games * config.ppo.n_steps)
        self._named = [
            Player(fresh_copy(it.load(0)) if it.is_object else it.load(config.seed))
            for it in opponents
        ]
        self.needs_games = any(player.needs_games for player in self._named)
        self._mix, self._oracle = config.mix(), knowledge_of(config.game).oracle
        self.batch = Batch(config.game, np.zeros(games, np.int64), **self._mix.largest.model_dump())
        self.batch.keep_history(
            max([inputs.blueprint.history, *(it.history for it in self._named)])
        )
        if self.needs_games:
            self.batch.keep_games()
        self.controllers = np.zeros((games, self.batch.settings.players), np.int64)
        self.stopwatch, self._has_features = Stopwatch(), inputs.has_features
        sides = inputs.position.computed, inputs.move.computed
        self._records = [np.dtype([(name, np.float32) for name in side]) for side in sides]
        seats = config.opponents
        weights = np.array([seats.current, seats.pool, *seats.agents.values()])
        self._odds, self._is_self_play = weights / weights.sum(), not weights[1:].any()
        self.restart(np.arange(games))

    def collect(
        self, network: Network, pool: Sequence[Actor], iteration: int, share: float
    ) -> None:
        """Make `n_steps` moves, and any that are then forced, in the first `share` of the games."""
        self.stopwatch.lap(None)
        self.generator = np.random.default_rng(
            seed := [self.config.seed, 1 + self.number, iteration]
        )
        # One past self at a time, because every extra network makes the batches smaller.
        past = pool[int(self.generator.integers(len(pool)))].for_play() if pool else network
        opponents = [Player(TrainedAgent(past, 0, sample=True)), *self._named]
        for number, opponent in enumerate(opponents):
            opponent.seed(*seed, number)
        self._rows = np.arange(math.ceil(share * len(self.batch)))
        self._win_chances = self._estimate_win_chances(self._rows)
        self.buffer.size, self.sizes = 0, np.zeros(self.config.ppo.n_steps + 1, np.int64)
        ended: list[tuple[np.ndarray, ...]] = []
        for step in range(self.config.ppo.n_steps):
            played = self.batch.rounds_played.copy()
            actions = self._actions(network, opponents)
            if not self.batch.step(actions, self._rows, skip_forced=True).all():
                raise KaartspelError("one of opponents.agents played an illegal action")
            self.sizes[step + 1] = self.buffer.size
            rows = (self.batch.rounds_played != played).nonzero()[0]
            if len(rows) or not ended:
                ended.append(self._close_rounds(rows, step))
            self.stopwatch.lap("games")
        self.rounds = self._rounds(*map(np.concatenate, zip(*ended, strict=True)))
        self.rewards = rewards_of(self.config.reward, self.rounds, *self.made())

    def restart(self, rows: np.ndarray) -> None:
        """Draw the next match's deals, rules and opponents. One seat always learns."""
        generator, count = self.generator, len(rows)
        self.batch.reset(
            generator.integers(SEEDS, size=count), rows, self._mix.draw(count, generator)
        )
        if not self._is_self_play:
            shape = count, self.controllers.shape[1]
            self.controllers[rows] = generator.choice(len(self._odds), shape, p=self._odds)
            self.controllers[rows, generator.integers(self.batch.states["players"][rows])] = LEARNER

    def made(self) -> tuple[np.ndarray, np.ndarray]:
        """The inputs, by name, of each decision's position and of the move that was made."""
        buffer, (position, move) = self.buffer, self._records
        moves = buffer.moves.take(buffer.picks[: buffer.size], axis=0)
        return as_records(buffer.positions[: buffer.size], position), as_records(moves, move)

    def figures(self) -> dict[str, float]:
        """How the last rollout was played, in a card player's terms, and where the time went."""
        seated = np.arange(self.controllers.shape[1]) < self.batch.states["players"][:, None]
        share, seconds = (self.controllers[seated] == LEARNER).mean(), self.stopwatch.seconds
        figures = {f"time/share_{name}": it / seconds.total() for name, it in seconds.items()}
        seconds.clear()
        with np.errstate(all="ignore"):  # A short rollout may have nothing to divide by.
            if self._has_features:
                habits = self._oracle.habits(*self.made(), self.rounds.states, float(share))
                figures |= {f"play/{name}": it for name, it in habits.items()}
            for number, name in enumerate(self._oracle.endings):
                is_so = self.rounds.endings == number
                figures[f"endings/{name}"] = is_so.sum() / len(is_so)
        return {name: float(it) for name, it in figures.items() if np.isfinite(it)}

    def _actions(self, network: Network, opponents: Sequence[Player]) -> np.ndarray:
        if self._is_self_play:
            return self._decide(network, self._rows)
        movers = self.controllers[self._rows, self.batch.to_move[self._rows]]
        actions = np.empty(len(movers), np.int64)
        for controller in np.flatnonzero(np.bincount(movers)).tolist():
            rows = np.flatnonzero(movers == controller)
            if controller == LEARNER:
                actions[rows] = self._decide(network, rows)
            else:
                actions[rows] = _whole(opponents[controller - 1].act(self.batch, rows), len(rows))
                self.stopwatch.lap("opponents")
        return actions

    def _decide(self, network: Network, rows: np.ndarray) -> np.ndarray:
        """The policy's actions in `rows`. Those that were a real choice go into the buffer."""
        actions, observations, *legal = self.batch.choices(rows)
        self.stopwatch.lap("games")
        if not len(observations):
            return actions
        has_choice = actions == NO_ACTION
        rows, choices = rows[has_choice], self.buffer.reserve(*legal)
        network.inputs.fill(observations, choices, network.inputs.history_in(self.batch, rows))
        hidden = self._hidden.look(self.batch, rows, observations, self.generator)
        self.stopwatch.lap("features")
        logits, uniforms = network.logits(choices), self.generator.random(len(rows))
        picks, log_probs = pick_sampled(logits, choices.starts, uniforms)
        self.buffer.add(rows, self.batch.to_move[rows], picks, log_probs, hidden)
        actions[has_choice] = choices.actions[picks]
        self.stopwatch.lap("acting")
        return actions

    def _close_rounds(self, rows: np.ndarray, step: int) -> tuple[np.ndarray, ...]:
        """Restart finished matches, and note what `_rounds` needs. It does little, for the GIL."""
        batch = self.batch
        noted = batch.raw[rows], self.controllers[rows], self._win_chances[rows]
        if len(finished := rows[batch.is_over[rows]]):
            self.restart(finished)
        self._win_chances[rows] = after = self._estimate_win_chances(rows)
        return np.full(len(rows), step), rows, *noted, after

    def _rounds(self, *noted: np.ndarray) -> Rounds:
        steps, games, raw, controllers, before, after = noted
        then = self.batch.holding(raw.view(self.batch.spec.state)[:, 0])
        return Rounds(
            steps=steps,
            games=games,
            points=then.round_points,
            margins=then.round_margins(np.arange(len(games))),
            is_out=then.is_out,
            chance_gains=np.where(then.is_over[:, None], then.payoffs, after) - before,
            payoffs=then.payoffs.copy(),
            is_over=then.is_over,
            endings=then.states["ending"] if self._oracle.endings else np.zeros_like(games),
            learns=controllers == LEARNER,
            states=then.states,
        )

    def _estimate_win_chances(self, rows: np.ndarray) -> np.ndarray:
        win_chances = np.zeros((len(rows), self.controllers.shape[1]))
        if self._oracle.win_chances:  # Without it, only the end of the match changes the chance.
            self._oracle.win_chances(self.batch.states, rows, win_chances)
        return win_chances


def _whole(actions: np.ndarray, count: int) -> np.ndarray:
    if actions.shape != (count,) or actions.dtype.kind not in "iu":
        raise KaartspelError("one of opponents.agents did not give one action number for each row")
    return actions
