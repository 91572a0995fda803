"""The search for columns that one, two or three others stand in for."""
