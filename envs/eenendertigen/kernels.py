"""The kernels that `compile_loops` runs for Eenendertigen."""

from kaartspel.envs.eenendertigen.kinds import KINDS, SLOTS, involved
from kaartspel.envs.eenendertigen.legality import list_actions, refusal
from kaartspel.envs.eenendertigen.observation import LAYOUT, observe
from kaartspel.envs.eenendertigen.redeal import same_move
from kaartspel.envs.eenendertigen.rules import deal, next_round, play, start
from kaartspel.envs.eenendertigen.state import ACTIONS

OBSERVATION = LAYOUT.dtype
