"""The `kaartspel` command: arguments and printing only."""
