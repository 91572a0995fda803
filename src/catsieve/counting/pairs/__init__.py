"""Counting every pair of columns."""
