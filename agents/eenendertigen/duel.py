"""The slow Eenendertigen features, mostly for the swapping between the last two players.

The *read hands* are 32 hands that the opponent is likely to hold, according to the agent's reader.
With each of them the round is solved as if both hands lay open, without the house rules.
"""

import numpy as np

from kaartspel.agents.eenendertigen import open_hands, reader
from kaartspel.agents.eenendertigen.belief import GUESSES, SCRATCH
from kaartspel.agents.eenendertigen.hands import Trio, after, read_slots
from kaartspel.agents.eenendertigen.open_hands import (
    AFTER,
    OWN,
    REPLIES,
    TABLES,
    THEIRS,
    UNDECIDED,
    both,
    flipped,
    outcome_at,
)
from kaartspel.envs.bits import count, has
from kaartspel.envs.eenendertigen.state import (
    ACTIONS,
    FIRST_SWAP,
    POINTS,
    RANKS,
    SWAPPING,
    THIRTY_ONE,
)
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.vectors import above, read_set

POSITION = {
    "known": "Your cards that everyone has seen.",
    "known_worth": "The most points that those cards have in one suit.",
    "read_worth": "The average worth of the opponent's read hands.",
    "read_spread": "The standard deviation of that worth.",
    "open_wins": "The share of read hands in which some move forces a win.",
    "open_loses": "The share of read hands in which every move is a forced loss.",
    "open_best": "The highest `open_wins` less `open_loses` of any move.",
}
MOVE = {
    "known": "Your cards that everyone has seen after the move.",
    "known_worth": "The most points that those cards have in one suit.",
    "known_suited": "Whether two of those cards share a suit.",
    "circling": "For a swap, the laps played beyond the fourth.",
    "read_ahead_now": "The share of read hands that you then beat, less those that beat you.",
    "read_ahead_reply": "The same after the opponent's reply.",
    "read_makes_31": "The share of read hands whose reply makes 31 or 32.",
    "read_gain": "The worth that the opponent's best swap gains, on average.",
    "loses_1": "The share of read hands in which it is a forced loss within one more turn.",
    "wins_2": "The share in which it forces a win within two more turns.",
    "loses_3": "The share in which it is a forced loss within three more turns.",
    "wins_4": "The share in which it forces a win within four more turns.",
    "open_wins": "The share in which it forces a win within eight turns or the lap limit.",
    "open_loses": "The share in which it is a forced loss within as many turns.",
    "open_regret": "How far its `open_wins` less `open_loses` is below the best move's.",
    "greedy_wins_2": "As `wins_2`, if the opponent answers with the swap that gains most.",
    "greedy_wins": "As `open_wins`, after that answer.",
    "greedy_loses": "As `open_loses`, after that answer.",
    "any_wins": "As `open_wins`, if the opponent answers a swap with a random swap.",
    "any_loses": "As `open_loses`, after such a random swap.",
    "shy_loses_1": "As `loses_1`, for a swap, if nobody passes first on less than 25.",
    "shy_wins_2": "As `wins_2`, on the same condition.",
    "shy_loses_3": "As `loses_3`, on the same condition.",
    "shy_wins_4": "As `wins_4`, on the same condition.",
}
DEPTH = 8  # The turns that the search looks ahead.
SHY = 50  # In half points: the least that a shy player passes first on.
PATIENCE = 4  # After this many laps, more swaps count as going round in circles.

# For each action, this keeps its outcome at each depth, and for each of the opponent's nine swaps
# the read hands in which that swap gains most.
_LINES = np.dtype(
    [("outcomes", np.int64, (ACTIONS, 1 + DEPTH)), ("greedy", np.int64, (ACTIONS, 9))]
)


@entry
def describe(
    observations: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    moves: np.ndarray,
    weights: np.ndarray,
) -> None:
    scratch, tables, lines = np.empty(1, SCRATCH), np.empty(1, TABLES), np.empty(1, _LINES)
    sums = np.empty(reader.SUMS, np.float32)
    for i in range(len(observations)):
        o, p, legal = observations[i], positions[i], slice(starts[i], starts[i + 1])
        if o.to_move == 0 and o.phase == SWAPPING:
            _in_sight(o, actions[legal], p, moves[legal])
        if reader.is_duel(o) and o.worth < THIRTY_ONE:
            reader.guess(o, weights, sums, scratch[0])
            hand, pot, t = read_slots(o.hand_slots), read_slots(o.pot_slots), tables[0]
            open_hands.lay_out(hand, pot, scratch[0].guesses, t)
            _read(actions[legal], t, lines[0], p, moves[legal])
            _solve(o, actions[legal], t, lines[0], moves[legal])
            _sum_up(actions[legal], t, lines[0], p, moves[legal])
            _solve_shy(actions[legal], t, lines[0], moves[legal])


@kernel
def _in_sight(o: Struct, actions: np.ndarray, p: Struct, moves: np.ndarray) -> None:
    hand, pot, known = read_slots(o.hand_slots), read_slots(o.pot_slots), read_set(o.known[0])
    p.known, p.known_worth = count(known) / 2, _best_suit(hand, known)[0] / 15
    known |= read_set(o.pot)
    for move in range(len(actions)):
        m, mine = moves[move], after(hand, pot, actions[move])[0]
        points, suited = _best_suit(mine, known)
        m.known = (has(known, mine[0]) + has(known, mine[1]) + has(known, mine[2])) / 2
        m.known_worth, m.known_suited = points / 15, suited >= 2
        m.circling = (actions[move] >= FIRST_SWAP) * min(max(o.laps - PATIENCE, 0), 15) / 10


@kernel
def _best_suit(hand: Trio, known: int) -> tuple[int, int]:
    """The most points and the most cards that the `known` part of `hand` has in a suit."""
    best = suited = 0
    for card in hand:
        points = cards = 0
        for other in hand:
            counts = has(known, other) and other // RANKS == card // RANKS
            points, cards = points + POINTS[other] * counts, cards + counts
        best, suited = max(best, points), max(suited, cards)
    return best, suited


@kernel
def _wins(outcome: int) -> float:
    """Twice the share of the read hands in which the player wins."""
    return 2 * count(outcome & ~UNDECIDED) / GUESSES


@kernel
def _loses(outcome: int) -> float:
    return 2 * count(~outcome & UNDECIDED) / GUESSES


@kernel
def _read(actions: np.ndarray, t: Struct, lines: Struct, p: Struct, moves: np.ndarray) -> None:
    held, total, squares = t.worths[THEIRS], 0, 0
    for value in held:
        total, squares = total + value, squares + as_int(value) ** 2
    p.read_worth = (total / GUESSES - 44) / 14
    p.read_spread = np.sqrt(max(squares / GUESSES - (total / GUESSES) ** 2, 0)) / 8
    for move in range(len(actions)):
        m, action, gain, calls = moves[move], actions[move], 0, 0
        _find_greedy(action, t, lines.greedy[action])
        for i in range(GUESSES):
            gain, calls = gain + max(t.level[i] - held[i], 0), calls + (t.level[i] >= THIRTY_ONE)
        now, later = outcome_at(t.shown, AFTER[action]), outcome_at(t.passes, AFTER[action])
        m.read_makes_31, m.read_gain = 2 * calls / GUESSES, gain / GUESSES / 8
        m.read_ahead_now = (_wins(now) - _loses(now)) / 2
        m.read_ahead_reply = (_wins(later) - _loses(later)) / 2


@kernel
def _find_greedy(action: int, t: Struct, greedy: np.ndarray) -> None:
    """Mark the hands in which each swap gains most, and leave that worth in `t.level`."""
    for i in range(GUESSES):
        t.level[i] = 0
    for swap in range(9):
        hand = OWN[REPLIES[action, swap]]
        for i in range(GUESSES):
            t.level[i] = t.level[i] if t.level[i] > t.worths[hand, i] else t.worths[hand, i]
    for swap, reply in enumerate(REPLIES[action]):
        greedy[swap] = ~both(above(t.level, t.worths[OWN[reply]]))


@kernel
def _note(depth: int, actions: np.ndarray, t: Struct, lines: Struct) -> None:
    for action in actions:
        table = t.swapped if action >= FIRST_SWAP else t.passes
        lines.outcomes[action, depth] = outcome_at(table, AFTER[action])


@kernel
def _after_greedy(action: int, t: Struct, lines: Struct) -> int:
    at, theirs = AFTER[action], 0
    if action < FIRST_SWAP:
        return outcome_at(t.passes, at)
    for swap, reply in enumerate(REPLIES[action]):
        theirs |= outcome_at(t.swapped, reply) & lines.greedy[action, swap]
    goes_on = both(as_int(t.goes_on[at]))
    return flipped(theirs) & goes_on | outcome_at(t.shown, at) & ~goes_on


@kernel
def _solve(o: Struct, actions: np.ndarray, t: Struct, lines: Struct, moves: np.ndarray) -> None:
    turns_left = 2 * (o.max_laps - o.laps) - 1 - (o.dealer == 0)
    sees_limit = turns_left <= DEPTH  # Then every depth gets the exact outcome.
    if sees_limit:
        open_hands.solve_to_the_end(turns_left, t)
    else:
        open_hands.begin(t)
    for depth in range(1, DEPTH + 1):
        if not sees_limit:  # In the end we also need the positions after the other's reply.
            open_hands.deepen(depth, DEPTH + 1 - depth, t)
        _note(depth, actions, t, lines)
        for move in range(len(actions) * (depth == 1)):
            moves[move].greedy_wins_2 = _wins(_after_greedy(actions[move], t, lines))


@kernel
def _sum_up(actions: np.ndarray, t: Struct, lines: Struct, p: Struct, moves: np.ndarray) -> None:
    any_move, best = 0, -np.inf
    for move, action in enumerate(actions):
        m, by_depth, greedy = moves[move], lines.outcomes[action], _after_greedy(action, t, lines)
        m.loses_1, m.wins_2 = _loses(by_depth[1]), _wins(by_depth[2])
        m.loses_3, m.wins_4 = _loses(by_depth[3]), _wins(by_depth[4])
        m.open_wins, m.open_loses = _wins(by_depth[DEPTH]), _loses(by_depth[DEPTH])
        m.greedy_wins, m.greedy_loses = _wins(greedy), _loses(greedy)
        for swap in range(9 * (action >= FIRST_SWAP)):
            theirs = outcome_at(t.swapped, REPLIES[action, swap])
            m.any_wins += _loses(theirs) / 9
            m.any_loses += _wins(theirs) / 9
        any_move, best = any_move | by_depth[DEPTH], max(best, m.open_wins - m.open_loses)
    p.open_wins, p.open_loses, p.open_best = _wins(any_move), _loses(any_move), best / 2
    for m in moves:
        m.open_regret = best - m.open_wins + m.open_loses


@kernel
def _solve_shy(actions: np.ndarray, t: Struct, lines: Struct, moves: np.ndarray) -> None:
    open_hands.forbid_passes(as_int(SHY), t)
    open_hands.begin(t)
    for depth in range(1, 5):
        open_hands.deepen(depth, 4 - depth, t)
        _note(depth, actions, t, lines)
    for move, action in enumerate(actions):
        m, by_depth = moves[move], lines.outcomes[action]
        if action >= FIRST_SWAP:
            m.shy_loses_1, m.shy_wins_2 = _loses(by_depth[1]), _wins(by_depth[2])
            m.shy_loses_3, m.shy_wins_4 = _loses(by_depth[3]), _wins(by_depth[4])
