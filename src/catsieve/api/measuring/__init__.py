"""The functions that measure association."""
