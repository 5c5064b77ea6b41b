"""The example of a variant in the manual of 0.3.0."""

from kaartspel.envs import register_variant
from kaartspel.envs.eenendertigen import rules, state
from kaartspel.envs.jit import kernel


@kernel
def play(s, action):
    rules.make_move(s, action)
    if s.phase == state.SHOWN:
        if s.ending == state.PASSED and s.round_points[s.passer] < 0:
            s.round_points[s.passer] = -2
        rules.settle(s)


register_variant("bold", "eenendertigen", play=play, worst_margin=2)
