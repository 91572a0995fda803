"""The search behind `discretize`."""
