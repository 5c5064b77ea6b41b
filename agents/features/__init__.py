"""What networks are given: numbers for a position, and for each of its legal moves."""
