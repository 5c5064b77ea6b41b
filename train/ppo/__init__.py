"""The algorithm. Start at `learner`, which has one iteration from top to bottom."""
