"""Matches between agents, their statistics, game records and reports."""

from kaartspel.arena.records import Record, read_decisions, read_record, read_records
from kaartspel.arena.results import Results
from kaartspel.arena.tournaments import Interrupted, Stopped, tournament

__all__ = [
    "Interrupted",
    "Record",
    "Results",
    "Stopped",
    "read_decisions",
    "read_record",
    "read_records",
    "tournament",
]
