"""Fitting a sum of small tables to the cells of some columns."""
