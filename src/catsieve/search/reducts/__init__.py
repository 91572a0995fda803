"""Searches for sets of columns that lose nothing, and in which every column is needed."""
