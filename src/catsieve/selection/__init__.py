"""The search for the few columns that explain a target."""
