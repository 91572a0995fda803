"""What a split of the cells gains, and what chance alone would have."""
