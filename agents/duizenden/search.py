"""What looking ahead needs of Duizenden: whole turns that end the round, and facts to tell."""

import numpy as np

from kaartspel.agents.duizenden import hands, ways_out
from kaartspel.agents.duizenden.oracle import ends_of
from kaartspel.agents.duizenden.ways_out import NO_WAY, STACK, Turn
from kaartspel.agents.rollouts import Playouts, Search
from kaartspel.envs.batch import Batch
from kaartspel.envs.duizenden.actions import ACTIONS, DISCARD, DRAW, KIND, TAKE
from kaartspel.envs.duizenden.legality import deck_is_spent, is_first_turn, list_actions
from kaartspel.envs.duizenden.rules import play
from kaartspel.envs.duizenden.state import CLAIMING, MOST_CARDS, POINTS, QUEEN_OF_SPADES
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.loops import NOBODY
from kaartspel.envs.worlds import copied

# Far beyond what a hand of thirty cards with four jokers takes.
MOST_STEPS, MOST_NODES = 1_000_000, 20_000


def lines(world: Batch, actions: list[int]) -> list[list[int]]:
    """For each of `actions` that can lead to the round's end in this turn, the best way there."""
    trail, found = copied(world.states, np.zeros(MOST_CARDS + 2, np.int64)), []
    line = np.empty(len(trail), np.int64)
    for action in actions:
        if action != DRAW and (length := _best_line(trail, action, line)) > 1:
            found.append(line[:length].tolist())
    return found


def facts(playouts: Playouts) -> dict[str, np.ndarray]:
    return {"next_takes": playouts.reply == TAKE}


@entry
def _best_line(trail: np.ndarray, first: int, best_line: np.ndarray) -> int:
    """Branch and bound. The rules make the moves; `ways_out` only says where to look."""
    seat, stack = trail[0].to_move, np.empty(STACK, np.int64)
    actions, bounds = np.empty((len(trail), ACTIONS), np.int64), np.empty((len(trail), ACTIONS))
    sizes, line = np.empty(len(trail), np.int64), np.empty(len(trail), np.int64)
    actions[0, 0], bounds[0, 0], sizes[0] = first, np.inf, 1
    depth, best, length = 0, -np.inf, 0
    for _ in range(MOST_NODES):
        while depth >= 0 and bounds[depth, _highest(bounds[depth], sizes[depth])] <= best:
            depth -= 1
        if depth < 0:
            break
        move = _highest(bounds[depth], sizes[depth])
        line[depth], bounds[depth, move] = actions[depth, move], -np.inf
        bound = _try(trail, depth, line[depth], seat, stack)
        if bound > best and trail[depth + 1].to_move == NOBODY:
            best, length = bound, depth + 1
            for i in range(length):
                best_line[i] = line[i]
        elif bound > best:
            depth += 1
            sizes[depth] = list_actions(trail[depth], actions[depth])
            for i in range(sizes[depth]):
                bounds[depth, i] = _try(trail, depth, actions[depth, i], seat, stack)
    return length


@kernel
def _highest(bounds: np.ndarray, size: int) -> int:
    best = 0
    for i in range(size):
        best = i if bounds[i] > bounds[best] else best
    return best


@kernel
def _try(trail: np.ndarray, depth: int, action: int, seat: int, stack: np.ndarray) -> float:
    """Play `action` into the next state, and give the most that `seat` can end the round with."""
    trail[depth + 1] = trail[depth]
    s = trail[depth + 1]
    play(s, action)
    lead = 2.0 * s.table_points[seat]
    for other in range(s.players):
        lead -= s.table_points[other]
    if s.to_move == NOBODY:
        for card in range(len(POINTS)):
            lead -= POINTS[card] * s.hand[seat, card]
        return lead
    if KIND[action] == DISCARD or is_first_turn(s):
        return -np.inf
    gain = ways_out.best_gain(_turn(s), stack, as_int(MOST_STEPS))
    return -np.inf if gain == NO_WAY else lead + gain


@kernel
def _turn(s: Struct) -> Turn:
    hand, swaps = hands.read_hand(s.hand[s.to_move]), 0
    for i in range(s.pile_size if s.phase == CLAIMING else 0):
        hand = hands.plus(hand, hands.single(as_int(s.pile[i])))
    for seat in range(s.players):
        swaps |= s.stand_ins[seat] * (seat != s.to_move)
    ends, drew_queen = ends_of(s, s.to_move), s.drawn == QUEEN_OF_SPADES
    return Turn(hand, ends, hands.widen(swaps), drew_queen, deck_is_spent(s), s.packs == 2)


SEARCH = Search(lines=lines, facts=facts, pool=192, stages=((12, 2), (96, 0)), caution=1.5)
