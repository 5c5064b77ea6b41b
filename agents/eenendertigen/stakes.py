"""The chance of winning under the house rules that change what a round costs.

No formula came close enough for those, so matches are simulated, without cards: chance picks who
ends each round and who has the lowest hand, as often as in the self-play of `expert` and the
champion. That is too slow for training, whose rewards keep to the plain formula.
"""

import functools

import numpy as np

from kaartspel.agents.eenendertigen import chances
from kaartspel.envs.eenendertigen.rules import left_of, settle
from kaartspel.envs.eenendertigen.state import ALL_LOSE, SEATS, STATE
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.seeds import mix

# By place, from the first to move: the odds of ending the round, and of having the lowest hand.
ENDS, LOSES = 1 / (1 + 0.5 * np.arange(SEATS)), 1 + 0.17 * np.arange(SEATS)
PASSERS_RISK = 0.33  # The factor for those odds of the player who passed first.
# The same between two players, by place. The champion passes on less than `expert` when it moves
# first, which puts their matches over 5 points apart, so these are fitted to lie halfway.
DUEL_RISKS = np.array([0.575, 0.25])
# By the number of players still in: how often a round ends by verbied, and has two lowest hands.
CALLS = np.array([0, 0, 0.155, 0.235, 0.275, 0.3, 0.31, 0.32, 0.33])
TIES = np.array([0, 0, 0.12, 0.14, 0.17, 0.19, 0.2, 0.21, 0.22])
ROUNDS = 150_000  # About as many are simulated for a position, which takes some milliseconds.
FEWEST_MATCHES = 2500


def win_chances(states: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """As `chances.win_chances`, which is right where none of these house rules is left to apply."""
    chances.win_chances(states, rows, out)
    s = states[rows]
    has_chance = s["last_chance"] & (s["spared"] == 0)
    rules = np.column_stack([s["wrong_pass"], s["after_31"] == ALL_LOSE, has_chance])
    for i in np.flatnonzero(rules.any(axis=1) & ~s["is_over"] & ~s["highest_wins"]).tolist():
        lives, dealer, players = s["lives"][i].tolist(), int(s["dealer"][i]), int(s["players"][i])
        order = [(dealer + 1 + place) % players for place in range(players)]
        seats = [seat for seat in order if lives[seat]]
        out[i, seats] = _simulated(tuple(lives[seat] for seat in seats), *rules[i].tolist())


@functools.lru_cache(4096)
def _simulated(
    lives: tuple[int, ...], wrong_pass: bool, all_lose: bool, last_chance: bool
) -> np.ndarray:
    """Each seat's share of the wins, when the last of them deals."""
    start, wins = np.zeros(1, STATE), np.zeros(len(lives))
    start["players"], start["dealer"] = len(lives), len(lives) - 1
    start["wrong_pass"], start["last_chance"] = wrong_pass, last_chance
    start["after_31"], start["lives"][0, : len(lives)] = ALL_LOSE * all_lose, lives
    _play_matches(start, max(ROUNDS // (sum(lives) + 2), FEWEST_MATCHES), wins)
    return wins / wins.sum()


@entry
def _play_matches(start: np.ndarray, matches: int, wins: np.ndarray) -> None:
    states, seats, odds = start.copy(), np.empty(SEATS, np.int64), np.empty(SEATS)
    for match in range(matches):
        states[0] = start[0]
        s = states[0]
        while not s.is_over:
            size = chances.list_seats(s, seats)
            s.round += 1
            _play_round(s, seats[:size], odds[:size], mix(match, s.round))
            settle(s)
            s.dealer = left_of(s, s.dealer)
        for seat in range(s.players):
            wins[seat] += s.payoffs[seat]


@kernel
def _play_round(s: Struct, seats: np.ndarray, odds: np.ndarray, seed: int) -> None:
    """Fill `round_points` for the `seats` that are still in, listed as they move."""
    ender = _pick(ENDS[: len(seats)], _uniform(seed, as_int(0)))
    has_called = _uniform(seed, as_int(1)) < CALLS[len(seats)]
    is_tie = _uniform(seed, as_int(2)) < TIES[len(seats)] and len(seats) > 1 + has_called
    takes_all = has_called and s.after_31 == ALL_LOSE
    for place, seat in enumerate(seats):
        odds[place] = LOSES[place]
        s.round_points[seat] = -1 if takes_all and place != ender else 0
    odds[ender] *= 0 if has_called else DUEL_RISKS[ender] if len(seats) == 2 else PASSERS_RISK
    for loser in range(1 + is_tie):
        place = _pick(odds, _uniform(seed, 3 + loser))
        odds[place], s.round_points[seats[place]] = 0, -2 if s.wrong_pass and place == ender else -1


@kernel
def _uniform(seed: int, label: int) -> float:
    return mix(seed, label) / 2.0**63


@kernel
def _pick(odds: np.ndarray, uniform: float) -> int:
    left, place = uniform * odds.sum(), 0
    while left >= odds[place] and place < len(odds) - 1:
        left, place = left - odds[place], place + 1
    return place
