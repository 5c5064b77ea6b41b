"""Heuristics and features for Duizenden."""
