"""The search for a few groups of rows, each given by a short rule."""
