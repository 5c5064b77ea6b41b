"""Matches that have been played: reviews, people's records, and figures for a study."""
