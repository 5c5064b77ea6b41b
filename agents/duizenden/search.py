"""What looking ahead needs of Duizenden: whole turns that end the round, and facts to tell."""

import numpy as np

from kaartspel.agents.duizenden import belief, hands, ways_out
from kaartspel.agents.duizenden.oracle import ends_of
from kaartspel.agents.duizenden.ways_out import BUDGET, NO_WAY, STACK, Turn
from kaartspel.agents.game_knowledge import Playouts, Search
from kaartspel.envs.batch import Batch
from kaartspel.envs.duizenden.actions import ACTIONS, DISCARD, DRAW, JOKERS, KIND, TAKE
from kaartspel.envs.duizenden.legality import deck_is_spent, is_first_turn, list_actions
from kaartspel.envs.duizenden.rules import play
from kaartspel.envs.duizenden.state import CLAIMING, MOST_CARDS, POINTS, QUEEN_OF_SPADES
from kaartspel.envs.engine.worlds import copied
from kaartspel.envs.jit import Struct, as_int, entry, kernel
from kaartspel.envs.loops import NOBODY

# The search may take this many steps for all first moves together, and this many for each one.
# Only hands of some 30 cards need more.
MOST_STEPS, MOST_FOR_ONE = 10_000_000, 500_000


def lines(world: Batch, actions: list[int]) -> list[list[int]]:
    """For each of `actions` that can lead to the round's end in this turn, the best way there."""
    trail, found = copied(world.states, np.zeros(MOST_CARDS + 2, np.int64)), []
    line, stack, left = np.empty(len(trail), np.int64), np.empty(STACK, np.int64), MOST_STEPS
    for action in sorted(set(actions) - {DRAW}, key=lambda action: (JOKERS[action], action)):
        stack[BUDGET] = allowed = min(left, MOST_FOR_ONE)
        if left > 0 and (length := _best_line(trail, action, stack, line)) > 1:
            found.append(line[:length].tolist())
        left -= allowed - stack[BUDGET]
    return [it for it in found if not world.spec.bases or _can_be_played(world, it)]


def _can_be_played(world: Batch, line: list[int]) -> bool:
    """Lines are found by the plain rules. A variant may forbid a step, or end the turn sooner."""
    trial = world.take([0])
    return all(
        (trial.to_move[0], trial.rounds_played[0]) == (world.to_move[0], world.rounds_played[0])
        and trial.step(np.array([action])).all()
        for action in line
    )


def facts(playouts: Playouts) -> dict[str, np.ndarray]:
    return {"next_takes": playouts.reply == TAKE}


@entry
def align(states: np.ndarray, rows: np.ndarray, actions: np.ndarray) -> None:
    """A take sinks the card that a draw would have got, so that later draws stay the same."""
    for i in range(len(rows)):
        s = states[rows[i]]
        for place in range(s.deck_top, s.deck_end - 1 if actions[i] == TAKE else 0):
            s.deck[place], s.deck[place + 1] = s.deck[place + 1], s.deck[place]


@entry
def _best_line(trail: np.ndarray, first: int, stack: np.ndarray, best_line: np.ndarray) -> int:
    """Fill `best_line` with the best way out that starts with `first`, and give its length.

    The rules make the moves, depth first, with a state for each depth in `trail`. `ways_out` says
    which moves can still reach the points aimed at, and the aim comes down until a line does.
    """
    seat, actions = trail[0].to_move, np.empty((len(trail), ACTIONS), np.int64)
    sizes, tried = np.empty(len(trail), np.int64), np.empty(len(trail), np.int64)
    actions[0, 0], sizes[0], aim, best, length = first, 1, np.inf, -np.inf, 0
    while aim > best and stack[BUDGET] > 0:
        depth, tried[0], lower = 0, 0, -np.inf
        while depth >= 0 and aim > best and stack[BUDGET] > 0:
            if tried[depth] == sizes[depth]:
                depth -= 1
                continue
            bound = _try(trail, depth, actions[depth, tried[depth]], seat, stack)
            tried[depth] += 1
            stack[BUDGET] -= 3
            if trail[depth + 1].to_move == NOBODY:
                if bound > best:
                    best, length = bound, depth + 1
                    for i in range(length):
                        best_line[i] = actions[i, tried[i] - 1]
            elif bound >= aim:
                depth += 1
                sizes[depth], tried[depth] = list_actions(trail[depth], actions[depth]), 0
            else:
                lower = max(lower, bound)
        aim = lower if aim > best else aim
    return length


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
    gain = ways_out.best_gain(_turn(s), stack)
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


SEARCH = Search(
    lines=lines,
    facts=facts,
    plausibility=belief.plausibility,
    has_long_rounds=True,
    align=align,
    pool=0,  # No pool comes near a hand of thirteen, and a lookahead finishes too few rounds.
)
