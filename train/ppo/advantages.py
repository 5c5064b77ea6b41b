"""Advantages (GAE) that follow each seat's own decisions, however the turns interleave."""

import numpy as np

from kaartspel.envs.jit import entry
from kaartspel.train.ppo.buffer import Targets
from kaartspel.train.ppo.rollout import Rollout

END = -1  # The seat's episode ended before its next decision.
OPEN = -2  # The rollout ended first; the decision only lends its value to the one before it.
WIN_LAMBDA = 0.95  # GAE's lambda for the chance of winning, which looks to the end of the match.


def targets_of(
    rollout: Rollout, values: np.ndarray, win_chances: np.ndarray, gamma: float, gae_lambda: float
) -> Targets:
    """`values` and `win_chances` are what the networks make of each decision now."""
    buffer, rounds, rewards = rollout.buffer, rollout.rounds, rollout.rewards
    movers = buffer.games[: buffer.size], buffer.seats[: buffer.size]
    events = *movers, rounds.games, rollout.sizes[rounds.steps + 1], len(rollout.batch)

    following, paid = trajectories(*events, rewards.of_rounds, rewards.ends)
    advantages = gae(following, paid + rewards.of_moves, values, gamma, gae_lambda)
    returns, usable = values + advantages, np.flatnonzero(following != OPEN)
    if len(usable) > 1:
        sample = advantages[usable]
        advantages = (advantages - sample.mean()) / (sample.std() + np.float32(1e-8))

    following, paid = trajectories(*events, rounds.payoffs, rounds.is_done)
    wins = win_chances + gae(following, paid, win_chances, 1.0, WIN_LAMBDA)
    return Targets(usable, advantages, values, returns, wins.clip(0, 1))


@entry
def trajectories(
    games: np.ndarray,
    seats: np.ndarray,
    round_games: np.ndarray,
    round_times: np.ndarray,
    game_count: int,
    rewards: np.ndarray,
    ends: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each decision, the same seat's next one, and what the rounds in between paid that seat.

    Round `r` ended when `round_times[r]` decisions had been made.
    """
    following, paid = np.full(len(games), OPEN), np.zeros(len(games), np.float32)
    latest, r = np.full((game_count, rewards.shape[1]), END), 0
    for now in range(len(games) + 1):
        while r < len(round_games) and round_times[r] == now:
            for seat in range(rewards.shape[1]):
                decision = latest[round_games[r], seat]
                if decision != END:
                    paid[decision] += rewards[r, seat]
                    if ends[r, seat]:
                        following[decision] = latest[round_games[r], seat] = END
            r += 1
        if now < len(games):
            if latest[games[now], seats[now]] != END:
                following[latest[games[now], seats[now]]] = now
            latest[games[now], seats[now]] = now
    return following, paid


@entry
def gae(
    following: np.ndarray, rewards: np.ndarray, values: np.ndarray, gamma: float, gae_lambda: float
) -> np.ndarray:
    advantages = np.zeros(len(values), np.float32)
    for now in range(len(values) - 1, -1, -1):
        then = following[now]
        if then != OPEN:
            future = 0.0 if then == END else values[then] + gae_lambda * advantages[then]
            advantages[now] = rewards[now] + gamma * future - values[now]
    return advantages
