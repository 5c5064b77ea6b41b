"""The rollout buffer: a list of decisions and their legal moves, with no padding."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.decisions import DecisionInputs, moves_of
from kaartspel.agents.features.inputs import Inputs
from kaartspel.train.config import MOVES_A_DECISION
from kaartspel.train.ppo.hidden import Hidden, HiddenInputs

FLOOR = 0.2  # Added to the size of each advantage, so that no decision's weight gets extreme.
FEWEST_SAMPLED = 16  # Of fewer decisions than this, the policy learns from all.


class Targets(NamedTuple):
    """What the loss needs to know of each decision of a rollout."""

    usable: np.ndarray  # The decisions whose outcome came within the rollout.
    advantages: np.ndarray  # Normalised to a mean of 0 and a deviation of 1.
    values: np.ndarray
    returns: np.ndarray
    wins: np.ndarray  # What the estimate of the winning chance should have been.


class NetworkInputs(NamedTuple):
    """The networks' inputs for some decisions. The policy learns from only a part of them."""

    positions: np.ndarray  # Of the decisions that the policy learns from,
    moves: np.ndarray  # with their legal moves,
    starts: np.ndarray  # and where those of each start.
    critic_inputs: np.ndarray  # For every decision.
    lineups: np.ndarray  # For every decision that has one.


class LossInputs(NamedTuple):
    """What else the loss needs of those decisions. Threads join theirs array by array."""

    # For each decision that the policy learns from:
    advantages: np.ndarray
    weights: np.ndarray  # How many decisions it stands for.
    counts: np.ndarray  # How many legal moves it had,
    picks: np.ndarray  # and the place among those of the one that was made.
    # For each of their legal moves:
    log_probs: np.ndarray
    # For every decision:
    returns: np.ndarray
    wins: np.ndarray
    is_kept: np.ndarray  # Whether the policy learns from it.


class RolloutBuffer:
    """One thread's decisions, in the order in which they were made."""

    def __init__(self, inputs: Inputs, hidden: HiddenInputs, capacity: int) -> None:
        self.games, self.seats, self.picks = np.empty((3, capacity), np.int64)
        self.positions = np.empty((capacity, len(inputs.position.computed)), np.float32)
        self.starts = np.zeros(capacity + 1, np.int64)
        self.moves = np.empty((MOVES_A_DECISION * capacity, len(inputs.move.computed)), np.float32)
        self.log_probs = np.empty(len(self.moves), np.float32)
        width = self.positions.shape[1] + len(hidden.names)
        self.critic_inputs = np.empty((capacity, width), np.float32)
        self.lineups = np.empty((capacity, *hidden.lineup), np.int16)
        self.size = 0

    def reserve(self, actions: np.ndarray, starts: np.ndarray) -> DecisionInputs:
        """Room for the next decisions, in which their inputs are to be written before `add`."""
        first, positions = self.starts[self.size], self.positions[self.size :]
        if first + len(actions) > len(self.moves):
            room = 3 * (first + len(actions)) // 2
            self.moves = np.resize(self.moves, (room, self.moves.shape[1]))
            self.log_probs = np.resize(self.log_probs, room)
        moves = self.moves[first : first + len(actions)]
        self.starts[self.size : self.size + len(starts)] = first + starts
        return DecisionInputs(positions[: len(starts) - 1], moves, actions, starts)

    def add(
        self,
        games: np.ndarray,
        seats: np.ndarray,
        picks: np.ndarray,
        log_probs: np.ndarray,
        hidden: Hidden,
    ) -> None:
        """Note who made the reserved decisions, what they picked, and what they could not see."""
        span, first = slice(self.size, self.size + len(games)), self.starts[self.size]
        self.games[span], self.seats[span], self.picks[span] = games, seats, first + picks
        self.log_probs[first : first + len(log_probs)] = log_probs
        np.concatenate([self.positions[span], *hidden.for_critic], 1, out=self.critic_inputs[span])
        self.lineups[span] = hidden.lineups
        self.size = span.stop

    def sample(
        self, decisions: np.ndarray, targets: Targets, keep: float, generator: np.random.Generator
    ) -> tuple[NetworkInputs, LossInputs]:
        """The policy gets about a share `keep` of the `decisions`."""
        chosen, weights = by_advantage(targets.advantages[decisions], keep, generator)
        kept, lineups = decisions[chosen], self.lineups.take(decisions, axis=0)
        moves, starts = moves_of(kept, self.starts)
        inputs = NetworkInputs(
            positions=self.positions.take(kept, axis=0),
            moves=self.moves.take(moves, axis=0),
            starts=starts,
            critic_inputs=self.critic_inputs.take(decisions, axis=0),
            lineups=lineups[lineups[:, 0, 0] >= 0],
        )
        return inputs, LossInputs(
            advantages=targets.advantages[kept],
            weights=weights,
            counts=starts[1:] - starts[:-1],
            picks=self.picks[kept] - self.starts[kept],
            log_probs=self.log_probs[moves],
            returns=targets.returns[decisions],
            wins=targets.wins[decisions],
            is_kept=chosen,
        )


def by_advantage(
    advantages: np.ndarray, keep: float, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Whether to keep each decision, favouring large advantages, and weights that undo that."""
    sizes = np.abs(advantages) + np.float32(FLOOR)
    chances = np.minimum(keep * sizes / sizes.mean(), 1)
    if keep == 1 or len(sizes) < FEWEST_SAMPLED:
        chances[:] = 1
    chosen = generator.random(len(sizes)) < chances
    return chosen, 1 / chances[chosen]
