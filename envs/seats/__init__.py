"""Keeping an agent in its seat: how it is asked for moves, and the worlds that it may imagine."""
