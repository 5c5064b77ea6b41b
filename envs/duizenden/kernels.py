"""The kernels that `compile_loops` runs for Duizenden."""

from kaartspel.envs.duizenden.actions import ACTIONS
from kaartspel.envs.duizenden.kinds import KINDS, SLOTS, involved
from kaartspel.envs.duizenden.legality import list_actions, refusal
from kaartspel.envs.duizenden.observation import LAYOUT, observe
from kaartspel.envs.duizenden.rules import deal, next_round, play, start
from kaartspel.envs.loops import same_action as same_move

OBSERVATION = LAYOUT.dtype
