"""The champions' heads-up decisions a second, in a tournament on one core.

It also runs on earlier releases, and the number of decisions shows whether the moves are the same.
"""

import time

from kaartspel.arena import tournament

for game, matches in {"duizenden": 500, "eenendertigen": 2000}.items():
    tournament(game, ["champion", "champion"], matches=2)
    start = time.process_time()
    decisions = tournament(game, ["champion", "champion"], matches=matches).decisions
    print(f"{game}: {decisions:,} decisions, {decisions / (time.process_time() - start):,.0f} /s")
