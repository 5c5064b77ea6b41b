"""The web table's server."""
