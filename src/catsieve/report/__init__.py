"""A result described once, as a document, and drawn for the terminal, a page or a plot."""
