"""Eenendertigen's `read_` features: those of `odds`, with the learned reader's likely hands."""

import numpy as np

from kaartspel.agents.eenendertigen import belief, odds, reader
from kaartspel.agents.features import named_floats
from kaartspel.envs.eenendertigen.state import BLIND
from kaartspel.envs.jit import entry, kernel
from kaartspel.envs.vectors import clear

_POSITION = named_floats(
    "next_worth next_spread next_suited next_pair others_lowest others_highest"
)
_MOVE = named_floats("""
    ahead_now ahead_reply next_makes_31 next_gain safe_reply best_reply tied_reply ahead_later
    next_drop_gain next_drop_31 next_blocks others_make_31 safe_now
""")
POSITION, MOVE = (" ".join(f"read_{it}" for it in kind.names or ()) for kind in (_POSITION, _MOVE))


def describe(*arrays: np.ndarray) -> None:
    _describe(reader.FACTORS, *arrays)  # As a constant, they would go stale in the kernel cache.


@entry
def _describe(
    factors: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    moves: np.ndarray,
) -> None:
    scratch, replies = np.empty(1, belief.SCRATCH), np.empty(odds.REPLIES, np.int64)
    own_positions, own_moves = np.empty(len(positions), _POSITION), np.empty(len(moves), _MOVE)
    clear(own_positions)
    clear(own_moves)
    for i in range(len(observations)):
        o, p, legal = observations[i], own_positions[i], slice(starts[i], starts[i + 1])
        if o.to_move != 0 or o.phase == BLIND:
            continue
        odds.begin(p, own_moves[legal])
        for seat in range(1, o.players):
            if o.lives[seat]:
                reader.guess(o, seat, belief.unseen_cards(o), factors, scratch[0])
                odds.face(o, seat, scratch[0].guesses, actions[legal], p, own_moves[legal], replies)
        odds.finish(own_moves[legal])
    _copy_to_last(own_positions.view(np.float32), positions.view(np.float32), len(positions))
    _copy_to_last(own_moves.view(np.float32), moves.view(np.float32), len(moves))


@kernel
def _copy_to_last(source: np.ndarray, target: np.ndarray, rows: int) -> None:
    """Into the last columns; both tables are flat."""
    narrow, wide = len(source) // max(rows, 1), len(target) // max(rows, 1)
    for row in range(rows):
        for column in range(narrow):
            target[(row + 1) * wide - narrow + column] = source[row * narrow + column]
