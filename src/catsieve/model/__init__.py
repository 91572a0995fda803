"""The fitted profile, its file and its SQL."""
