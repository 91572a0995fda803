"""Counts to numbers: criteria, association, chance and intervals."""
