"""Matches between agents, their statistics, game records and reports."""

from kaartspel.arena.decisions import Decisions, read_decisions
from kaartspel.arena.records import Record, read_record, read_records
from kaartspel.arena.results import Results
from kaartspel.arena.scores import Score, score
from kaartspel.arena.tournaments import Interrupted, Stopped, tournament

__all__ = [
    "Decisions",
    "Interrupted",
    "Record",
    "Results",
    "Score",
    "Stopped",
    "read_decisions",
    "read_record",
    "read_records",
    "score",
    "tournament",
]
