"""The functions that find redundant columns."""
