"""The matches on disk."""
