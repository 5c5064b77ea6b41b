"""Whatever picks a move: heuristics, trained networks and the shipped champions."""

from kaartspel.agents.analysis import Verdict, analyse
from kaartspel.agents.encoders import CardPlanes, MoveCards, MoveFeatures
from kaartspel.agents.factories import trust
from kaartspel.agents.imports import import_games
from kaartspel.agents.loading import load_agent
from kaartspel.agents.networks.sb3_agent import SB3Agent
from kaartspel.envs.seats.agent import Agent, ListAgent

__all__ = [
    "Agent",
    "CardPlanes",
    "ListAgent",
    "MoveCards",
    "MoveFeatures",
    "SB3Agent",
    "Verdict",
    "analyse",
    "import_games",
    "load_agent",
    "trust",
]
