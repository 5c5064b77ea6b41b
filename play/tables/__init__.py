"""Matches that are being played."""
