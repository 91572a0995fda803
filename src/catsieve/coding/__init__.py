"""Raw columns to roles and codes."""
