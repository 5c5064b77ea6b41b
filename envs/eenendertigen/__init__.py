"""Eenendertigen, or 31: collect the best three cards."""
