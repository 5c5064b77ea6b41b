"""The rewards of a rollout: for each round that ended, and for each move made."""

from typing import NamedTuple

import numpy as np

from kaartspel.agents.factories import import_factory
from kaartspel.agents.features.own import numbers_from
from kaartspel.common.errors import KaartspelError
from kaartspel.train.config import Reward


class Rounds(NamedTuple):
    """Rounds in the order in which they ended. Arrays of two dimensions are by round and seat."""

    steps: np.ndarray  # The step of the rollout in which each ended.
    games: np.ndarray
    points: np.ndarray
    margins: np.ndarray
    is_out: np.ndarray
    chance_gains: np.ndarray
    payoffs: np.ndarray
    is_over: np.ndarray
    endings: np.ndarray
    learns: np.ndarray  # Whether the policy played the seat.
    states: np.ndarray  # Each game's state after the round, when the next one has been dealt.

    @property
    def is_done(self) -> np.ndarray:
        """By round and seat: whether the match is now over for that seat."""
        return self.is_over[:, None] | self.is_out


class Rewards(NamedTuple):
    of_moves: np.ndarray  # By decision.
    of_rounds: np.ndarray  # By round and seat.
    ends: np.ndarray  # By round and seat: whether the episode ends there.


def rewards_of(weights: Reward, rounds: Rounds, positions: np.ndarray, made: np.ndarray) -> Rewards:
    """`positions` and `made` have the features, by name, of each decision and of its move."""
    of_moves = np.zeros(len(made), np.float32)
    for feature, charge in weights.charges.items():
        of_moves -= charge * made[feature] if feature in (made.dtype.names or ()) else 0
    of_rounds = weights.chance * rounds.chance_gains + weights.margin * rounds.margins
    of_rounds += weights.win * rounds.payoffs
    if weights.per_move and len(of_moves):
        of_moves += _own(weights.per_move, of_moves.shape, positions, made)
    if weights.per_round and len(of_rounds):
        of_rounds += _own(weights.per_round, of_rounds.shape, rounds)
    return Rewards(of_moves, of_rounds.astype(np.float32), rounds.is_done | (weights.win == 0))


def _own(name: str, shape: tuple[int, ...], *arguments: object) -> np.ndarray:
    rewards = numbers_from(name, import_factory(name), *arguments)
    if rewards.shape != shape:
        raise KaartspelError(f"{name} must give rewards of shape {shape}, not {rewards.shape}")
    return rewards
