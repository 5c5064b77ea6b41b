"""What agents know of Eenendertigen, put together."""

from pathlib import Path

from kaartspel.agents.eenendertigen import expert, greedy
from kaartspel.agents.eenendertigen.features import FEATURES
from kaartspel.agents.eenendertigen.oracle import ORACLE
from kaartspel.agents.eenendertigen.planes import planes
from kaartspel.agents.eenendertigen.search import SEARCH
from kaartspel.agents.game_knowledge import Knowledge

KNOWLEDGE = Knowledge(
    heuristics={"greedy": greedy.score, "expert": expert.score},
    champion=Path(__file__).with_name("champion.safetensors"),
    features=FEATURES,
    oracle=ORACLE,
    search=SEARCH,
    planes=planes,
    left_out_parts=("worth", "to_move", "hand_slots", "pot_slots", "last_swaps", "aside"),
    suits_are_alike=True,
    limits={"laps": "max_laps"},
)
