"""Hints and judgements of moves, and the thread that works them out."""
