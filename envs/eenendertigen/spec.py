"""Eenendertigen's parts, put together."""

from kaartspel.envs.eenendertigen import kernels, notation, view
from kaartspel.envs.eenendertigen.legality import REFUSALS
from kaartspel.envs.eenendertigen.observation import LAYOUT
from kaartspel.envs.eenendertigen.position import POSITIONS
from kaartspel.envs.eenendertigen.redeal import shuffle_hidden
from kaartspel.envs.eenendertigen.settings import EenendertigenSettings
from kaartspel.envs.eenendertigen.soundness import first_unsound
from kaartspel.envs.eenendertigen.state import PACK, SEATS, STATE
from kaartspel.envs.loops import compile_loops
from kaartspel.envs.spec import GameSpec

EENENDERTIGEN = GameSpec(
    name="eenendertigen",
    version=0,
    settings=EenendertigenSettings,
    max_players=SEATS,
    pack=PACK,
    state=STATE,
    layout=LAYOUT,
    actions=kernels.ACTIONS,
    loops=compile_loops(kernels),
    round_scale=1,
    worst_margin=1,
    refusals=REFUSALS,
    action=notation.action,
    move=notation.move,
    moves=notation.moves,
    scores=view.scores,
    hands=view.hands,
    view=view.view,
    shown=view.shown,
    table=view.table,
    on_offer=view.on_offer,
    first_unsound=first_unsound,
    shuffle_hidden=shuffle_hidden,
    positions=POSITIONS,
    played_for="wins",
    samples=False,
)
