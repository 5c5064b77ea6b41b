"""Duizenden's parts, put together."""

from kaartspel.envs.duizenden import kernels, notation, view
from kaartspel.envs.duizenden.legality import REFUSALS
from kaartspel.envs.duizenden.observation import LAYOUT
from kaartspel.envs.duizenden.position import POSITIONS
from kaartspel.envs.duizenden.redeal import shuffle_hidden
from kaartspel.envs.duizenden.settings import DuizendenSettings
from kaartspel.envs.duizenden.soundness import first_unsound
from kaartspel.envs.duizenden.state import PACK, SEATS, STATE
from kaartspel.envs.loops import compile_loops
from kaartspel.envs.spec import GameSpec

DUIZENDEN = GameSpec(
    name="duizenden",
    version=0,
    settings=DuizendenSettings,
    max_players=SEATS,
    pack=PACK,
    state=STATE,
    layout=LAYOUT,
    actions=kernels.ACTIONS,
    loops=compile_loops(kernels),
    round_scale=200,
    worst_margin=1080,  # Every card of two packs.
    refusals=REFUSALS,
    action=notation.action,
    move=notation.move,
    scores=view.scores,
    hands=view.hands,
    view=view.view,
    shown=view.shown,
    table=view.table,
    on_offer=view.on_offer,
    just_seen=view.just_seen,
    first_unsound=first_unsound,
    shuffle_hidden=shuffle_hidden,
    positions=POSITIONS,
    played_for="wins",
    samples=False,
)
