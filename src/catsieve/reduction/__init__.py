"""The searches for reducts."""
