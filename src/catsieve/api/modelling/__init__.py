"""The functions that fit a model, and what uses one."""
