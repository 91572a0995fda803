"""A `Document` in the terminal, as a page or as a plot. Nothing here knows of any result."""
