"""Whether text is labels, numbers or dates."""
