"""Duizenden, a rummy played to 1000 points."""
