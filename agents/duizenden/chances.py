"""Each seat's chance of winning a match of Duizenden, from the totals.

The points by which a seat trails count for less, the more rounds are still to come. The figures
here were fitted to the champion's self-play at all table sizes, for targets of 100 to 10,000.
"""

import numpy as np

from kaartspel.envs.jit import entry

# Between two players: the leader's points a round, and the lead that one round's luck is worth, as
# a unit of log-odds. Both shrink at a larger table, by this power of the number of players.
POINTS_A_ROUND, LUCK_A_ROUND, CROWDING = 90, 104, 0.38
# A seat that catches up has to play longer, as if it needed this share of its arrears more.
ARREARS = 0.37
# A match takes this many rounds fewer than the average pace says, as one good round can end it.
SHORTCUT = 0.8
FEWEST_ROUNDS = 1.2  # Even a leader who is nearly there may need another round.


@entry
def win_chances(states: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    """Fill `out`, by row and seat, for rounds that have just been dealt. No card is looked at."""
    for i in range(len(rows)):
        s, chances = states[rows[i]], out[i]
        leader, shrink = s.totals[: s.players].max(), (2 / s.players) ** CROWDING
        chances[:] = 0
        for seat in range(s.players):
            behind = leader - s.totals[seat]
            rounds = (s.target - leader + ARREARS * behind) / (POINTS_A_ROUND * shrink) - SHORTCUT
            rounds = min(max(rounds, FEWEST_ROUNDS), s.max_rounds - s.rounds_played)
            luck = LUCK_A_ROUND * shrink * np.sqrt(rounds)
            chances[seat] = s.payoffs[seat] if s.is_over else np.exp(-behind / luck)
        chances /= chances.sum()
