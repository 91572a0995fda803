"""The searches for columns: forward and backward selection, and reducts."""
