"""The algorithm. Start at `learner`, which calls on `rollout`, `advantages` and `loss`."""
