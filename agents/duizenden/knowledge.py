"""What agents know of Duizenden, put together."""

from pathlib import Path

from kaartspel.agents.duizenden import expert, greedy
from kaartspel.agents.duizenden.features import FEATURES
from kaartspel.agents.duizenden.oracle import ORACLE
from kaartspel.agents.duizenden.planes import planes
from kaartspel.agents.duizenden.search import SEARCH
from kaartspel.agents.game_knowledge import Knowledge
from kaartspel.envs.duizenden.actions import JOKERS

KNOWLEDGE = Knowledge(
    heuristics={"greedy": greedy.score, "expert": expert.score},
    champion=Path(__file__).with_name("champion.safetensors"),
    features=FEATURES,
    oracle=ORACLE,
    search=SEARCH,
    planes=planes,
    left_out_parts=("to_move", "starter", "drawn", "recycled"),
    crowding=JOKERS,
)
