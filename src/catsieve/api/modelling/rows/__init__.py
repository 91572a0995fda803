"""Models applied to new rows, wherever those are."""
