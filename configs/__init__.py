"""Training configs in TOML."""
