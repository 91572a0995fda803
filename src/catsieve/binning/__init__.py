"""Cuts and level groups, from counts."""
