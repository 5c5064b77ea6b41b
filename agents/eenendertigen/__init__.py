"""Heuristics and features for Eenendertigen."""
