"""The managing of a run: its folder, budget, evaluations, log and resume state."""
