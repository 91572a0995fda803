"""How a sampling design makes sums vary, and the errors that follow."""
