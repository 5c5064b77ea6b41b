"""Sweeps: a grid of settings over several seeds, trained, compared and drawn."""
